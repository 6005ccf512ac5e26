#pragma once

#include <cmath>
#include <cstdlib>

#include "codecs/codec.h"
#include "codecs/jpeg/libjpeg.h"
#include "tests/support/pictures.h"

// JPEGs for the tests of both devices: made by libjpeg in every plain form, and damaged.

namespace warpline::test {

/// Noise, waves, flat areas or squares of extremes, in gray or RGB.
inline Payload any_picture(Random& random, int longest_side) {
  const auto side = [&] { return between(random, 1, one_of(random, {5, 20, longest_side, longest_side})); };
  const Size size{side(), side()};
  const int channels = one_of(random, {1, 3, 3, 3});
  Payload picture = noise(random, image_layout(ElementType::u8, size, channels));
  const int kind = between(random, 0, 4);
  const int period = between(random, 1, 24);
  const int flat_from = between(random, 0, static_cast<int>(size.height / 2));
  std::uint8_t* sample = picture.data.data();
  for (int y = 0; y < size.height; ++y) {
    for (int i = 0; i < size.width * channels; ++i, ++sample) {
      const int x = i / channels;
      const int c = i % channels;
      const double phase = (x + c * y) / (1.0 + period);
      if (kind == 1) *sample = *sample / 16 + static_cast<std::uint8_t>(120 * (1 + std::sin(phase)));
      if (kind == 2 && y >= flat_from) *sample = static_cast<std::uint8_t>(period * 10 + 3 * c);
      if (kind == 3) *sample = (x / period + y / period + c / 2) % 2 == 0 ? 0 : 255;
    }
  }
  return picture;
}

struct JpegForm {
  int quality = 90;
  /// Across and down: the luma's, and then the chroma's.
  std::array<int, 4> factors = {2, 2, 1, 1};
  int restart_interval = 0;
  bool has_own_codes = false;
  bool shares_codes = false;
};

inline JpegForm any_form(Random& random) {
  using Factors = std::array<int, 4>;
  return {one_of(random, {between(random, 1, 100), between(random, 1, 100), 100}),
          one_of<Factors>(random, {{1, 1, 1, 1},
                                   {2, 1, 1, 1},
                                   {1, 2, 1, 1},
                                   {2, 2, 1, 1},
                                   {2, 2, 1, 1},
                                   {2, 2, 1, 2},
                                   {2, 2, 2, 1},
                                   {1, 2, 1, 2}}),
          one_of(random, {0, 0, 1, between(random, 2, 40)}), between(random, 0, 2) == 0,
          between(random, 0, 5) == 0};
}

/// Low qualities get steps of 16 bits, which make the file extended-sequential.
inline Bytes jpeg_of(const Payload& picture, const JpegForm& form) {
  const Pictures shape = pictures_of(picture.layout);
  libjpeg::ErrorTrap trap(ErrorCode::write_failed);
  libjpeg::Codec<jpeg_compress_struct> jpeg(trap);
  unsigned char* data = nullptr;
  unsigned long size = 0;
  trap.guard(jpeg, [&] {
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &data, &size);
    jpeg.image_width = shape.width;
    jpeg.image_height = shape.height;
    jpeg.input_components = shape.channels;
    jpeg.in_color_space = shape.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, form.quality, FALSE);
    jpeg.restart_interval = form.restart_interval;
    jpeg.optimize_coding = form.has_own_codes ? TRUE : FALSE;
    for (int c = 0; c < shape.channels; ++c) {
      jpeg.comp_info[c].h_samp_factor = form.factors[c == 0 ? 0 : 2];
      jpeg.comp_info[c].v_samp_factor = form.factors[c == 0 ? 1 : 3];
      if (form.shares_codes) jpeg.comp_info[c].dc_tbl_no = jpeg.comp_info[c].ac_tbl_no = 0;
    }
    jpeg_start_compress(&jpeg, TRUE);
    for (std::int64_t y = 0; y < shape.height; ++y) {
      JSAMPROW row = picture.data.data() + y * shape.width * shape.channels;
      jpeg_write_scanlines(&jpeg, &row, 1);
    }
    jpeg_finish_compress(&jpeg);
  });
  Bytes file(data, data + size);
  std::free(data);
  return file;
}

inline Bytes any_jpeg(Random& random, int longest_side) {
  const Payload picture = any_picture(random, longest_side);
  return jpeg_of(picture, any_form(random));
}

inline EncodeOptions any_encoding(Random& random) {
  return {one_of(random, {between(random, 1, 100), 100}),
          one_of(random, {Subsampling::s444, Subsampling::s422, Subsampling::s420}),
          {}};
}

/// Cut short, with bytes dropped, or with bits flipped.
inline Bytes damaged(Random& random, Bytes file) {
  const auto place = [&] { return between(random, 2, static_cast<int>(file.size()) - 1); };
  const int kind = between(random, 0, 5);
  if (kind == 0) file.resize(place());
  if (kind == 1) file.erase(file.begin() + place());
  for (int flips = kind < 2 ? 0 : one_of(random, {1, 1, 1, 2, 8}); flips > 0; --flips) {
    const int at = place();
    file[at] ^= 1U << between(random, 0, 7);
  }
  return file;
}

}  // namespace warpline::test

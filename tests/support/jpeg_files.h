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
  /// This asks for libjpeg's own progressive script, unless another is given.
  bool is_progressive = false;
  std::vector<jpeg_scan_info> script = {};
  /// This replaces `restart_interval`, and gives each scan an interval of its own.
  int restart_rows = 0;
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
    jpeg.restart_in_rows = form.restart_rows;
    if (form.is_progressive) jpeg_simple_progression(&jpeg);
    if (!form.script.empty()) {
      jpeg.scan_info = form.script.data();
      jpeg.num_scans = static_cast<int>(form.script.size());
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

/// Adds scans of one band, which take the components together or apart.
inline void add_scans(Random& random, int components, jpeg_scan_info scan,
                      std::vector<jpeg_scan_info>& script) {
  std::array<jpeg_scan_info, 3> scans = {scan, scan, scan};
  const int most = one_of(random, {0, 1, 2});
  for (int c = 0; c < components; ++c) {
    jpeg_scan_info& chosen = scans.at(between(random, 0, most));
    chosen.component_index[chosen.comps_in_scan++] = c;
  }
  std::ranges::copy_if(scans, std::back_inserter(script),
                       [](const auto& one) { return one.comps_in_scan > 0; });
}

/// Cuts each component's AC coefficients into bands anew for each of their bits.
inline std::vector<jpeg_scan_info> any_progression(Random& random, int components) {
  std::vector<jpeg_scan_info> script;
  const int dc_shift = between(random, 0, 2);
  add_scans(random, components, {0, {}, 0, 0, 0, dc_shift}, script);
  for (int c = 0; c < components; ++c) {
    const int widest = one_of(random, {12, 63, 200});
    const int top = between(random, 0, 3);
    for (int shift = top; shift >= 0; --shift) {
      for (int first = 1; first < 64; first = script.back().Se + 1)
        script.push_back({1,
                          {c},
                          first,
                          std::min(first + between(random, 0, widest), 63),
                          shift == top ? 0 : shift + 1,
                          shift});
    }
  }
  for (int shift = dc_shift - 1; shift >= 0; --shift)
    add_scans(random, components, {0, {}, 0, 0, shift + 1, shift}, script);
  return script;
}

/// Progressive with libjpeg's script or any other, or sequential with several scans.
inline Bytes any_jpeg_of_scans(Random& random, int longest_side) {
  const Payload picture = any_picture(random, longest_side);
  const int components = pictures_of(picture.layout).channels;
  JpegForm form = any_form(random);
  const int kind = between(random, 0, 4);
  form.restart_rows = one_of(random, {0, 0, 0, 1});
  form.is_progressive = kind < 2;
  if (kind == 2) add_scans(random, components, {0, {}, 0, 63, 0, 0}, form.script);
  if (kind > 2) form.script = any_progression(random, components);
  return jpeg_of(picture, form);
}

inline EncodeOptions any_encoding(Random& random) {
  return {one_of(random, {between(random, 1, 100), 100}),
          one_of(random, {Subsampling::s444, Subsampling::s422, Subsampling::s420}),
          {}};
}

}  // namespace warpline::test

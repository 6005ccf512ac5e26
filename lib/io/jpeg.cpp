#include "io/jpeg.h"

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <utility>

// jpeglib.h needs <cstdio>, and jerror.h needs jpeglib.h.
#include <jpeglib.h>

#include <jerror.h>

#include "core/error.h"
#include "io/byte_order.h"
#include "io/metadata.h"
#include "kernels/math/convert.h"

namespace warpline {
namespace {

using namespace std::string_view_literals;

/// Turns libjpeg's errors, and those of its warnings that mean lost pixels, into InputError.
class ErrorTrap : public jpeg_error_mgr {
 public:
  explicit ErrorTrap(ErrorCode code) : jpeg_error_mgr{}, code_(code) {
    jpeg_std_error(this);
    error_exit = [](j_common_ptr codec) { std::longjmp(static_cast<ErrorTrap*>(codec->err)->landing_, 1); };
    emit_message = [](j_common_ptr codec, int level) {
      auto& trap = *static_cast<ErrorTrap*>(codec->err);
      if (level >= 0) return;
      if (!trap.is_harmless()) trap.error_exit(codec);
      if (trap.warning_[0] == 0) trap.format_message(codec, trap.warning_.data());
    };
  }

  /// libjpeg leaves `calls` by longjmp, so nothing in it may need a destructor.
  template <typename Codec, typename Calls>
  void guard(Codec& codec, Calls calls) {
    if (setjmp(landing_) == 0) return calls();
    std::array<char, JMSG_LENGTH_MAX> message{};
    format_message(reinterpret_cast<j_common_ptr>(&codec), message.data());
    fail(error_code(), "JPEG: {}", message.data());
  }

  /// The first harmless warning since the last call, if any.
  std::string take_warning() { return std::exchange(warning_, {}).data(); }

 private:
  bool is_harmless() const {
    return msg_code == JWRN_EXTRANEOUS_DATA || msg_code == JWRN_JFIF_MAJOR || msg_code == JWRN_ADOBE_XFORM ||
           msg_code == JWRN_NOT_SEQUENTIAL || msg_code == JWRN_BOGUS_ICC;
  }

  ErrorCode error_code() const {
    if (msg_code == JERR_OUT_OF_MEMORY || msg_code == JERR_IMAGE_TOO_BIG) return ErrorCode::too_large;
    const bool unsupported = msg_code == JERR_BAD_PRECISION || msg_code == JERR_SOF_UNSUPPORTED ||
                             msg_code == JERR_CONVERSION_NOTIMPL || msg_code == JERR_FRACT_SAMPLE_NOTIMPL;
    return unsupported ? ErrorCode::unsupported : code_;
  }

  ErrorCode code_;
  std::jmp_buf landing_{};
  std::array<char, JMSG_LENGTH_MAX> warning_{};
};

/// Owns a jpeg_compress_struct or a jpeg_decompress_struct.
template <typename Struct>
struct Codec : Struct {
  explicit Codec(ErrorTrap& trap) : Struct{} { this->err = &trap; }
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  ~Codec() { jpeg_destroy(reinterpret_cast<j_common_ptr>(static_cast<Struct*>(this))); }
};

/// libjpeg takes rows in groups; this many cover its tallest.
constexpr JDIMENSION kRowsAtOnce = 32;

std::array<JSAMPROW, kRowsAtOnce> row_pointers(std::uint8_t* pixels, std::size_t pitch, JDIMENSION first,
                                               JDIMENSION height) {
  std::array<JSAMPROW, kRowsAtOnce> rows{};
  for (JDIMENSION i = 0; i < kRowsAtOnce; ++i) rows[i] = pixels + std::min(first + i, height - 1) * pitch;
  return rows;
}

class JpegDecoder final : public Decoder {
 public:
  explicit JpegDecoder(Buffer file) : file_(std::move(file)) {
    JOCTET* profile = nullptr;
    unsigned profile_bytes = 0;
    trap_.guard(jpeg_, [&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_mem_src(&jpeg_, file_.data(), file_.size());
      jpeg_save_markers(&jpeg_, JPEG_APP0 + 1, 0xFFFF);
      jpeg_save_markers(&jpeg_, JPEG_APP0 + 2, 0xFFFF);
      jpeg_read_header(&jpeg_, TRUE);
      jpeg_calc_output_dimensions(&jpeg_);
      jpeg_read_icc_profile(&jpeg_, &profile, &profile_bytes);
    });
    const std::unique_ptr<JOCTET, void (*)(void*)> profile_owner(profile, std::free);
    if (jpeg_.output_components == 2 || jpeg_.output_components > 4) {
      fail(ErrorCode::unsupported, "JPEG: {} components make no known colour space", jpeg_.output_components);
    }
    header_.profile_lost = is_cmyk() && profile != nullptr;
    if (!is_cmyk()) header_.profile.assign(profile, profile + profile_bytes);
    if (const std::string warning = trap_.take_warning(); !warning.empty())
      warnings_.push_back("JPEG: " + warning);
    read_markers();
    describe_output();
  }

  void reduce(Size least) override {
    const auto suffices = [&](std::int64_t divisor) {
      return jpeg_.image_width / divisor >= least.width && jpeg_.image_height / divisor >= least.height;
    };
    jpeg_.scale_num = 1;
    jpeg_.scale_denom = 8;
    while (jpeg_.scale_denom > 1 && !suffices(jpeg_.scale_denom)) jpeg_.scale_denom /= 2;
    trap_.guard(jpeg_, [&] { jpeg_calc_output_dimensions(&jpeg_); });
    describe_output();
  }

  void decode(RowRange /*range*/, std::uint8_t* destination) override {
    Bytes inks(is_cmyk() ? std::size_t{4} * jpeg_.output_width : 0);
    trap_.guard(jpeg_, [&] {
      jpeg_start_decompress(&jpeg_);
      while (jpeg_.output_scanline < jpeg_.output_height) {
        if (is_cmyk()) {
          read_cmyk_row(inks.data(),
                        destination + std::size_t{3} * jpeg_.output_width * jpeg_.output_scanline);
        } else {
          const std::size_t pitch = std::size_t{jpeg_.output_width} * jpeg_.output_components;
          jpeg_read_scanlines(
              &jpeg_, row_pointers(destination, pitch, jpeg_.output_scanline, jpeg_.output_height).data(),
              kRowsAtOnce);
        }
      }
      jpeg_finish_decompress(&jpeg_);
    });
    // Bytes left over after the pixels are harmless padding, or a sign that the decoder lost its place.
    if (const std::string warning = trap_.take_warning(); !warning.empty()) {
      warnings_.push_back(fmt::format("JPEG: {}; the picture may be damaged", warning));
    }
  }

 private:
  bool is_cmyk() const { return jpeg_.output_components == 4; }

  void describe_output() {
    header_.layout = image_layout(ElementType::u8, {jpeg_.output_width, jpeg_.output_height},
                                  jpeg_.output_components == 1 ? 1 : 3);
  }

  void read_markers() {
    bool has_exif = false;
    for (jpeg_saved_marker_ptr marker = jpeg_.marker_list; marker != nullptr; marker = marker->next) {
      const ByteView content(marker->data, marker->data_length);
      if (as_text(content).starts_with("Exif\0\0"sv) && !std::exchange(has_exif, true))
        header_.orientation = exif_orientation(content);
      if (as_text(content).starts_with("MPF\0"sv) && has_several_views(content.subspan(4)))
        warnings_.emplace_back(kSeveralFrames);
    }
  }

  /// The inks are stored inverted, after Adobe's practice, so each is already a share of white.
  void read_cmyk_row(std::uint8_t* inks, std::uint8_t* rgb) {
    jpeg_read_scanlines(&jpeg_, &inks, 1);
    for (std::size_t x = 0; x < jpeg_.output_width; ++x) {
      for (std::size_t c = 0; c < 3; ++c)
        rgb[3 * x + c] = math::blend<std::uint8_t>(inks[4 * x + c], 0, inks[4 * x + 3], 255);
    }
  }

  Buffer file_;
  ErrorTrap trap_{ErrorCode::damaged};
  Codec<jpeg_decompress_struct> jpeg_{trap_};
};

/// Collects libjpeg's output in a vector that doubles.
struct Destination : jpeg_destination_mgr {
  Bytes bytes;

  explicit Destination(std::size_t first_guess) : jpeg_destination_mgr{}, bytes(first_guess) {
    next_output_byte = bytes.data();
    free_in_buffer = bytes.size();
    init_destination = term_destination = [](j_compress_ptr) {};
    empty_output_buffer = [](j_compress_ptr jpeg) -> boolean {
      if (!static_cast<Destination*>(jpeg->dest)->grow()) ERREXIT1(jpeg, JERR_OUT_OF_MEMORY, 0);
      return TRUE;
    };
  }

  bool grow() noexcept try {
    free_in_buffer = bytes.size();
    bytes.resize(2 * bytes.size());
    next_output_byte = bytes.data() + free_in_buffer;
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
};

}  // namespace

std::unique_ptr<Decoder> open_jpeg(Buffer file) {
  return std::make_unique<JpegDecoder>(std::move(file));
}

Bytes encode_jpeg(const Payload& picture, const EncodeOptions& options) {
  const Pictures shape = pictures_of(picture.layout);
  ErrorTrap trap(ErrorCode::write_failed);
  Codec<jpeg_compress_struct> jpeg(trap);
  Destination destination(shape.pixels() / 2 + options.profile.size() + 1024);
  trap.guard(jpeg, [&] {
    jpeg_create_compress(&jpeg);
    jpeg.dest = &destination;
    jpeg.image_width = shape.width;
    jpeg.image_height = shape.height;
    jpeg.input_components = shape.channels;
    jpeg.in_color_space = shape.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, options.quality, TRUE);
    if (shape.channels == 3) {
      jpeg.comp_info[0].h_samp_factor = options.subsampling == Subsampling::s444 ? 1 : 2;
      jpeg.comp_info[0].v_samp_factor = options.subsampling == Subsampling::s420 ? 2 : 1;
    }
    jpeg_start_compress(&jpeg, TRUE);
    if (!options.profile.empty())
      jpeg_write_icc_profile(&jpeg, options.profile.data(), options.profile.size());
    while (jpeg.next_scanline < jpeg.image_height) {
      jpeg_write_scanlines(&jpeg,
                           row_pointers(picture.data.data(), shape.width * shape.channels, jpeg.next_scanline,
                                        jpeg.image_height)
                               .data(),
                           kRowsAtOnce);
    }
    jpeg_finish_compress(&jpeg);
  });
  destination.bytes.resize(destination.bytes.size() - destination.free_in_buffer);
  return std::move(destination.bytes);
}

}  // namespace warpline

#include "codecs/jpeg/jpeg.h"

#include <cstdlib>

#include "codecs/jpeg/jpeg_actions.h"
#include "codecs/jpeg/jpeg_damage.h"
#include "codecs/jpeg/jpeg_jobs.h"
#include "codecs/jpeg/jpeg_plain.h"
#include "codecs/jpeg/jpeg_scans_plan.h"
#include "codecs/jpeg/jpeg_segments.h"
#include "codecs/metadata/exif.h"
#include "codecs/metadata/xmp.h"
#include "codecs/resolution.h"
#include "core/byte_order.h"

namespace warpline {
namespace {

using namespace std::string_view_literals;
using namespace libjpeg;

class JpegDecoder final : public Decoder {
 public:
  explicit JpegDecoder(Buffer file) : file_(std::move(file)) {
    const JpegScan rest = find_first_jpeg_scan(file_.view());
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
    if (jpeg_.output_components == 4) header_.model = ColorModel::inks;
    header_.profile.assign(profile, profile + profile_bytes);
    if (const std::string warning = trap_.take_warning(); !warning.empty())
      warnings_.push_back("JPEG: " + warning);
    read_exif_and_density();
    scan_offset_ = file_.size() - jpeg_.src->bytes_in_buffer;
    const std::size_t zeros = is_one_huffman_scan(jpeg_) ? find_zeroed_sector(rest) : rest.data.size();
    has_zeroed_sector_ = zeros < rest.data.size() &&
                         as_text(rest.data.first(zeros)).find("\xFF\xD9") == std::string_view::npos;
    warn_of_trailer();
    further_views_ = further_views(segment_after("MPF\0"sv));
    if (further_views_ > 0) warnings_.emplace_back(kSeveralFrames);
    describe_output();
  }

  Sequence sequence() const override { return {.further_pictures = further_views_}; }

  Metadata metadata() const override {
    return {copy_of(without_exif_prefix(segment_after(kExifPrefix))), copy_of(segment_after(kXmpPrefix))};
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

  bool crop(const Box& box) override {
    if (!is_one_huffman_scan(jpeg_) || jpeg_.scale_num != jpeg_.scale_denom || !coding()) return false;
    box_ = box;
    header_.layout = with_size(header_.layout, box.size);
    return true;
  }

  std::optional<JpegCoding> coding() const { return plain_coding(jpeg_, scan_offset_); }

  std::shared_ptr<const DecodeAction> decode_action() const override {
    if (jpeg_.scale_num != jpeg_.scale_denom || has_zeroed_sector_) return nullptr;
    if (!is_one_huffman_scan(jpeg_)) return action_for_scans();
    const std::optional<JpegCoding> plain = coding();
    const Size size{jpeg_.image_width, jpeg_.image_height};
    const Layout whole = with_size(header_.layout, size);
    if (!plain || !is_decodable_in_stages(whole, *plain, file_.size() - scan_offset_)) return nullptr;
    return std::make_shared<JpegDecodeAction>(file_, *plain, whole, box_.value_or(Box{0, 0, size}));
  }

  std::size_t scratch_bytes() const override {
    if (jpeg_.progressive_mode == FALSE && jpeg_.comps_in_scan == jpeg_.num_components) return 0;
    std::size_t blocks = 0;
    for (const jpeg_component_info& component : components())
      blocks += std::size_t{component.width_in_blocks} * component.height_in_blocks;
    return blocks * sizeof(JBLOCK);
  }

  void decode(RowRange /*range*/, std::uint8_t* destination) override {
    const JpegSegments segments = find_jpeg_segments(file_.view());
    if (segments.scans.empty()) fail(ErrorCode::damaged, "JPEG: the header is damaged");
    const bool has_end = segments.end.has_value();
    const JpegScan last_scan = is_one_huffman_scan(jpeg_) ? segments.scans.front() : segments.scans.back();
    const std::size_t data_end = last_scan.data.data() + last_scan.data.size() - file_.data();
    if (!has_end) end_file_at(data_end);
    trap_.take_stray();

    const std::size_t pitch = std::size_t{jpeg_.output_width} * jpeg_.output_components;
    Bytes row(box_ ? pitch : 0);
    trap_.guard(jpeg_, [&] {
      jpeg_start_decompress(&jpeg_);
      if (box_) read_box(*box_, row.data(), destination);
      while (jpeg_.output_scanline < jpeg_.output_height) {
        jpeg_read_scanlines(
            &jpeg_, row_pointers(destination, pitch, jpeg_.output_scanline, jpeg_.output_height).data(),
            kRowsAtOnce);
      }
      // This reads on to the end marker as `jpeg_finish_decompress` does, but keeps the tables.
      while (jpeg_input_complete(&jpeg_) == FALSE) jpeg_consume_input(&jpeg_);
    });
    check_scans_are_complete(has_end);
    const ErrorTrap::Stray stray = trap_.take_stray();
    if (!is_one_huffman_scan(jpeg_)) {
      if (jpeg_.arith_code == FALSE) check_no_sector_is_zeroed(segments.scans);
      const bool is_in_file = std::less_equal()(file_.view().data(), stray.end) &&
                              std::less()(stray.end, file_.view().data() + file_.size());
      check_stray_bytes(file_.view().first(is_in_file ? stray.end - file_.data() : data_end), stray.count,
                        !is_in_file);
    } else if (stray.count > 0 || !has_end || has_zeroed_sector_) {
      check_huffman_scan(jpeg_, last_scan);
    }
    // Inks are stored inverted, after Adobe's practice.
    if (header_.model == ColorModel::inks) {
      for (std::uint8_t& ink : std::span(destination, header_.layout.bytes())) ink = ~ink;
    }
    if (!has_end) {
      warnings_.push_back(missing_end_warning("JPEG"));
    } else if (const std::string warning = trap_.take_warning(); !warning.empty()) {
      warnings_.push_back(stray.count > 0 ? "JPEG: extraneous bytes of padding follow the pixels"
                                          : "JPEG: " + warning);
    }
  }

 private:
  std::span<const jpeg_component_info> components() const {
    return {jpeg_.comp_info, static_cast<std::size_t>(jpeg_.num_components)};
  }

  /// Takes the place of reading all rows. `row` has room for a whole one.
  void read_box(const Box& box, JSAMPROW row, std::uint8_t* destination) {
    // libjpeg enlarges the chroma at the sides of a crop as it does at the picture's, so the crop is wider.
    constexpr std::int64_t kMargin = 8;
    auto first = static_cast<JDIMENSION>(std::max<std::int64_t>(box.left - kMargin, 0));
    auto width = static_cast<JDIMENSION>(
        std::min<std::int64_t>(box.left + box.size.width + kMargin, jpeg_.output_width) - first);
    jpeg_crop_scanline(&jpeg_, &first, &width);
    jpeg_skip_scanlines(&jpeg_, static_cast<JDIMENSION>(box.top));
    const std::int64_t pitch = box.size.width * jpeg_.output_components;
    for (std::int64_t y = 0; y < box.size.height; ++y) {
      jpeg_read_scanlines(&jpeg_, &row, 1);
      std::copy_n(row + (box.left - first) * jpeg_.output_components, pitch, destination + y * pitch);
    }
    // A skip to the very end would leave the codes unread, and any damage among them unseen.
    if (const JDIMENSION rest = jpeg_.output_height - jpeg_.output_scanline; rest > 0) {
      jpeg_skip_scanlines(&jpeg_, rest - 1);
      jpeg_read_scanlines(&jpeg_, &row, 1);
    }
  }

  std::shared_ptr<const DecodeAction> action_for_scans() const {
    const std::optional<JpegCoding> frame = plain_frame(jpeg_);
    auto scans = frame ? read_jpeg_script(jpeg_, file_.view()) : std::nullopt;
    auto plan = scans ? JpegScansPlan::of(file_, header_.layout, *frame, std::move(*scans)) : nullptr;
    return plan ? std::make_shared<JpegScansAction>(std::move(plan)) : nullptr;
  }

  void read_exif_and_density() {
    const ByteView exif = segment_after(kExifPrefix);
    header_.orientation = exif_orientation(exif);
    if (header_.profile.empty() && jpeg_.output_components == 3) header_.profile = exif_profile(exif);
    // JFIF numbers its units from 0, and TIFF the same ones from 1.
    auto& resolution = header_.annotations.resolution;
    resolution = tiff_resolution(jpeg_.X_density, jpeg_.Y_density, jpeg_.density_unit + 1U);
    if (!resolution) resolution = exif_resolution(exif);
  }

  /// Further pictures of a multi-picture file are no trailer. This is done with the header, so that a file
  /// gets the same warnings on any device.
  void warn_of_trailer() {
    if (as_text(file_.view()).ends_with("\xFF\xD9") || !segment_after("MPF\0"sv).empty()) return;
    if (const auto end = find_jpeg_segments(file_.view()).end)
      warnings_.push_back(trailer_warning("JPEG", file_.size() - *end));
  }

  /// Keeps libjpeg from taking a trailer for markers.
  void end_file_at(std::size_t end) {
    // An arithmetic decoder goes on without data, so it would not show that pixels are missing.
    if (jpeg_.arith_code != FALSE || end < scan_offset_)
      fail(ErrorCode::damaged, "JPEG: the file ends early");
    jpeg_.src->bytes_in_buffer = end - scan_offset_;
    trap_.allow_missing_end();
  }

  void check_scans_are_complete(bool has_end) {
    bool is_refined = true;
    for (const jpeg_component_info& component : components()) {
      if (component.quant_table == nullptr)
        fail(ErrorCode::damaged, "JPEG: the data of component {} of {} is missing",
             component.component_index + 1, jpeg_.num_components);
      if (jpeg_.coef_bits != nullptr &&
          std::ranges::count(jpeg_.coef_bits[component.component_index], 0) < DCTSIZE2)
        is_refined = false;
    }
    if (is_refined) return;
    if (!has_end) fail(ErrorCode::damaged, "JPEG: the file ends early, or its data is garbled");
    warnings_.emplace_back("JPEG: its progressive scans stop short of full precision");
  }

  void describe_output() {
    header_.layout =
        image_layout(ElementType::u8, {jpeg_.output_width, jpeg_.output_height}, jpeg_.output_components);
  }

  /// The rest of the first segment that starts so, or nothing.
  ByteView segment_after(std::string_view prefix) const {
    for (jpeg_saved_marker_ptr marker = jpeg_.marker_list; marker != nullptr; marker = marker->next) {
      const ByteView content(marker->data, marker->data_length);
      if (as_text(content).starts_with(prefix)) return content.subspan(prefix.size());
    }
    return {};
  }

  Buffer file_;
  std::size_t scan_offset_ = 0;
  /// It is set if only this part is decoded.
  std::optional<Box> box_;
  std::int64_t further_views_ = 0;
  bool has_zeroed_sector_ = false;
  ErrorTrap trap_{ErrorCode::damaged};
  Codec<jpeg_decompress_struct> jpeg_{trap_};
};

}  // namespace

std::unique_ptr<Decoder> open_jpeg(Buffer file) {
  return std::make_unique<JpegDecoder>(std::move(file));
}

JpegCoding read_jpeg_coding(Buffer file) {
  return JpegDecoder(std::move(file)).coding().value();
}

}  // namespace warpline

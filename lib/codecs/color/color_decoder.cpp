#include "codecs/color/color_decoder.h"

#include "codecs/color/named_colors.h"
#include "codecs/color/profiles.h"
#include "codecs/color/tone_mapping.h"
#include "core/byte_order.h"
#include "kernels/convert/convert.h"

namespace warpline {
namespace {

/// Pillow's formula, for inks with no profile. A fifth channel is alpha.
template <typename T>
void subtract_inks(const T* inks, int channels, T* rgb, std::int64_t pixels) {
  constexpr T kWhite = math::kFullScale<T>;
  for (std::int64_t i = 0; i < pixels; ++i, inks += channels) {
    for (int c = 0; c < 3; ++c) *rgb++ = math::blend<T>(kWhite - inks[c], 0, kWhite - inks[3], kWhite);
    if (channels > 4) *rgb++ = inks[4];
  }
}

class ColorDecoder final : public Decoder {
 public:
  ColorDecoder(std::unique_ptr<Decoder> stored, Colors colors, bool can_name_hdr)
      : stored_(std::move(stored)), colors_(colors), can_name_hdr_(can_name_hdr) {
    const Header& header = stored_->header();
    header_ = header;
    header_.profile.clear();
    header_.hdr.reset();
    header_.model = ColorModel::light;
    warnings_ = stored_->warnings();
    describe_output();
    // A transform carries at most one more channel, so colours with several stay as they are, with their
    // profile.
    if (has_color_bands()) {
      header_.profile = header.profile;
    } else if (needs_transform()) {
      find_transform();
    }
    if (header.palette) convert_palette();
  }

  Sequence sequence() const override { return stored_->sequence(); }
  std::unique_ptr<Decoder> open_frame(std::int64_t number) const override {
    return with_colors(stored_->open_frame(number), colors_, can_name_hdr_);
  }
  Metadata metadata() const override { return stored_->metadata(); }
  void check_length() const override { stored_->check_length(); }

  std::size_t scratch_bytes() const override {
    return stored_->scratch_bytes() + (holds_inks() ? stored_->header().layout.bytes() : 0);
  }

  void reduce(Size least) override {
    stored_->reduce(least);
    describe_output();
  }

  void read_indices() override {
    stored_->read_indices();
    Decoder::read_indices();
    header_.color_tables = nullptr;
  }

  void drop_bands() override {
    if (!has_color_bands()) return;
    stored_->drop_bands();
    describe_output();
    header_.profile.clear();
    if (needs_transform()) find_transform();
  }

  std::shared_ptr<const DecodeAction> decode_action() const override {
    const bool converts_on_host = stored_->header().hdr || (transform_ && !header_.color_tables);
    return converts_on_host ? nullptr : stored_->decode_action();
  }

  void decode(RowRange range, std::uint8_t* destination) override {
    const Header& stored = stored_->header();
    const Buffer source = holds_inks() ? heap().allocate(stored.layout.bytes())
                                       : Buffer::borrow(destination, stored.layout.bytes());
    const auto known = static_cast<std::ptrdiff_t>(stored_->warnings().size());
    stored_->decode(range, source.data());
    warnings_.insert(warnings_.end(), stored_->warnings().begin() + known, stored_->warnings().end());
    if (!header_.annotations.palette && !header_.color_tables) convert(source, header_.layout, destination);
  }

 private:
  bool holds_inks() const { return stored_->header().model == ColorModel::inks; }
  int stored_channels() const {
    const Shape& shape = stored_->header().layout.shape;
    return shape.size() > 2 ? static_cast<int>(shape.back()) : 1;
  }

  bool has_color_bands() const {
    const int bands = stored_->header().layout.extra_bands;
    return bands > 1 && stored_channels() - bands == 3;
  }
  bool needs_transform() const {
    const Header& stored = stored_->header();
    return stored.model == ColorModel::lab || !(stored.profile.empty() || is_srgb_profile(stored.profile));
  }

  void describe_output() {
    header_.layout = stored_->header().layout;
    if (holds_inks()) --header_.layout.shape.back();
  }

  void find_transform() {
    const Header& stored = stored_->header();
    // Bands are no colours, though they may be as many as those of RGB.
    const int colors = stored_channels() - stored.layout.extra_bands;
    if (stored.model == ColorModel::light && colors < 3 && stored_channels() >= 3) return;
    const Bytes fitted =
        stored.model == ColorModel::light ? profile_for_channels(stored.profile, colors) : Bytes();
    transform_ = SrgbTransform::of({std::string(as_text(fitted.empty() ? stored.profile : fitted)),
                                    stored.layout.type, stored_channels(), stored.model});
    header_.color_tables = transform_->tables();
    if (transform_->is_usable()) return;
    warnings_.emplace_back(
        "the colour profile is broken, or is not for this kind of picture, so it is ignored");
    transform_ = nullptr;
  }

  /// Converts the palette's entries as the expanded pixels would be converted.
  void convert_palette() {
    auto palette = std::make_shared<Palette>(*header_.palette);
    const int channels = stored_channels();
    for (Palette::Entry& entry :
         std::span(palette->entries).first(channels < 3 ? 0 : palette->entries.size())) {
      if (const auto& tables = header_.color_tables) {
        reinterpret_cast<const math::ColorTables*>(tables->data())
            ->convert(Palette::Entry(entry).data(), entry.data());
      } else {
        convert(Buffer::borrow(entry.data(), channels), image_layout(ElementType::u8, {1, 1}, channels),
                entry.data());
      }
    }
    header_.palette = std::move(palette);
  }

  /// `source` is `destination`, unless it holds inks.
  void convert(const Buffer& source, const Layout& result, std::uint8_t* destination) const {
    const Pictures shape = pictures_of(result);
    if (const std::optional<Cicp>& hdr = stored_->header().hdr) {
      tone_map(*hdr, result, destination);
    } else if (transform_) {
      for (std::int64_t y = 0; y < shape.height; ++y) {
        transform_->apply(source.data() + source.size() / shape.height * y,
                          destination + result.bytes() / shape.height * y, shape.width);
      }
    } else if (holds_inks() && result.type == ElementType::u8) {
      subtract_inks(source.data(), stored_channels(), destination, shape.pixels());
    } else if (holds_inks()) {
      subtract_inks(source.as<std::uint16_t>(), stored_channels(),
                    reinterpret_cast<std::uint16_t*>(destination), shape.pixels());
    }
  }

  std::unique_ptr<Decoder> stored_;
  Colors colors_;
  bool can_name_hdr_;
  std::shared_ptr<const SrgbTransform> transform_;
};

}  // namespace

std::unique_ptr<Decoder> with_colors(std::unique_ptr<Decoder> decoder, Colors colors, bool can_name_hdr) {
  const Header& header = decoder->header();
  const bool is_fine =
      header.hdr ? colors == Colors::keep && can_name_hdr : colors == Colors::keep || header.profile.empty();
  if (header.model == ColorModel::light && is_fine) return decoder;
  return std::make_unique<ColorDecoder>(std::move(decoder), colors, can_name_hdr);
}

}  // namespace warpline

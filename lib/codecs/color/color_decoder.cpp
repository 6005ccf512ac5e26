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
    if (needs_transform()) find_transform();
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
    const int channels = stored_channels();
    stored_->drop_bands();
    if (stored_channels() == channels) return;
    describe_output();
    if (transform_) find_transform();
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

  /// The channels that the transform takes. It carries at most one more than the colours, so it is given none
  /// of several bands.
  int transformed_channels() const {
    const int bands = stored_->header().layout.extra_bands;
    return stored_channels() - (bands > 1 ? bands : 0);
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
    const bool has_bands_apart = transformed_channels() < stored_channels();
    // Bands are no colours, though they may be as many as those of RGB, so they take no profile of another
    // kind.
    const Bytes fitted =
        stored.model == ColorModel::light && !has_bands_apart
            ? profile_for_channels(stored.profile, stored_channels() - stored.layout.extra_bands)
            : Bytes();
    transform_ = SrgbTransform::of({std::string(as_text(fitted.empty() ? stored.profile : fitted)),
                                    stored.layout.type, transformed_channels(), stored.model});
    header_.color_tables = has_bands_apart ? nullptr : transform_->tables();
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
    } else if (transform_ && transformed_channels() < stored_channels()) {
      convert_beside_bands(result, destination);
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

  /// Converts the colours of each row apart from its bands, which stay as they are.
  void convert_beside_bands(const Layout& layout, std::uint8_t* pixels) const {
    const Pictures shape = pictures_of(layout);
    const std::size_t pixel_bytes = shape.channels * size_of(layout.type);
    const std::size_t color_bytes = transformed_channels() * size_of(layout.type);
    Bytes colors(shape.width * color_bytes);
    for (std::int64_t y = 0; y < shape.height; ++y, pixels += shape.width * pixel_bytes) {
      for (std::int64_t x = 0; x < shape.width; ++x)
        std::copy_n(pixels + x * pixel_bytes, color_bytes, &colors[x * color_bytes]);
      transform_->apply(colors.data(), colors.data(), shape.width);
      for (std::int64_t x = 0; x < shape.width; ++x)
        std::copy_n(&colors[x * color_bytes], color_bytes, pixels + x * pixel_bytes);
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

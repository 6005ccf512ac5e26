#include "io/color_decoder.h"

#include "io/byte_order.h"
#include "io/profiles.h"
#include "kernels/math/convert.h"

namespace warpline {
namespace {

/// Pillow's formula, for inks with no profile.
template <typename T>
void subtract_inks(const T* inks, T* rgb, std::int64_t pixels) {
  constexpr T kWhite = math::kFullScale<T>;
  for (std::int64_t i = 0; i < pixels; ++i) {
    for (int c = 0; c < 3; ++c)
      rgb[3 * i + c] = math::blend<T>(kWhite - inks[4 * i + c], 0, kWhite - inks[4 * i + 3], kWhite);
  }
}

class ColorDecoder final : public Decoder {
 public:
  explicit ColorDecoder(std::unique_ptr<Decoder> stored) : stored_(std::move(stored)) {
    const Header& header = stored_->header();
    header_.orientation = header.orientation;
    describe_output();
    if (header.model != ColorModel::lab && (header.profile.empty() || is_srgb_profile(header.profile)))
      return;
    transform_ = SrgbTransform::of({std::string(as_text(header.profile)), header.layout.type,
                                    pictures_of(header.layout).channels, header.model});
    if (!transform_->is_usable())
      warnings_.emplace_back(
          "the colour profile is broken, or is not for this kind of picture, so it is ignored");
    header_.color_tables = transform_->tables();
    if (!transform_->is_usable() || header_.color_tables) transform_ = nullptr;
  }

  Metadata metadata() const override { return stored_->metadata(); }

  void reduce(Size least) override {
    stored_->reduce(least);
    describe_output();
  }

  std::shared_ptr<const JpegCoding> jpeg_coding() const override {
    return transform_ ? nullptr : stored_->jpeg_coding();
  }

  void decode(RowRange range, std::uint8_t* destination) override {
    const Header& stored = stored_->header();
    const Buffer source = holds_inks() ? heap().allocate(stored.layout.bytes())
                                       : Buffer::borrow(destination, stored.layout.bytes());
    const auto known = static_cast<std::ptrdiff_t>(stored_->warnings().size());
    stored_->decode(range, source.data());
    warnings_.insert(warnings_.end(), stored_->warnings().begin() + known, stored_->warnings().end());

    const Pictures shape = pictures_of(header_.layout);
    if (transform_) {
      for (std::int64_t y = 0; y < shape.height; ++y) {
        transform_->apply(source.data() + source.size() / shape.height * y,
                          destination + header_.layout.bytes() / shape.height * y, shape.width);
      }
    } else if (holds_inks() && header_.layout.type == ElementType::u8) {
      subtract_inks(source.data(), destination, shape.pixels());
    } else if (holds_inks()) {
      subtract_inks(source.as<std::uint16_t>(), reinterpret_cast<std::uint16_t*>(destination),
                    shape.pixels());
    }
  }

 private:
  bool holds_inks() const { return stored_->header().model == ColorModel::inks; }
  void describe_output() {
    const Header& stored = stored_->header();
    header_.layout = holds_inks() ? with_channels(stored.layout, 3) : stored.layout;
    if (warnings_.empty()) warnings_ = stored_->warnings();
  }

  std::unique_ptr<Decoder> stored_;
  std::shared_ptr<const SrgbTransform> transform_;
};

}  // namespace

std::unique_ptr<Decoder> with_colors(std::unique_ptr<Decoder> decoder, Colors colors) {
  const Header& header = decoder->header();
  if (header.model == ColorModel::light && (colors == Colors::keep || header.profile.empty())) return decoder;
  return std::make_unique<ColorDecoder>(std::move(decoder));
}

}  // namespace warpline

#pragma once

#include <memory>

#include "graph/program.h"
#include "kernels/convert/convert.h"

namespace warpline {

class ConvertAction final : public ActionOf<ConvertAction> {
 public:
  explicit ConvertAction(const math::Conversion& conversion, std::shared_ptr<const Bytes> table = nullptr)
      : conversion_(conversion), table_(std::move(table)) {}

  void run(const HostCall& call) const override;
  bool treats_pixels_alone() const override { return true; }

  /// Its `table` is unset: each device points it at its own copy of `table()`.
  const math::Conversion& conversion() const { return conversion_; }
  std::int64_t pixels_in(const Layout& input) const {
    return static_cast<std::int64_t>(input.bytes() / size_of(input.type)) / conversion_.channels_in;
  }
  const std::shared_ptr<const Bytes>& table() const { return table_; }

 private:
  math::Conversion conversion_;
  std::shared_ptr<const Bytes> table_;
};

/// The value of white: 65535 in u16, 1 in a float image that is not in levels, and 255 in anything else.
double white_level(const Layout& layout);

/// What is white among the samples of `layout`.
White white_of(const Layout& layout, const Annotations& annotations);

/// How samples become the levels of u8 or u16: (sample - offset) * scale, rounded and clamped.
struct Quantising {
  double scale = 1;
  double offset = 0;
  /// The samples are linear light, which gets the sRGB curve in place of being rounded.
  bool is_linear = false;
  /// The samples have white at 1, and may go beyond it as an HDR picture's highlights do.
  bool has_highlights = false;

  bool operator==(const Quantising&) const = default;
};

/// Integer samples and float images are rescaled, to 8 bits by their declared range. Other arrays are levels.
Quantising quantising_for(const Layout& layout, const Annotations& annotations, ElementType type);

/// Whether `layout` can hold values that u8 and u16 cannot.
bool is_unbounded(const Layout& layout);

// Each function below appends a conversion of the value in `slot` and returns the slot of the result,
// which is `slot` itself where there is nothing to do.

/// Converts any real type, in any shape, to f32 or f64 with the values unchanged.
Slot plan_cast(Program& program, Slot slot, ElementType type);

/// u8, u16, f32 and f64 stay, other real types become f32, and complex ones fail.
Slot plan_sample_type(Program& program, Slot slot);

/// The same, but integers of 32 bits or more become f64. They may be labels, which f32 would change.
Slot plan_label_type(Program& program, Slot slot);

/// Converts the samples to u8 or u16.
Slot plan_depth(Program& program, Slot slot, ElementType type, const Quantising& quantising);

/// Converts to f32 or f16. Samples are divided by `white`, and then each channel becomes (x - mean) /
/// deviation. Each list is empty, or has one value, or one for each channel.
Slot plan_normalise(Program& program, Slot slot, ElementType type, double white, std::span<const double> mean,
                    std::span<const double> deviation);

/// Converts the colours of 8-bit RGB or RGBA. `tables` holds the bytes of a math::ColorTables, or is null.
Slot plan_recolor(Program& program, Slot slot, std::shared_ptr<const Bytes> tables);

/// Converts to gray (1), gray and alpha (2), RGB (3) or RGBA (4). Dropped alpha is blended over `background`.
/// An image's last band is dropped as it is, or else becomes alpha.
Slot plan_channels(Program& program, Slot slot, int channels, Color background,
                   const ColorEncoding& encoding = {});

/// Converts indices to the gray of their palette's entries, as u16.
Slot plan_palette_gray(Program& program, Slot slot, const Palette& palette);

Slot plan_premultiply(Program& program, Slot slot);
Slot plan_unpremultiply(Program& program, Slot slot);

/// These convert sRGB u8 and u16 to linear light in u16 and u32, and back. Floats are taken to be linear
/// already.
Slot plan_to_linear(Program& program, Slot slot);
Slot plan_from_linear(Program& program, Slot slot);

}  // namespace warpline

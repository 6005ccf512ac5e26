#pragma once

#include "codecs/formats.h"
#include "graph/step.h"
#include "ops/convert/level_check.h"

namespace warpline {

/// Plans the conversions from a last step's result to what its output format takes.
class Storing {
 public:
  /// The arguments must outlive it.
  Storing(const BatchOptions& options, Format format, const StepTraits& last_step);

  /// Whether floats in levels of 8 bits become u8.
  bool stores_bytes() const;

  struct Stored {
    Slot slot;
    /// Set if values are rounded or scaled down on the way.
    std::optional<LevelCheck::Rule> check;
  };

  /// `annotations` are the result's, and become the file's. Throws InputError.
  Stored plan(Program& program, Slot slot, Annotations& annotations) const;

 private:
  std::optional<ElementType> stored_depth(ElementType type, White white) const;
  void check_format_holds(const Program& program, Slot slot, const Annotations& annotations) const;
  Slot plan_exact_type(Program& program, Slot slot) const;
  Slot plan_picture(Program& program, Slot slot, const Annotations& annotations) const;
  Slot plan_array(Program& program, Slot slot, std::optional<double> nodata) const;

  const BatchOptions& options_;
  const FormatFacts& format_;
  Yield yield_;
  /// The pictures come from an inverse transform.
  bool is_inverse_;
  /// The bits of a sample that the options ask for.
  std::optional<int> depth_;
};

/// Whether the format holds that palette.
bool holds_palette(const FormatFacts& format, const Palette& palette);

}  // namespace warpline

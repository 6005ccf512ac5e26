#pragma once

#include <optional>
#include <vector>

#include "graph/program.h"
#include "warpline/field.h"

namespace warpline {

/// How the two numbers of each point are kept in a program's values.
enum class Packing { interleaved, planar, first_alone, second_alone };

/// The layouts that hold points of the shape and type of `points`.
std::vector<Layout> packed_layouts(const Layout& points, Packing packing);

/// The field in the one or two arrays of that packing, with rows of `width` points.
template <typename Pointee>
Field<Pointee> packed_field(Packing packing, Pointee* one, Pointee* other, ElementType type,
                            std::int64_t width) {
  using Byte = std::conditional_t<std::is_const_v<Pointee>, const std::uint8_t, std::uint8_t>;
  if (packing == Packing::interleaved) return {one, static_cast<Byte*>(one) + size_of(type), 2, 2 * width};
  if (packing == Packing::second_alone) return {nullptr, one, 1, width};
  return {one, packing == Packing::planar ? other : nullptr, 1, width};
}

/// Returns the field that starts `count` points further along the row.
template <typename Pointee>
Field<Pointee> skipping(Field<Pointee> field, std::int64_t count, ElementType type) {
  using Byte = std::conditional_t<std::is_const_v<Pointee>, const std::uint8_t, std::uint8_t>;
  for (Pointee** part : {&field.first, &field.second}) {
    if (*part != nullptr) *part = static_cast<Byte*>(*part) + count * field.step * size_of(type);
  }
  return field;
}

/// Converts x and y to magnitude and angle, or back. A planar input is the action's two inputs.
class FieldAction final : public ActionOf<FieldAction> {
 public:
  struct Recipe {
    /// f32 or f64, in the shape of one plane.
    Layout points;
    Packing from;
    Packing to;
    bool inverse;
    AngleFormat angles;
  };

  explicit FieldAction(Recipe recipe) : recipe_(std::move(recipe)) {}

  void run(const HostCall& call) const override;
  bool works_in_place() const override;

  /// The conversion, over a device's own arrays.
  FieldConversion bind(const void* input, const void* second, void* first_output, void* last_output) const;

 private:
  Recipe recipe_;
};

/// Appends a FieldAction, and returns its outputs.
std::vector<Slot> plan_field(Program& program, const FieldAction::Recipe& recipe, Slot input,
                             std::optional<Slot> second = std::nullopt);

}  // namespace warpline

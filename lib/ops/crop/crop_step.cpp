#include "ops/crop/crop_step.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/pixel_map.h"
#include "ops/convert/convert.h"
#include "ops/convert/fill.h"
#include "ops/gather/gather.h"
#include "ops/warp/warp.h"

namespace warpline {
namespace {

/// torchvision's `CenterCrop` rounds half of an excess to even, and pads with the lesser half of a lack
/// first.
std::int64_t centred_start(std::int64_t whole, std::int64_t part) {
  return part > whole ? (whole - part) / 2 : std::llrint(static_cast<double>(whole - part) / 2);
}

bool lies_within(const Box& box, Size picture) {
  return box.left >= 0 && box.top >= 0 && box.left + box.size.width <= picture.width &&
         box.top + box.size.height <= picture.height;
}

/// Edges are rounded half to even, as in Pillow's `crop`.
Box clipped_box(const ListedBox& listed, Size picture) {
  const auto reject = [&](std::string_view why) {
    fail(ErrorCode::mismatch, "`boxes`, line {}: the box {} {}", listed.line, fmt::join(listed.edges, ","),
         why);
  };
  const auto [x1, y1, x2, y2] = listed.edges;
  if (!std::ranges::all_of(listed.edges, [](double edge) { return std::isfinite(edge); }))
    fail(ErrorCode::mismatch,
         "`boxes`, line {}: a cell is missing, spare or blank, or is not a finite number", listed.line);
  if (x2 < x1 || y2 < y1)
    reject("is inverted; the columns are x1, y1, x2 and y2, and not a width and a height");
  if (x2 == x1 || y2 == y1) reject("is empty, since its far edges are excluded");
  if (std::max(x2, y2) < 2 &&
      std::ranges::any_of(listed.edges, [](double edge) { return edge != std::floor(edge); }))
    reject("seems to be in fractions of the picture, and must be in pixels");
  const auto pixel = [](double edge, std::int64_t side) -> std::int64_t {
    return std::llrint(std::clamp(edge, 0.0, static_cast<double>(side)));
  };
  const std::int64_t left = pixel(x1, picture.width);
  const std::int64_t top = pixel(y1, picture.height);
  const Size size{pixel(x2, picture.width) - left, pixel(y2, picture.height) - top};
  if (size.width == 0 || size.height == 0)
    reject(fmt::format("is empty: it holds no pixel of the {}x{} picture", picture.width, picture.height));
  return {left, top, size};
}

}  // namespace

CropStep::CropStep(CropOptions options, std::uint64_t max_pixels)
    : options_(std::move(options)),
      max_pixels_(max_pixels),
      size_(checked_size(options_.width, options_.height)) {
  if (size_.has_value() != options_.boxes.empty())
    refuse("crop needs either `size` (as in `size` 224x224) or `boxes` (as in `boxes` boxes.csv)");
  if (options_.at && !size_) refuse("`at` goes with `size`");
  const auto is_whole = [](double value) {
    return value == std::floor(value) && std::abs(value) <= kMaxSide;
  };
  if (options_.at && !(is_whole(options_.at->x) && is_whole(options_.at->y)))
    refuse("`at` takes whole pixels of at most {}, as in `at` 100,50", kMaxSide);
}

StepTraits CropStep::traits() const {
  return {.name = "crop",
          .input = {.treats_channels_alone = true},
          .labels = {size_label(options_.width, options_.height)},
          .device = {.is_same_on_any_device = true}};
}

std::optional<Outline> CropStep::shape(Outline input, const StepInput& /*given*/) const {
  input.require_picture();
  return resized(std::move(input), size_ ? Lengths::exactly(size_->width) : Lengths::from(1),
                 size_ ? Lengths::exactly(size_->height) : Lengths::from(1), pads_with_alpha());
}

Box CropStep::placed_box(Size picture) const {
  const Size size = size_.value();
  if (options_.at) return {std::llrint(options_.at->x), std::llrint(options_.at->y), size};
  return {centred_start(picture.width, size.width), centred_start(picture.height, size.height), size};
}

std::optional<Box> CropStep::box_needed(Size full, const StepInput& /*given*/) const {
  return size_ && lies_within(placed_box(full), full) ? std::optional(placed_box(full)) : std::nullopt;
}

Box CropStep::box_for(Size picture, const StepInput& input) const {
  if (!size_) return clipped_box((*input.parameters<ListedBoxes>())[input.part], picture);
  const Box box = placed_box(picture);
  if (!may_pad() && !lies_within(box, picture)) {
    fail(ErrorCode::mismatch,
         "a box of {}x{} at {},{} leaves the {}x{} picture; give `background` a colour to pad it with",
         size_->width, size_->height, box.left, box.top, picture.width, picture.height);
  }
  return box;
}

StepPlan CropStep::add_actions(Program& program, const StepInput& input, const Outline& /*result*/) const {
  const Layout layout = program.layout(input.slot);
  const Size picture = input.full_size.value_or(pictures_of(layout).size());
  const Box box = box_for(picture, input);
  check_pixel_limit(box.size, max_pixels_, "the output");
  StepPlan planned{.cut = is_batch(layout) ? Cut::input : Cut::never,
                   .annotations = {input.annotations},
                   .maps = {shift_by(static_cast<double>(-box.left), static_cast<double>(-box.top))}};
  Slot slot = input.slot;
  if (!lies_within(box, picture)) {
    slot = plan_padded(program, plan_label_type(program, slot), box, options_.background,
                       planned.annotations.front());
  } else {
    // Several parts share the input, so each needs a copy that later steps may change.
    const bool is_shared = input.arguments != nullptr && input.arguments->parts > 1;
    const bool is_cut = input.has_needed_part_only || box.size == picture;
    if (is_shared || (!is_cut && !program.narrow(slot, box))) slot = plan_box(program, slot, box);
    // The results have alpha whether or not they are padded, so that they all have the same channels.
    if (pads_with_alpha())
      slot = plan_padded(program, plan_label_type(program, slot), {0, 0, box.size}, options_.background,
                         planned.annotations.front());
  }
  planned.outputs = {slot};
  return planned;
}

}  // namespace warpline

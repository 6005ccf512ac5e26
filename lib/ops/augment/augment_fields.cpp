#include <fmt/ranges.h>

#include "core/text.h"
#include "ops/augment/augment_steps.h"
#include "ops/definition.h"
#include "ops/resize/filter_field.h"

namespace warpline {
namespace {

void declare_range(FieldTable& table, std::string_view name, std::array<double, 2>& member,
                   std::string_view help) {
  table.add(name, FieldType::list, "LEAST,MOST", {&member}, fmt::format("{}", fmt::join(member, ",")), help,
            [&member](const FieldText& given) {
              const std::vector<std::string_view> ends = split(given.text, ',');
              if (ends.size() != 2) given.expected("a least and a greatest value");
              member = {FieldText{given.name, ends[0]}.real(), FieldText{given.name, ends[1]}.real()};
            });
}

template <typename Options>
std::vector<StepCommand> random_command(const std::string& name, const std::string& summary) {
  StepCommand command = plain_command<Options>(name, summary, {});
  command.is_random = true;
  return {command};
}

}  // namespace

template <>
void declare_fields(FieldTable& table, RandomCropOptions& options) {
  table.size("size", options.width, options.height, "The size of the result").required();
  declare_range(table, "scale", options.scale,
                "The least and the greatest share of the picture's area that the box covers");
  declare_range(table, "ratio", options.ratio,
                "The least and the greatest ratio of the box's width to its height");
  declare_filter(table, options.filter);
}

template <>
std::unique_ptr<const Step> make_step_for(const RandomCropOptions& options, std::uint64_t max_pixels) {
  return make_random_crop(options, max_pixels);
}

template <>
std::vector<StepCommand> commands_for<RandomCropOptions>() {
  return random_command<RandomCropOptions>(
      "random_resized_crop", "Cut out a random box and resize it, like torchvision's RandomResizedCrop");
}

template <>
void declare_fields(FieldTable& table, RandomFlipOptions& options) {
  table.real("p", options.probability, "P", "The probability that a picture is flipped");
}

template <>
std::unique_ptr<const Step> make_step_for(const RandomFlipOptions& options, std::uint64_t /*max_pixels*/) {
  return make_random_flip(options);
}

template <>
std::vector<StepCommand> commands_for<RandomFlipOptions>() {
  return random_command<RandomFlipOptions>("random_flip", "Mirror pictures from left to right at random");
}

}  // namespace warpline

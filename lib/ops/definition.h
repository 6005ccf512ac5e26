#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/field_table.h"
#include "ops/steps.h"

// An operation is an options struct that StepOptions lists. For that struct, a *_fields.cpp in the
// operation's folder specialises `declare_fields`, `make_step_for` and `commands_for`. If one is missing,
// nothing links.

namespace warpline {

/// Checks the options. Throws UsageError.
template <typename Options>
std::unique_ptr<const Step> make_step_for(const Options& options, std::uint64_t max_pixels);

/// Returns the operation's commands. It has none if another operation's command chooses it.
template <typename Options>
std::vector<StepCommand> commands_for();

/// Returns a command whose options are just the fields of `Options`.
template <typename Options>
StepCommand plain_command(const std::string& name, const std::string& summary,
                          const std::vector<std::string>& examples) {
  return {.name = name,
          .summary = summary,
          .examples = examples,
          .fields = offered_fields<Options>(),
          .read = [](const Arguments& arguments, const BatchOptions& /*batch*/) -> StepOptions {
            return read_options<Options>(arguments);
          }};
}

// These are the headings of the batch's options that say how results are stored, and how pictures are loaded.
inline constexpr const char* kOutputGroup = "Output";
inline constexpr const char* kArraysGroup = "Arrays";
inline constexpr const char* kPixelsGroup = "Pixels";

/// Returns the background for new pixels, which must not bring back the alpha that `channels` took away.
inline Color fill_color(const BatchOptions& batch) {
  Color color = batch.background;
  if (batch.channels != Channels::keep && batch.channels != Channels::rgba) color.alpha = 255;
  return color;
}

}  // namespace warpline

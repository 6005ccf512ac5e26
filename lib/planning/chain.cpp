#include "planning/chain.h"

#include "core/error.h"
#include "ops/steps.h"

namespace warpline {
namespace {

Link make_link(const StepOptions& step, const BatchOptions& options) {
  Link link{make_step(step, options.max_pixels), {}, {}};
  link.traits = link.step->traits();
  if (link.traits.with.empty()) return link;
  try {
    const OperandSource& with =
        link.with.emplace(link.traits.with_is_reference ? spell_option("reference") : spell_option("with"),
                          link.traits.with, options);
    if (const auto& file = with.file()) {
      file->blame([&] { link.step->check_operand(file->layout()); });
      if (link.traits.with_is_reference) file->whole().read(heap());
    }
  } catch (const InputError& error) {
    throw UsageError(error.what());
  }
  return link;
}

void check_place(const StepTraits& traits, bool is_first, bool is_last) {
  if (!is_last &&
      (traits.labels.size() > 1 || traits.tags.size() > 1 || traits.has_preview || traits.has_record))
    refuse(
        "only the last step may have several outputs, a preview or a record, such as the JSON of "
        "`reference`; run the later steps on its outputs");
  if (!is_first && traits.table_columns && !traits.table_columns->empty())
    refuse("`columns` changes how a file is read, so only the first step takes it");
  if (!is_first && traits.drafts)
    refuse("`draft` changes how a file is decoded, so only the first step takes it");
}

Outlines outlines_after(const Link& link, const Outlines& inputs) {
  const Layout* operand = link.with && link.with->file() ? &link.with->file()->layout() : nullptr;
  Outlines results;
  for (const Outline& input : inputs) results.merge(link.step->outline(input, operand));
  // Long chains could multiply the cases; to forget them only lets more chains through.
  constexpr std::size_t kMostOutlines = 1000;
  return results.size() > kMostOutlines ? any_array() : results;
}

}  // namespace

Chain make_chain(const std::vector<StepOptions>& steps, const BatchOptions& options) {
  if (steps.empty()) refuse("a batch needs at least one step");
  Chain chain;
  Outlines outlines = any_array();
  for (std::size_t i = 0; i < steps.size(); ++i) {
    try {
      Link& link = chain.emplace_back(make_link(steps[i], options));
      // A name's {size} is the latest that a step was given.
      if (i > 0 && link.traits.labels.front().empty()) link.traits.labels = chain[i - 1].traits.labels;
      check_place(link.traits, i == 0, i + 1 == steps.size());
      outlines = outlines_after(link, outlines);
      if (outlines.empty()) {
        refuse("{} needs {}, {}", link.traits.name, link.traits.needs,
               i == 0 ? "and no input is that" : "which " + chain[i - 1].traits.name + " never gives here");
      }
    } catch (const UsageError& error) {
      if (steps.size() == 1) throw;
      refuse("step {}: {}", i + 1, error.what());
    }
  }
  if (chain.front().traits.table_columns && options.channels != Channels::keep)
    refuse("`channels` has no use on tables of matches");
  return chain;
}

}  // namespace warpline

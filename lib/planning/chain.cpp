#include "planning/chain.h"

#include <algorithm>

#include "core/error.h"
#include "io/text_file.h"
#include "ops/convert/picture_steps.h"
#include "ops/steps.h"
#include "planning/input_folders.h"
#include "planning/operand_options.h"

namespace warpline {
namespace {

OperandSource open_operand(const Step& step, const OperandPort& port, const std::string& path,
                           const Payload* array, const BatchOptions& options) try {
  OperandSource source =
      array != nullptr ? OperandSource(port, path, *array, options) : OperandSource(port, path, options);
  if (const auto& file = source.file()) {
    file->blame([&] { step.check_operand(port.name, file->layout()); });
    if (port.kind == InputKind::picture) file->whole().read(heap());
  }
  return source;
} catch (const InputError& error) {
  throw UsageError(error.what());
}

void check_place(const Link& link, bool is_first, bool is_last) {
  const StepTraits& traits = link.traits;
  if (!is_last && (traits.labels.size() > 1 || traits.outputs.size() > 1 || traits.arrays().empty()))
    refuse(
        "only the last step may have several outputs, a preview or a record, such as the JSON of "
        "`reference`; run the later steps on its outputs");
  if (!is_last && traits.has_variable_length)
    refuse("the length of the result of {} depends on the data, so it must be the last step", traits.name);
  if (!is_first && !link.columns.empty())
    refuse("`columns` changes how a file is read, so only the first step takes it");
  if (!is_first && traits.input.may_be_drafted)
    refuse("`draft` changes how a file is decoded, so only the first step takes it");
}

std::shared_ptr<const BoxTable> open_boxes(const std::string& path, const BatchOptions& options) try {
  std::vector<std::string> folders;
  for (const std::string& folder : input_folders(options)) {
    folders.push_back(tidied_folder(folder));
    folders.push_back(as_folder(real_path_of(folder)));
  }
  std::erase_if(folders, [](const std::string& folder) { return !folder.starts_with('/'); });
  return std::make_shared<const BoxTable>(text_of(InputFile(path).read_all(heap()).view()), folders);
} catch (const InputError& error) {
  refuse("`boxes` {}: {}", path, error.what());
}

/// The operands that all inputs share.
StepArguments shared_arguments(const Link& link) {
  StepArguments arguments;
  for (const OperandSource& source : link.operands) {
    if (source.file()) arguments.operands.set(source.name(), source.file()->whole());
  }
  return arguments;
}

}  // namespace

Chain::Chain(const std::vector<StepOptions>& steps, const BatchOptions& options, const InMemory* in_memory)
    : loads_8_bits_(in_memory != nullptr && in_memory->loads_8_bits), loading_(options) {
  if (steps.empty()) {
    if (in_memory == nullptr) refuse("a batch needs at least one step");
    const Graph::Node& node = graph_.add(std::make_unique<IdentityStep>());
    links_.push_back({node.step.get(), node.traits});
  }
  Outlines outlines = any_array();
  for (std::size_t i = 0; i < steps.size(); ++i) {
    try {
      const bool has_array = in_memory != nullptr && i < in_memory->operands.size() && in_memory->operands[i];
      add(steps[i], options, has_array ? &in_memory->operands[i].value() : nullptr);
      if (back().traits.is_random && in_memory == nullptr)
        refuse("{} is random, so it is only for a loader or the call of a pipeline", back().traits.name);
      if (back().traits.spans_inputs && (in_memory != nullptr || steps.size() > 1))
        refuse("{} must be the only step of a run on files",
               back().traits.combines ? "combine" : spell_option("sequence"));
      const bool is_last = i + 1 == steps.size();
      check_place(back(), i == 0, is_last);
      outlines = possible_results(graph_.nodes().back(), outlines, shared_arguments(back()), !is_last);
      if (outlines.empty()) {
        refuse("{} needs {}, {}", back().traits.name, back().traits.input.needs,
               i == 0 ? "and no input is that" : "which " + links_[i - 1].traits.name + " never gives here");
      }
    } catch (const UsageError& error) {
      if (steps.size() == 1) throw;
      refuse("step {}: {}", i + 1, error.what());
    }
  }
  if (front().traits.input.kind == InputKind::table && options.channels != Channels::keep)
    refuse("`channels` has no use on tables of matches");
  for (const FormatFacts& format : writable_formats())
    storings_.emplace_back(options, format.format, back().traits);
}

void Chain::add(const StepOptions& step, const BatchOptions& options, const Payload* array) {
  std::unique_ptr<const Step> made = make_step(step, options.max_pixels);
  const Named<std::string> paths = operand_paths(step);
  std::vector<std::string_view> given;
  for (const OperandPort& port : made->traits().operands) {
    if (paths.find(port.name) != nullptr) {
      given.push_back(port.name);
    } else if (!port.is_optional) {
      refuse("{} must name {}", spell_option(port.name),
             port.kind == InputKind::picture ? "an image"
                                             : fmt::format("the file or folder of {}", port.meaning));
    }
  }
  const Graph::Node& node = graph_.add(std::move(made), given);
  Link link{node.step.get(), node.traits};
  for (const OperandPort& port : node.traits.operands) {
    if (const std::string* path = paths.find(port.name))
      link.operands.push_back(open_operand(*node.step, port, *path, array, options));
  }
  std::visit(
      [&](const auto& own) {
        if constexpr (requires { own.columns; }) link.columns = own.columns;
        if constexpr (requires { own.matrix_file; }) link.also_reads = own.matrix_file;
        if constexpr (requires { own.align.reference; }) link.also_reads = own.align.reference;
      },
      step);
  const bool has_parts = boxes() != nullptr;
  if (has_parts && node.traits.arrays().size() < node.traits.outputs.size())
    refuse("a step with a preview or a record cannot follow `boxes`; run it on the crops");
  if (const auto* crop = std::get_if<CropOptions>(&step); crop != nullptr && !crop->boxes.empty()) {
    if (has_parts) refuse("only one step may have `boxes`");
    link.boxes = open_boxes(link.also_reads = crop->boxes, options);
  }
  links_.push_back(std::move(link));
}

const BoxTable* Chain::boxes() const {
  const auto found = std::ranges::find_if(links_, [](const Link& link) { return link.boxes != nullptr; });
  return found == links_.end() ? nullptr : found->boxes.get();
}

const Storing& Chain::storing(Format format) const {
  return *std::ranges::find(storings_, format, &Storing::format);
}

}  // namespace warpline

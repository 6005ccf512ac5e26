#include "data/files/inputs.h"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "codecs/formats.h"
#include "core/error.h"
#include "core/paths.h"
#include "core/text.h"
#include "data/files/file_list.h"
#include "data/files/plan_check.h"
#include "data/files/selection.h"
#include "data/files/transform_file.h"
#include "planning/format_options.h"

namespace warpline {
namespace {

/// Whether a walk takes a file of this name.
bool is_wanted(std::string_view name, const StepTraits& first) {
  const auto is_read = first.table_columns   ? is_table_extension
                       : first.reads_numbers ? is_numbers_extension
                                             : is_input_extension;
  return is_read(extension_of(name)) && !lower_case(name).ends_with(kPreviewSuffix);
}

std::vector<Input> other_files_read(const BatchOptions& options, const Chain& chain,
                                    const std::vector<Input>& inputs) {
  std::vector<Input> files;
  if (options.files_from && options.files_from != "-") files.push_back({*options.files_from});
  for (const Input& input : inputs) {
    for (std::string& path : transform_files_read(chain, input)) files.push_back({std::move(path)});
  }
  for (const Link& link : chain) {
    if (!link.traits.also_reads.empty()) files.push_back({link.traits.also_reads});
    if (!link.with) continue;
    for (const Input& input : std::span(inputs).first(link.with->file() ? 1 : inputs.size())) {
      for (const std::string& path : link.with->paths_for(input))
        files.push_back({path, 0, status_of(path) ? 0 : errno});
    }
  }
  return files;
}

void check_some_are_usable(const Discovery& found, const BatchOptions& options, const StepTraits& first) {
  if (std::ranges::any_of(found.inputs, [](const Input& input) { return input.error == 0; })) return;
  if (!found.inputs.empty())
    refuse("no usable input: {}: {}", found.inputs[0].path, error_of(found.inputs[0]).what());
  if (options.inputs.empty()) refuse("no usable input: the list of `files_from` names no file");
  refuse("no usable input: found no {} ({} passed over)",
         first.table_columns   ? message("table of matches (.csv, .tsv, .txt or .npy); to warp "
                                           "images, add `reference`, `matrix` or `corners`")
         : first.reads_numbers ? ".npy or TIFF file"
                               : "file of a format that 'warpline info' lists",
         found.passed_over);
}

void check_outputs_suit(const Discovery& found, const BatchOptions& options, const Outputs& outputs,
                        const StepTraits& first) {
  if (outputs.is_single_file() && !options.stack && (found.walked_a_folder || found.inputs.size() > 1)) {
    if (options.output.empty())
      refuse(
          "only the fit of one input is printed; for several, give `output` a folder{}",
          first.table_columns ? message("; to align an image to another, put `reference` before that") : "");
    refuse(
        "`output` {0} names a file, which takes one input file; {1}for a folder of that name write `output` "
        "{0}/",
        options.output,
        outputs.format_of(found.inputs[0]) == Format::npy ? message("add `stack` for a row each, or ") : "");
  }
  const auto is_array = [&](const Input& input) { return outputs.format_of(input) == Format::npy; };
  if (const auto option = given_array_option(options.array);
      option && std::ranges::none_of(found.inputs, is_array))
    refuse("{} is for npy, and no output is that; add `format` npy, or `stack` with `output` NAME.npy",
           *option);
}

}  // namespace

Discovery find_inputs(const BatchOptions& options, const Chain& chain, const Outputs& outputs, int threads) {
  if (options.inputs.empty() && !options.files_from)
    refuse("name an INPUT: a file, a folder, or `files_from` LIST");
  if (options.root && !options.files_from) refuse("`root` is for the entries of `files_from`");
  if (options.shard && options.shard->index >= options.shard->count)
    refuse("`shard` I/N counts from 0, so I must be below N");
  const StepTraits& first = chain.front().traits;
  Discovery found = discover_inputs(options.inputs, options.output,
                                    [&](std::string_view name) { return is_wanted(name, first); });
  found.passed_over += std::erase_if(found.inputs, [&](const Input& input) {
    return outputs.is_earlier_stack(input.path) && std::ranges::count(options.inputs, input.path) == 0;
  });
  if (options.files_from)
    add_listed_inputs(read_file_list(*options.files_from), options.root.value_or("."), found);
  check_some_are_usable(found, options, first);
  check_outputs_suit(found, options, outputs, first);

  // A stack's files are planned once.
  bool has_named = false;
  const auto paths_of = [&](const Input& input) {
    return options.stack && std::exchange(has_named, true)
               ? std::vector<std::string>()
               : outputs.paths_with_transform(input, TransformFile::possible);
  };
  check_plan(found.inputs, paths_of, other_files_read(options, chain, found.inputs), options.reserved_paths,
             kTransformSuffix, threads);
  return found;
}

InputError error_of(const Input& input) {
  return {ErrorCode::unreadable, "cannot open: " + std::generic_category().message(input.error)};
}

}  // namespace warpline

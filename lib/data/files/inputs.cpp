#include "data/files/inputs.h"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "codecs/formats.h"
#include "core/error.h"
#include "core/paths.h"
#include "core/text.h"
#include "data/files/boxed_inputs.h"
#include "data/files/file_list.h"
#include "data/files/page_count.h"
#include "data/files/plan_check.h"
#include "data/files/selection.h"
#include "data/files/transform_file.h"
#include "data/pipes/standard_input.h"
#include "data/tar/member.h"
#include "planning/format_options.h"

namespace warpline {
namespace {

std::vector<Input> other_files_read(const BatchOptions& options, const Chain& chain,
                                    const std::vector<Input>& inputs) {
  std::vector<Input> files;
  if (options.files_from && options.files_from != "-") files.push_back({*options.files_from});
  for (const Input& input : inputs) {
    if (input.held) files.push_back({"/dev/stdin"});
    for (std::string& path : transform_files_read(chain, input)) files.push_back({std::move(path)});
  }
  for (const Link& link : chain) {
    if (!link.also_reads.empty()) files.push_back({link.also_reads});
    for (const OperandSource& operand : link.operands) {
      for (const Input& input : std::span(inputs).first(operand.file() ? 1 : inputs.size())) {
        for (const std::string& path : operand.paths_for(input.relative()))
          files.push_back({path, 0, status_of(path) ? 0 : errno});
      }
    }
  }
  return files;
}

void check_some_are_usable(const Discovery& found, const BatchOptions& options, const StepTraits& first) {
  if (std::ranges::any_of(found.inputs, [](const Input& input) { return input.error == 0; })) return;
  if (!found.inputs.empty())
    refuse("no usable input: {}: {}", found.inputs[0].path, error_of(found.inputs[0]).value().what());
  if (options.inputs.empty()) refuse("no usable input: the list of `files_from` names no file");
  refuse("no usable input: found no {} ({} passed over){}",
         first.input.kind == InputKind::table
             ? message("table of matches (.csv, .tsv, .txt or .npy); to warp "
                       "images, add `reference`, `matrix` or `corners`")
         : first.input.is_numeric_result ? ".npy or TIFF file"
                                         : "file of a format that 'warpline info' lists",
         found.passed_over,
         found.passed_over_archive ? "; a walk takes no archive, so name each, as in DIR/*.tar"
         : options.exclude.empty() ? ""
                                   : message("; see `exclude`"));
}

void check_outputs_suit(const Discovery& found, const BatchOptions& options, const Outputs& outputs,
                        const StepTraits& first) {
  using enum Outputs::Target;
  const Input& input = found.inputs[0];
  const bool has_several = !first.combines && (found.walked_a_folder || found.inputs.size() > 1);
  if (input.pages > 1 && (outputs.target() == file || outputs.target() == standard_output))
    refuse("{} has {} boxes, and `output` {} takes one picture; give `output` a folder", input.path,
           input.pages, options.output);
  if (outputs.target() == file && (has_several || input.is_archive)) {
    if (options.output.empty())
      refuse("only the fit of one input is printed; for several, give `output` a folder{}",
             first.input.kind == InputKind::table
                 ? message("; to align an image to another, put `reference` before that")
                 : "");
    refuse(
        "`output` {0} names a file, which takes one input file; {1}for a folder of that name write `output` "
        "{0}/",
        options.output,
        outputs.formats_of(input)[0] == Format::npy ? message("add `stack` for a row each, or ") : "");
  }
  if (outputs.target() == standard_output) {
    if (has_several)
      refuse(
          "standard output takes one input file or archive; for several, give `output` a folder or NAME.tar");
    if (!input.is_archive) outputs.check_holds_one_input();
  }
  if (outputs.target() == archive && options.resume && (has_several || !input.is_archive))
    refuse(
        "one archive of several inputs cannot be resumed; split a long run with `shard`, and repeat those "
        "that failed");
  const auto gives_array = [&](const Input& any) {
    return std::ranges::count(outputs.formats_of(any), Format::npy) > 0;
  };
  if (const auto option = given_array_option(options.array);
      option && std::ranges::none_of(found.inputs, gives_array))
    refuse("{} is for npy, and no output is that; add `format` npy, or `stack` with `output` NAME.npy",
           *option);
}

/// A step that spans its inputs needs all of them, and reads each more than once.
void check_are_whole(const Discovery& found, const BatchOptions& options) {
  if (options.shard || options.resume)
    refuse("the result depends on all the inputs together, so there is no {}",
           spell_option(options.shard ? "shard" : "resume"));
  if (const auto archive = std::ranges::find(found.inputs, true, &Input::is_archive);
      archive != found.inputs.end())
    refuse("{} is an archive, whose pictures cannot be read twice; unpack it first", archive->path);
}

void check_names(const BatchOptions& options, const Chain& chain, const Outputs& outputs,
                 const std::vector<Input>& inputs, int threads) {
  const bool is_archive = outputs.target() == Outputs::Target::archive;
  const bool is_shared =
      is_archive || outputs.target() == Outputs::Target::stack || chain.front().traits.combines;
  bool has_named = false;
  const auto files_of = [&](const Input& input) {
    return is_shared && std::exchange(has_named, true) ? std::vector<std::string>()
                                                       : outputs.files_of(input, TransformFile::possible);
  };
  check_plan(inputs, files_of, outputs.name(), other_files_read(options, chain, inputs),
             options.reserved_paths, kTransformSuffix, threads);
  if (!is_archive) return;
  // The members' names are checked as if the archive were a folder. Those that come from other archives are
  // not known yet.
  const auto members_of = [&](const Input& input) {
    std::vector<std::string> paths;
    if (input.is_archive) return paths;
    for (const Output& member : outputs.outputs_of(input, std::nullopt))
      paths.push_back(fmt::format("{}/{}", options.output, member.path));
    return paths;
  };
  check_plan(inputs, members_of, outputs.name(), {}, {}, kTransformSuffix, threads);
}

}  // namespace

bool is_wanted(std::string_view name, const StepTraits& first) {
  const auto is_read = first.input.kind == InputKind::table ? is_table_extension
                       : first.input.is_numeric_result      ? is_numbers_extension
                                                            : is_input_extension;
  return is_read(extension_of(name)) && !lower_case(name).ends_with(kPreviewSuffix);
}

Discovery find_inputs(const BatchOptions& options, const Chain& chain, const Outputs& outputs, int threads,
                      BatchObserver& observer) {
  if (options.inputs.empty() && !options.files_from)
    refuse("name an INPUT: a file, a folder, or `files_from` LIST");
  if (options.root && !options.files_from) refuse("`root` is for the entries of `files_from`");
  if (options.shard && options.shard->index >= options.shard->count)
    refuse("`shard` I/N counts from 0, so I must be below N");
  const auto uses_of_pipe = std::ranges::count(options.inputs, "-");
  if (uses_of_pipe + (options.files_from == "-" ? 1 : 0) > 1) refuse("standard input can be read only once");
  if (uses_of_pipe > 0 && options.resume)
    refuse("`resume` must read its inputs twice, so it cannot take standard input");

  const StepTraits& first = chain.front().traits;
  const WalkRules rules{options.output, options.exclude,
                        [&](std::string_view path) {
                          return is_wanted(file_name_of(path), first) && !outputs.is_earlier_stack(path);
                        },
                        [&](const std::string& path) { observer.passed_over(path); }, first.spans_inputs};
  Discovery found;
  for (const std::string& argument : options.inputs) {
    if (argument == "-") {
      found.inputs.push_back(standard_input());
    } else {
      discover_inputs(argument, rules, found);
    }
  }
  if (options.files_from)
    add_listed_inputs(read_file_list(*options.files_from), options.root.value_or("."), found);
  // A walk takes no archive, so these were named.
  for (Input& input : found.inputs) input.is_archive = input.error == 0 && is_archive_name(input.relative());
  if (const BoxTable* boxes = chain.boxes(); boxes != nullptr && !found.inputs.empty()) {
    match_boxes(*boxes, options, rules, found);
    if (found.inputs.empty()) refuse("no usable input: the table of `boxes` names none of the inputs");
  }
  check_some_are_usable(found, options, first);
  if (first.spans_inputs) check_are_whole(found, options);
  check_outputs_suit(found, options, outputs, first);
  if (outputs.splits_pages() && first.input.kind != InputKind::table)
    count_pages(found.inputs, options.frames, threads);
  check_names(options, chain, outputs, found.inputs, threads);
  return found;
}

std::optional<InputError> error_of(const Input& input) {
  if (input.error == 0) return std::nullopt;
  if (input.error == Input::kListedOnly)
    return InputError(ErrorCode::unreadable,
                      message("the table of `boxes` names it, but the input folder holds no such file; its "
                              "names are relative to that folder, and need their extension"));
  return InputError(ErrorCode::unreadable, "cannot open: " + std::generic_category().message(input.error));
}

}  // namespace warpline

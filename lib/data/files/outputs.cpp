#include "data/files/outputs.h"

#include "codecs/formats.h"
#include "core/error.h"
#include "core/paths.h"
#include "core/text.h"
#include "data/files/selection.h"
#include "data/files/transform_file.h"
#include "data/tar/member.h"
#include "planning/format_options.h"

namespace warpline {
namespace {

bool names_a_file(const std::string& output, const StepTraits& step) {
  const std::string_view extension = extension_of(output);
  const bool is_json = lower_case(extension) == "json";
  if (format_named_by(extension) || (is_json && step.role() == OutputRole::record)) return true;
  const auto status = status_of(output);
  return (is_json || is_data_extension(extension) || is_document_extension(extension)) &&
         !(status && status->is_folder);
}

Format format_of_single_file(const BatchOptions& options, const StepTraits& step) {
  const std::string& path = options.output;
  const std::size_t outputs = step.labels.size();
  if (step.role() == OutputRole::record && !path.empty() && lower_case(extension_of(path)) != "json")
    refuse("`output` {}: a fit is written as .json; to warp an image, {}", path,
           step.input.kind == InputKind::table ? message("add `reference`, `matrix` or `corners`")
                                               : message("drop `no_warp`"));
  if (path.empty() && step.has(OutputRole::preview)) refuse("`preview` needs `output`");
  const std::optional<Format> named =
      step.role() == OutputRole::record ? Format::npy : format_named_by(extension_of(path));
  if (!named && step.has(OutputRole::record) && !step.operands.empty() &&
      lower_case(extension_of(path)) == "json")
    refuse("`output` {}: add `no_warp` for the JSON alone, or name an image", path);
  if (!named)
    refuse(
        "`output` {0}: that format is not written; use .jpg, .png, .webp, .avif, .tiff, .bmp, .npy or .tar, "
        "or for a folder write `output` {0}/",
        path);
  if (options.format && options.format != named)
    refuse("`output` {} contradicts `format` {}", path, facts_of(*options.format).name);
  if (!options.more_formats.empty())
    refuse("`output` {} is one file, and there are several formats; give `output` a folder", path);
  if (options.name_template) refuse("`name` has no use when `output` names a file; give `output` a folder");
  if (outputs > 1)
    refuse("`output` {} is one file, and there are {} sizes; give `output` a folder", path, outputs);
  if (const auto status = status_of(path); status && status->is_folder)
    refuse("`output` {0} is a folder with a file's name; write `output` {0}/", path);
  return *named;
}

void check_output_folder(const std::string& output) {
  if (output.empty()) refuse("`output` is required, and must name a folder or a file");
  for (std::string_view path = output; !path.empty(); path = folder_of(path)) {
    while (path.size() > 1 && path.ends_with('/')) path.remove_suffix(1);
    const auto status = status_of(std::string(path));
    if (status && !status->is_folder) refuse("`output` {}: {} exists and is not a folder", output, path);
    if (status) return;
  }
}

void check_stack(const BatchOptions& options, const StepTraits& step) {
  if (step.role() == OutputRole::record) refuse("`stack` is for arrays, and a fit is written as JSON");
  if (format_named_by(extension_of(options.output)) != Format::npy)
    refuse("`stack` writes one array, so `output` must name a .npy file, as in `output` train.npy");
  if (step.labels.size() > 1) refuse("`stack` takes one size; run once for each");
  if (step.has(OutputRole::preview)) refuse("`stack` has no place for `preview`");
  if (step.has_variable_length)
    refuse("the results of {} differ in length, so they make no `stack`; give `output` a folder", step.name);
  if (options.resume)
    refuse("`stack` cannot be resumed; split a long run with `shard`, and repeat those that failed");
}

Outputs::Target target_of(const BatchOptions& options, const StepTraits& step) {
  using enum Outputs::Target;
  const std::string& output = options.output;
  if (step.has(OutputRole::audit)) return report;
  if (options.stack) return stack;
  if (output == "-") return standard_output;
  if (!names_a_file(output, step)) return output.empty() && step.role() == OutputRole::record ? file : folder;
  return is_archive_name(output) ? archive : file;
}

}  // namespace

Outputs Outputs::in_memory(const BatchOptions& options, const Chain& chain) {
  const StepTraits& step = chain.back().traits;
  if (step.arrays().empty())
    refuse("this step of {} gives no array; call it alone, or run it on files", step.name);
  if (step.has(OutputRole::preview)) refuse("`preview` is for the function, or for a run on files");
  if (chain.boxes() != nullptr) refuse("`boxes` is for a run on files");
  if (!options.more_formats.empty()) refuse("give one `format`");
  return {options, chain, Target::memory};
}

Outputs::Outputs(const BatchOptions& options, const Chain& chain)
    : Outputs(options, chain, target_of(options, chain.back().traits)) {}

Outputs::Outputs(const BatchOptions& options, const Chain& chain, Target target)
    : output_(options.output),
      step_(chain.back().traits),
      transform_file_(target == Target::memory ? TransformFile::never : transform_file_written_by(chain)),
      target_(target),
      stack_stem_(stem_of(output_)),
      name_(options.name_template.value_or(fmt::format("{{stem}}{}{}", chain.boxes() != nullptr ? "-{n}" : "",
                                                       step_.labels.size() > 1 ? "-{size}" : ""))),
      splits_pages_(name_.has("{n}") && chain.boxes() == nullptr) {
  if (target_ == Target::report && (!output_.empty() || options.stack || options.format))
    refuse("an audit writes no picture, so it takes no `output`, `stack` or `format`");
  if (target_ == Target::stack && chain.boxes() != nullptr)
    refuse(
        "`stack` has one row for each input, so it cannot take `boxes`; stack the folder of crops "
        "afterwards");
  if (step_.combines && target_ != Target::file && target_ != Target::standard_output)
    refuse(
        "combine makes one picture, so `output` must name its file, as in `output` mean.tif, with no "
        "`stack`");
  if (target_ == Target::stack) check_stack(options, step_);
  if (target_ == Target::stack || target_ == Target::file) {
    formats_ = {format_of_single_file(options, step_)};
  } else if (target_ == Target::memory) {
    formats_ = {options.format.value_or(Format::npy)};
  } else if (options.format) {
    formats_ = {*options.format};
    formats_.insert(formats_.end(), options.more_formats.begin(), options.more_formats.end());
  } else if (!options.more_formats.empty()) {
    refuse("further formats need a first `format`");
  } else if (const std::optional<Format> usual = step_.default_format()) {
    formats_ = {*usual};
  }
  if (target_ == Target::folder) check_output_folder(output_);
  if (options.resume && (output_.empty() || target_ == Target::standard_output))
    refuse("`resume` needs `output` to name a folder or a file");
  if (name_.has("{size}") && step_.labels.front().empty())
    refuse("`name`: {{size}} stands for `size` or `scale`, and there is neither");
  check_format_options(options, formats_.empty() ? std::nullopt : std::optional(formats_.front()), step_);
  if (options.shard && (target_ == Target::stack || target_ == Target::archive))
    output_.insert(output_.rfind('.'), "." + name_of(*options.shard));
}

std::string Outputs::folder() const {
  return target_ == Target::folder ? as_folder(output_) : std::string(folder_of(output_));
}

void Outputs::check_holds_one_input() const {
  if (formats_.size() > 1 || step_.labels.size() > 1 || step_.arrays().size() > 1 ||
      step_.has(OutputRole::preview) || splits_pages_)
    refuse(
        "standard output takes one file, and there are several for each input; give `output` a folder or "
        "NAME.tar");
}

bool Outputs::is_earlier_stack(std::string_view path) const {
  std::string_view name = stem_of(path);
  if (target_ != Target::stack || extension_of(path) != extension_of(output_) ||
      !name.starts_with(stack_stem_))
    return false;
  name.remove_prefix(stack_stem_.size());
  for (const OutputPort& array : step_.arrays()) {
    const std::string& tag = array.tag;
    if (!tag.empty() && name.ends_with("." + tag)) name.remove_suffix(tag.size() + 1);
  }
  const bool is_own = name.empty() ? is_taken(folder() + stack_stem_ + ".index.jsonl")
                                   : name.starts_with('.') && is_shard_name(name.substr(1));
  return is_own && real_path_of(std::string(folder_of(path))) == real_path_of(folder());
}

std::span<const Format> Outputs::formats_of(const Input& input) const {
  if (!formats_.empty()) return formats_;
  return {&facts_of(default_format_for(extension_of(input.relative()))).format, 1};
}

std::string Outputs::stem_for(const Input& input, OutputKey key) const {
  if (target_ == Target::file || target_ == Target::stack) return output_.substr(0, output_.rfind('.'));
  std::string stem = target_ == Target::folder && !input.is_member() ? as_folder(output_) : "";
  const std::string_view relative = input.relative();
  return stem.append(folder_of(relative))
      .append(name_.expand(file_name_of(relative), step_.labels[key.label], key.page));
}

std::string_view Outputs::extension_for(const Input& input, Format format) const {
  if (target_ == Target::file || target_ == Target::stack) return extension_of(output_);
  const std::string_view own = extension_of(input.relative());
  return format_named_by(own) == format ? own : facts_of(format).name;
}

Output Outputs::output(const Input& input, OutputKey key) const {
  Output named{key, formats_of(input)[key.format]};
  if (output_.empty()) return named;
  std::string& path = named.path = stem_for(input, key);
  switch (key.role) {
    case OutputKey::Role::result:
      if (const std::string& tag = step_.arrays()[key.tag].tag; !tag.empty()) path.append(".").append(tag);
      path.append(".").append(extension_for(input, named.format));
      break;
    case OutputKey::Role::preview:
      path += kPreviewSuffix;
      break;
    case OutputKey::Role::record:
      path = target_ == Target::stack                                        ? path + ".index.jsonl"
             : target_ == Target::file && step_.role() == OutputRole::record ? output_
                                                                             : path + ".json";
      break;
    case OutputKey::Role::transform:
      path += kTransformSuffix;
  }
  return named;
}

std::vector<Output> Outputs::outputs_of(const Input& input, std::optional<TransformFile> likelihood) const {
  using enum OutputKey::Role;
  std::vector<Output> outputs;
  const std::size_t formats = formats_of(input).size();
  for (std::int64_t page = 0; page < input.pages && !output_.empty(); ++page) {
    for (std::size_t format = 0; format < formats; ++format) {
      for (std::size_t label = 0; label < step_.labels.size(); ++label) {
        for (std::size_t tag = 0; tag < step_.arrays().size(); ++tag)
          outputs.push_back(output(input, {page, result, format, label, tag}));
      }
    }
    if (step_.has(OutputRole::preview)) outputs.push_back(output(input, {page, preview}));
    if (step_.has(OutputRole::record) || target_ == Target::stack)
      outputs.push_back(output(input, {page, record}));
    if (likelihood && transform_file_ >= *likelihood) outputs.push_back(output(input, {page, transform}));
  }
  return outputs;
}

std::string Outputs::next_part_of(const Input& input) const {
  return name_.has("{n}") && !splits_pages_ ? output(input, {.page = input.pages}).path : "";
}

std::string Outputs::archive_of(const Input& input) const {
  if (target_ == Target::archive || (target_ == Target::standard_output && input.is_archive)) return output_;
  return target_ == Target::folder && input.is_archive ? as_folder(output_).append(input.relative()) : "";
}

std::vector<std::string> Outputs::files_of(const Input& input,
                                           std::optional<TransformFile> likelihood) const {
  if (target_ == Target::standard_output) return {};
  if (std::string archive = archive_of(input); !archive.empty()) return {std::move(archive)};
  std::vector<std::string> paths;
  for (Output& named : outputs_of(input, likelihood)) paths.push_back(std::move(named.path));
  return paths;
}

}  // namespace warpline

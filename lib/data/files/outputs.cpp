#include "data/files/outputs.h"

#include "codecs/formats.h"
#include "core/error.h"
#include "core/paths.h"
#include "core/text.h"
#include "data/files/selection.h"
#include "data/files/transform_file.h"
#include "planning/format_options.h"

namespace warpline {
namespace {

bool names_a_file(const std::string& output, const StepTraits& step) {
  const std::string_view extension = extension_of(output);
  const bool is_json = lower_case(extension) == "json";
  if (format_named_by(extension) || (is_json && step.yield == Yield::record)) return true;
  const auto status = status_of(output);
  return (is_json || is_data_extension(extension) || is_document_extension(extension)) &&
         !(status && status->is_folder);
}

Format format_of_single_file(const BatchOptions& options, const StepTraits& step) {
  const std::string& path = options.output;
  const std::size_t outputs = step.labels.size();
  if (step.yield == Yield::record && !path.empty() && lower_case(extension_of(path)) != "json")
    refuse(
        "`output` {}: a fit is written as .json; to warp an image, {}", path,
        step.table_columns ? message("add `reference`, `matrix` or `corners`") : message("drop `no_warp`"));
  if (path.empty() && step.has_preview) refuse("`preview` needs `output`");
  const std::optional<Format> named =
      step.yield == Yield::record ? Format::npy : format_named_by(extension_of(path));
  if (!named && step.with_is_reference && lower_case(extension_of(path)) == "json")
    refuse("`output` {}: add `no_warp` for the JSON alone, or name an image", path);
  if (!named)
    refuse(
        "`output` {0}: that format is not written; use .jpg, .png, .webp, .tiff, .bmp or .npy, or for a "
        "folder "
        "write `output` {0}/",
        path);
  if (options.format && options.format != named)
    refuse("`output` {} contradicts `format` {}", path, facts_of(*options.format).name);
  if (options.name_template) refuse("`name` has no use when `output` names a file; give `output` a folder");
  if (outputs > 1)
    refuse("`output` {} is one file, and there are {} sizes; give `output` a folder", path, outputs);
  if (const auto status = status_of(path); status && status->is_folder)
    refuse("`output` {0} is a folder with a file's name; write `output` {0}/", path);
  return *named;
}

void check_output_folder(const std::string& output) {
  if (output.empty()) refuse("`output` is required, and must name a folder or a file");
  if (output == "-") refuse("`output` must name a folder or a file; '-' is reserved");
  for (std::string_view path = output; !path.empty(); path = folder_of(path)) {
    while (path.size() > 1 && path.ends_with('/')) path.remove_suffix(1);
    const auto status = status_of(std::string(path));
    if (status && !status->is_folder) refuse("`output` {}: {} exists and is not a folder", output, path);
    if (status) return;
  }
}

void check_stack(const BatchOptions& options, const StepTraits& step) {
  if (step.yield == Yield::record) refuse("`stack` is for arrays, and a fit is written as JSON");
  if (format_named_by(extension_of(options.output)) != Format::npy)
    refuse("`stack` writes one array, so `output` must name a .npy file, as in `output` train.npy");
  if (step.labels.size() > 1) refuse("`stack` takes one size; run once for each");
  if (step.has_preview) refuse("`stack` has no place for `preview`");
  if (options.resume)
    refuse("`stack` cannot be resumed; split a long run with `shard`, and repeat those that failed");
}

std::string tagged(const std::string& path, const std::string& tag) {
  return tag.empty() ? path : std::string(path).insert(path.rfind('.'), "." + tag);
}

std::string without_extension(const std::string& path) {
  return path.substr(0, path.rfind('.'));
}

}  // namespace

Outputs::Outputs(const BatchOptions& options, const Chain& chain)
    : output_(options.output),
      step_(chain.back().traits),
      transform_file_(transform_file_written_by(chain)),
      is_stack_(options.stack),
      stack_stem_(stem_of(output_)),
      is_single_file_(names_a_file(output_, step_) || (output_.empty() && step_.yield == Yield::record)),
      name_(options.name_template.value_or(step_.labels.size() > 1 ? "{stem}-{size}" : "{stem}")) {
  if (is_stack_) check_stack(options, step_);
  format_ = is_single_file_ ? format_of_single_file(options, step_) : options.format;
  if (!is_single_file_) check_output_folder(output_);
  if (options.resume && output_.empty()) refuse("`resume` needs `output`");
  if (options.name_template.value_or("").find("{size}") != std::string::npos &&
      step_.labels.front().empty()) {
    refuse("`name`: {{size}} stands for `size` or `scale`, and there is neither");
  }
  if (!format_) format_ = step_.default_format;
  check_format_options(options, format_, step_);
  if (is_stack_ && options.shard) output_ = tagged(output_, name_of(*options.shard));
}

std::string Outputs::folder() const {
  return is_single_file_ ? std::string(folder_of(output_)) : as_folder(output_);
}

bool Outputs::is_earlier_stack(std::string_view path) const {
  std::string_view name = stem_of(path);
  if (!is_stack_ || extension_of(path) != extension_of(output_) || !name.starts_with(stack_stem_))
    return false;
  name.remove_prefix(stack_stem_.size());
  for (const std::string& tag : step_.tags) {
    if (!tag.empty() && name.ends_with("." + tag)) name.remove_suffix(tag.size() + 1);
  }
  const bool is_own = name.empty() ? is_taken(folder() + stack_stem_ + ".index.jsonl")
                                   : name.starts_with('.') && is_shard_name(name.substr(1));
  return is_own && real_path_of(std::string(folder_of(path))) == real_path_of(folder());
}

std::size_t Outputs::label_of(std::size_t output) const {
  return output < step_.labels.size() * step_.tags.size() ? output / step_.tags.size() : 0;
}

Format Outputs::format_of(const Input& input) const {
  return format_ ? *format_ : default_format_for(extension_of(input.path));
}

std::vector<std::string> Outputs::paths_of(const Input& input) const {
  if (output_.empty()) return {};

  const std::vector<std::string> plain = plain_paths_of(input);
  std::vector<std::string> paths;
  for (const std::string& path : plain) {
    for (const std::string& tag : step_.tags) paths.push_back(tagged(path, tag));
  }
  const std::string stem = without_extension(plain[0]);
  if (step_.has_preview) paths.push_back(stem + std::string(kPreviewSuffix));
  if (is_stack_) paths.push_back(stem + ".index.jsonl");
  if (step_.has_record && !is_stack_)
    paths.push_back(is_single_file_ && step_.yield == Yield::record ? output_ : stem + ".json");
  return paths;
}

std::string Outputs::transform_path_of(const Input& input) const {
  if (transform_file_ == TransformFile::never) return {};
  return without_extension(plain_paths_of(input).front()).append(kTransformSuffix);
}

std::vector<std::string> Outputs::paths_with_transform(const Input& input, TransformFile likelihood) const {
  std::vector<std::string> paths = paths_of(input);
  if (transform_file_ >= likelihood) paths.push_back(transform_path_of(input));
  return paths;
}

std::vector<std::string> Outputs::plain_paths_of(const Input& input) const {
  if (is_single_file_) return {output_};
  const Format format = format_of(input);
  const std::string_view own = extension_of(input.path);
  const std::string_view extension = format_named_by(own) == format ? own : facts_of(format).name;
  std::vector<std::string> paths;
  paths.reserve(step_.labels.size());
  for (const std::string& label : step_.labels) {
    paths.push_back(fmt::format("{}{}{}.{}", as_folder(output_), folder_of(input.relative()),
                                name_.expand(file_name_of(input.path), label), extension));
  }
  return paths;
}

}  // namespace warpline

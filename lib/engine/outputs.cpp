#include "engine/outputs.h"

#include "core/error.h"
#include "core/paths.h"
#include "core/text.h"
#include "io/formats.h"

namespace warpline {
namespace {

bool names_a_file(const std::string& output) {
  return is_data_extension(extension_of(output)) || lower_case(extension_of(output)) == "json";
}

Format format_of_single_file(const BatchOptions& options, const StepTraits& step) {
  const std::string& path = options.output;
  const std::size_t outputs = step.labels.size();
  if (step.yield == Yield::record && !path.empty() && lower_case(extension_of(path)) != "json")
    refuse("-o {}: a fit is written as .json; to warp an image, {}", path,
           step.table_columns ? "add --reference, --matrix or --corners" : "drop --no-warp");
  if (path.empty() && step.has_preview) refuse("--preview needs -o");
  const std::optional<Format> named =
      step.yield == Yield::record ? Format::npy : format_named_by(extension_of(path));
  if (!named && step.with_is_reference && lower_case(extension_of(path)) == "json")
    refuse("-o {}: add --no-warp for the JSON alone, or name an image", path);
  if (!named) refuse("-o {}: that format is not written; use .jpg, .png, .tiff, .bmp or .npy", path);
  if (options.format && options.format != named)
    refuse("-o {} contradicts --format {}", path, facts_of(*options.format).name);
  if (options.name_template) refuse("--name has no use when -o names a file; give -o a folder");
  if (outputs > 1) refuse("-o {} is one file, and there are {} sizes; give -o a folder", path, outputs);
  if (const auto status = status_of(path); status && status->is_folder)
    refuse("-o {0} is a folder with a file's name; write -o {0}/", path);
  return *named;
}

void check_output_folder(const std::string& output) {
  if (output.empty()) refuse("-o is required, and must name a folder or a file");
  if (output == "-") refuse("-o must name a folder or a file; '-' is reserved");
  for (std::string_view path = output; !path.empty(); path = folder_of(path)) {
    while (path.size() > 1 && path.ends_with('/')) path.remove_suffix(1);
    const auto status = status_of(std::string(path));
    if (status && !status->is_folder) refuse("-o {}: {} exists and is not a folder", output, path);
    if (status) return;
  }
}

void check_format_options(const BatchOptions& options, std::optional<Format> format) {
  if (options.quality && (*options.quality < 1 || *options.quality > 100))
    refuse("--quality must be from 1 to 100");
  if (options.depth && *options.depth != 8 && *options.depth != 16) refuse("--depth must be 8 or 16");
  if (!format) return;
  const FormatFacts& facts = facts_of(*format);
  if ((options.quality || options.subsampling) && *format != Format::jpg) {
    refuse("{} is for JPEG, and the outputs are {}; drop it, or write JPEG",
           options.quality ? "--quality" : "--subsampling", facts.name);
  }
  if (options.depth == 16 && !facts.holds_16_bits)
    refuse("--depth 16: {} holds 8 bits; write png, tiff or npy", facts.name);
}

void check_nothing_is_rounded(const BatchOptions& options, Format format, const StepTraits& step) {
  const bool is_exact = step.yield == Yield::elements ? format != Format::jpg
                        : step.yield == Yield::floats ? facts_of(format).holds_floats
                                                      : format == Format::npy;
  if (options.depth)
    refuse("{} writes its values as they are, which --depth would round or scale; drop it", step.name);
  if (is_exact) return;
  refuse("{} would round the results of {}; write {}{}", facts_of(format).name, step.name,
         step.yield == Yield::elements ? "npy, png or tiff"
         : step.yield == Yield::floats ? "npy or tiff"
                                       : "npy",
         step.offers_preview ? ", and add --preview for a picture" : "");
}

std::string tagged(const std::string& path, const std::string& tag) {
  return tag.empty() ? path : std::string(path).insert(path.rfind('.'), "." + tag);
}

}  // namespace

Outputs::Outputs(const BatchOptions& options, StepTraits last_step)
    : output_(options.output),
      step_(std::move(last_step)),
      is_single_file_(names_a_file(output_) || (output_.empty() && step_.yield == Yield::record)),
      format_(is_single_file_ ? format_of_single_file(options, step_) : options.format),
      name_(options.name_template.value_or(step_.labels.size() > 1 ? "{stem}-{size}" : "{stem}")) {
  if (!is_single_file_) check_output_folder(output_);
  if (step_.yield == Yield::record &&
      (options.format || options.depth || options.quality || options.subsampling))
    refuse("a fit is written as JSON, so the options of other formats have no use");
  if (options.name_template.value_or("").find("{size}") != std::string::npos &&
      step_.labels.front().empty()) {
    refuse("--name: {{size}} stands for --size or --scale, and there is neither");
  }
  if (!format_) format_ = step_.default_format;
  if (step_.yield != Yield::pictures) check_nothing_is_rounded(options, format_.value_or(Format::npy), step_);
  check_format_options(options, format_);
}

Format Outputs::format_of(const Input& input) const {
  return format_ ? *format_ : default_format_for(extension_of(input.path));
}

std::vector<std::string> Outputs::paths_of(const Input& input) const {
  if (output_.empty()) return {};

  const std::vector<std::string> plain = is_single_file_ ? std::vector{output_} : paths_in_folder(input);
  std::vector<std::string> paths;
  for (const std::string& path : plain) {
    for (const std::string& tag : step_.tags) paths.push_back(tagged(path, tag));
  }
  const std::string stem = plain[0].substr(0, plain[0].rfind('.'));
  if (step_.has_preview) paths.push_back(stem + ".preview.png");
  if (step_.has_record)
    paths.push_back(is_single_file_ && step_.yield == Yield::record ? output_ : stem + ".json");
  return paths;
}

std::vector<std::string> Outputs::paths_in_folder(const Input& input) const {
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

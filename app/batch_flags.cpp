#include "app/batch_flags.h"

#include <map>

#include "app/option_values.h"
#include "warpline/info.h"

namespace warpline::app {
namespace {

using Text = const std::string&;

constexpr const char* kFormatNames = "jpg|jpeg|png|webp|tiff|tif|bmp|npy";

void take_formats(Text text, BatchOptions& options) {
  static const std::map<std::string, Format> kFormats = {
      {"jpg", Format::jpg},   {"jpeg", Format::jpg}, {"png", Format::png}, {"webp", Format::webp},
      {"tiff", Format::tiff}, {"tif", Format::tiff}, {"bmp", Format::bmp}, {"npy", Format::npy}};
  for (const std::string_view word : split(text, ',')) {
    const auto found = kFormats.find(lower_case(word));
    if (found == kFormats.end()) refuse("--format {}: expected one of {}", text, kFormatNames);
    if (!options.format) options.format = found->second;
    if (options.format != found->second && std::ranges::count(options.more_formats, found->second) == 0)
      options.more_formats.push_back(found->second);
  }
}

void add_input_flags(CLI::App& command, BatchOptions& options) {
  command.option_defaults()->group("Input");
  add_paths(command, "INPUT", options.inputs,
            "Files, folders to walk, tar archives, or - for standard input");
  add_value(
      command, "--files-from", "LIST", [&](Text text) { options.files_from = text; },
      "More files, one a line or NUL-separated; - is standard input");
  add_value(
      command, "--root", "DIR", [&](Text text) { options.root = text; },
      "The folder whose tree the list's files mirror (the working folder)");
  add_values(
      command, "--exclude", [&](Text text) { options.exclude.push_back(text); },
      "Leave files and folders out of a walk, by name or relative path; repeat for several")
      ->type_name("GLOB");
  add_choice<Frames>(command, "--frames", options.frames, {{"all", Frames::all}, {"first", Frames::first}},
                     "The frames of an animation, or the pages of a TIFF, to take (all)");
  add_value(
      command, "--shard", "I/N", [&](Text text) { options.shard = parse_shard(text); },
      "Take part I, from 0, of N parts of the inputs");
}

void add_array_flags(CLI::App& command, BatchOptions& options) {
  command.option_defaults()->group("Arrays");
  ArrayOptions& array = options.array;
  command.add_flag("--stack", options.stack, "One .npy with a row for each input, and an index");
  add_choice<ElementType>(command, "--dtype", array.type,
                          {{"u8", ElementType::u8}, {"f16", ElementType::f16}, {"f32", ElementType::f32}},
                          "The type of pictures in .npy; as floats, white is 1");
  add_value(
      command, "--mean", "A,B,C", [&](Text text) { array.mean = parse_reals("--mean", text); },
      "Subtract this from those floats: one value, or one for each channel");
  add_value(
      command, "--std", "A,B,C", [&](Text text) { array.deviation = parse_reals("--std", text); },
      "Then divide by this");
  add_choice<AxisOrder>(command, "--layout", array.order, {{"hwc", AxisOrder::hwc}, {"chw", AxisOrder::chw}},
                        "The order of a picture's axes in .npy (hwc)");
}

void add_output_flags(CLI::App& command, BatchOptions& options, bool needs_output) {
  command.option_defaults()->group("Output");
  command
      .add_option("-o,--output", options.output,
                  "A folder, a .tar, a file for a single input, or - for standard output")
      ->type_name("OUT")
      ->required(needs_output);
  add_value(
      command, "--name", "TEMPLATE", [&](Text text) { options.name_template = text; },
      "Output names, from {stem}, {name}, {size} and {n} ({stem})");
  add_values(
      command, "--format", [&](Text text) { take_formats(text, options); },
      "Output format, or several with commas (npy for numbers; for pictures the input's, or else PNG)")
      ->type_name(kFormatNames);
  add_value(
      command, "--quality", "1..100",
      [&](Text text) { options.quality = parse_count("--quality", text, 1, 100); },
      "JPEG and WebP quality (90)");
  add_choice<Subsampling>(
      command, "--subsampling", options.subsampling,
      {{"420", Subsampling::s420}, {"422", Subsampling::s422}, {"444", Subsampling::s444}},
      "JPEG chroma subsampling (420)");
  command.add_flag("--optimize", options.optimize, "Smaller JPEG, PNG and WebP files, written more slowly");
  command.add_flag("--progressive", options.progressive, "Progressive JPEG");
  command.add_flag("--lossless", options.lossless, "Lossless WebP");
  add_choice<Compression>(
      command, "--compression", options.compression,
      {{"none", Compression::none}, {"deflate", Compression::deflate}, {"lzw", Compression::lzw}},
      "Of TIFF (compressed if the input is a compressed TIFF)");
  add_value(
      command, "--dpi", "N|none", [&](Text text) { options.dpi = parse_dpi(text); },
      "The resolution to write (the input's, scaled with the picture)");
  add_choice<bool>(command, "--metadata", options.keep_metadata, {{"strip", false}, {"keep", true}},
                   "Drop or carry EXIF, GPS and XMP (strip)");
  add_choice<int>(command, "--depth", options.depth, {{"8", 8}, {"16", 16}},
                  "Bits per sample (the input's, where the format holds them)");
  command.add_flag("--overwrite", options.overwrite_any, "Replace files that warpline did not write, too");
  command.add_flag_callback(
      "--no-clobber", [&] { options.overwrite = false; }, "Skip an input whose output exists");
  command.add_flag("--resume", options.resume,
                   "Skip inputs that an earlier --resume run did with the same content and options");
}

void add_pixel_flags(CLI::App& command, BatchOptions& options) {
  command.option_defaults()->group(kPixelsGroup);
  add_choice<Channels>(command, "--channels", options.channels,
                       {{"keep", Channels::keep},
                        {"gray", Channels::gray},
                        {"rgb", Channels::rgb},
                        {"rgba", Channels::rgba},
                        {"index", Channels::index}},
                       "Convert on load; index reads a palette's indices as gray (keep)");
  add_choice<Colors>(command, "--color", options.colors, {{"keep", Colors::keep}, {"srgb", Colors::srgb}},
                     "Carry the colour profile, or convert to sRGB (keep)");
  add_value(
      command, "--background", "COLOR|LEVEL", [&](Text text) { options.background = parse_color(text); },
      "Under dropped alpha, and for padding (white; padding is 0 beyond 8 bits)");
  command.add_flag_callback(
      "--no-orient", [&] { options.orient = false; }, "Ignore the EXIF orientation");
}

void add_running_flags(CLI::App& command, BatchOptions& options) {
  command.option_defaults()->group("Running");
  add_value(
      command, "--device", "auto|cpu|cuda|cuda:N", [&](Text text) { options.device = parse_device(text); },
      "Where to compute; cuda never falls back (auto)");
  add_value(
      command, "--threads", "N",
      [&](Text text) { options.threads = static_cast<int>(parse_count("--threads", text, 1, 4096)); },
      "Worker threads (all that are allowed)");
  add_value(
      command, "--memory", "SIZE", [&](Text text) { options.memory = parse_memory(text); },
      "Bound on the data in flight, such as 512M (half of what is allowed)");
  add_value(
      command, "--max-pixels", "N",
      [&](Text text) { options.max_pixels = parse_count("--max-pixels", text, 1, INT64_MAX); },
      "Fail larger inputs and outputs (1073741824)");
  command.add_flag("--dry-run", options.dry_run, "Print the planned outputs, and write none");
  command.add_flag("--fail-fast", options.fail_fast, "Stop at the first input that fails");
}

void add_reporting_flags(CLI::App& command, BatchRequest& request) {
  command.option_defaults()->group("Reporting");
  const auto add_record = [&](const std::string& name, std::optional<std::string>& path,
                              const std::string& help) {
    const auto take = [name, &path](Text text) {
      if (text.empty()) refuse("{} needs a file name, or - for standard output", name);
      path = text;
    };
    add_value(command, name, "FILE", take, help);
  };
  add_record("--report", request.report, "A JSON line for each input");
  command.add_flag("--bench", request.bench, "Print the time spent in each stage");
  add_record("--bench-json", request.bench_json, "The same as JSON");
  add_record("--trace", request.trace, "A timeline for Perfetto or chrome://tracing");
  command.set_version_flag("--version", "warpline " + version());
  auto* quiet = command.add_flag_callback(
      "-q,--quiet", [&] { request.verbosity = Verbosity::quiet; }, "Show errors only");
  command
      .add_flag_callback(
          "-v,--verbose", [&] { request.verbosity = Verbosity::verbose; }, "Show every file")
      ->excludes(quiet);
}

}  // namespace

CLI::Option* add_value(CLI::App& command, const std::string& name, const std::string& value_name,
                       const std::function<void(const std::string&)>& take, const std::string& help) {
  return command.add_option_function<std::string>(name, take, help)->type_name(value_name);
}

CLI::Option* add_with(CLI::App& command, std::string& path, const std::string& meaning) {
  const auto take = [&path](Text text) {
    if (text.empty()) refuse("--with needs a file or a folder");
    path = text;
  };
  return add_value(command, "--with", "PATH", take,
                   meaning + ": one file for all inputs, or a folder paired by relative path");
}

CLI::Option* add_values(CLI::App& command, const std::string& name,
                        const std::function<void(const std::string&)>& take, const std::string& help) {
  const auto take_all = [take](const std::vector<std::string>& texts) { std::ranges::for_each(texts, take); };
  // With extra arguments allowed, the option would swallow an input that follows it.
  return command.add_option_function<std::vector<std::string>>(name, take_all, help)->allow_extra_args(false);
}

CLI::Option* add_paths(CLI::App& command, const std::string& name, std::vector<std::string>& paths,
                       const std::string& help) {
  // An ordinary list would end at "--". This one is never full, and is content with what it gets.
  constexpr int kUnbounded = CLI::detail::expected_max_vector_size;
  return command.add_option(name, paths, help)
      ->type_name("")
      ->take_all()
      ->expected(kUnbounded, kUnbounded)
      ->allow_extra_args(false);
}

void refuse_group(const CLI::App& command, const std::string& group, std::string_view why) {
  for (const CLI::Option* option : command.get_options()) {
    if (option->count() > 0 && option->get_group() == group) refuse("{} {}", option->get_name(), why);
  }
}

void add_batch_flags(CLI::App& command, BatchRequest& request, bool needs_output) {
  add_input_flags(command, request.options);
  add_output_flags(command, request.options, needs_output);
  add_pixel_flags(command, request.options);
  add_array_flags(command, request.options);
  add_running_flags(command, request.options);
  add_reporting_flags(command, request);
}

}  // namespace warpline::app

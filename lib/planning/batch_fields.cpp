#include "planning/batch_fields.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "codecs/formats.h"
#include "codecs/heif/avif_writer.h"
#include "core/text.h"
#include "ops/definition.h"
#include "planning/batch_values.h"

namespace warpline {

template <>
void declare_fields(FieldTable& table, ArrayOptions& options) {
  using enum ElementType;
  table
      .choice("dtype", options.type, {{"u8", u8}, {"f16", f16}, {"f32", f32}},
              "The type of a picture's samples in .npy; f16 and f32 bring 8-bit and 16-bit samples to the "
              "range 0 to 1")
      .only_for({Format::npy});
  table
      .add("mean", FieldType::list, "A,B,C", {&options.mean}, value_text(options.mean),
           "Subtract this from a picture's floats; give one value, or one for each channel",
           [&](const FieldText& given) { options.mean = read_channel_values(given); })
      .only_for({Format::npy});
  table
      .add("std", FieldType::list, "A,B,C", {&options.deviation}, value_text(options.deviation),
           "Divide by this after subtracting `mean`; give one value, or one for each channel",
           [&](const FieldText& given) { options.deviation = read_channel_values(given); })
      .only_for({Format::npy});
  table
      .choice("layout", options.order, {{"hwc", AxisOrder::hwc}, {"chw", AxisOrder::chw}},
              "The order of a picture's axes in .npy; chw puts the channels first")
      .default_note("hwc")
      .in_fingerprint_as({FingerprintText::of(options.order == AxisOrder::chw)})
      .only_for({Format::npy});
}

namespace {

void declare_input_fields(FieldTable& table, BatchOptions& options) {
  table.group("Input");
  table
      .add("inputs", FieldType::path, "INPUT", {}, "",
           "Files, folders to search, tar archives, or - for standard input",
           [&](const FieldText& given) { options.inputs.emplace_back(given.text); })
      .positional()
      .repeatable();
  table.path("files_from", options.files_from, "LIST",
             "Also take the files in this list, one per line or NUL-separated; - is standard input");
  table
      .path("root", options.root, "DIR",
            "Name the outputs of `files_from` by their inputs' paths below this folder")
      .default_note("the working folder");
  table
      .add("exclude", FieldType::text, "GLOB", {&options.exclude},
           fmt::format("{}", fmt::join(options.exclude, " ")),
           "Skip the files and folders whose name or relative path matches; repeat it for several",
           [&](const FieldText& given) { options.exclude.emplace_back(given.text); })
      .repeatable()
      .not_in_fingerprint();
  table.choice("frames", options.frames, {{"all", Frames::all}, {"first", Frames::first}},
               "Which frames of an animation, or pages of a TIFF, to take");
  table.add("shard", FieldType::text, "I/N", {},
            options.shard ? fmt::format("{}/{}", options.shard->index, options.shard->count) : "",
            "Split the inputs into N parts, and take only part I, counted from 0",
            [&](const FieldText& given) { options.shard = read_shard(given); });
}

void declare_format_field(FieldTable& table, BatchOptions& options) {
  const std::vector<std::string> names = {"jpg", "jpeg", "png", "webp", "avif", "tiff", "tif", "bmp", "npy"};
  const auto add_formats = [&options, names](const FieldText& given) {
    for (const std::string_view word : split(given.text, ',')) {
      const std::optional<Format> format = format_named_by(names[FieldText{given.name, word}.choice(names)]);
      if (!options.format) options.format = format;
      if (format && format != options.format && std::ranges::count(options.more_formats, format) == 0)
        options.more_formats.push_back(*format);
    }
  };
  std::string value(options.format ? facts_of(*options.format).name : "");
  for (const Format format : options.more_formats) value.append(",").append(facts_of(format).name);
  // The fingerprint of an output names its own format, and none of the others.
  table
      .add("format", FieldType::choice, "", {&options.format, &options.more_formats}, value,
           "The format of the outputs, or several separated by commas, unless `output` names a file",
           add_formats)
      .choices(names)
      .repeatable()
      .default_note("the input's, but tiff for HDR and PFM, and png for AVIF and for what is only read")
      .not_in_fingerprint();
}

void declare_output_fields(FieldTable& table, BatchOptions& options) {
  using enum Format;
  // Where these options are unset, the encoders' own defaults hold.
  const EncodeOptions encoding;
  const std::array subsamplings = {"420", "422", "444"};
  table.group(kOutputGroup);
  table.path("output", options.output, "OUT",
             "Where to write: a folder, a .tar, a file for a single input, or - for standard output");
  table
      .add("name", FieldType::text, "TEMPLATE", {&options.name_template}, options.name_template.value_or(""),
           "The pattern for the outputs' names, which may use {stem}, {name}, {size} and {n}",
           [&](const FieldText& given) { options.name_template = given.text; })
      .default_note("{stem}, or {stem}-{size} for several sizes")
      .not_in_fingerprint();
  declare_format_field(table, options);
  table.integer("quality", options.quality, "1..100", {1, 100}, "The quality of JPEG, WebP and AVIF outputs")
      .default_note(fmt::format("{}; for AVIF {}", encoding.quality, kAvifQuality))
      .only_for({jpg, webp, avif});
  table
      .choice("subsampling", options.subsampling,
              {{"420", Subsampling::s420}, {"422", Subsampling::s422}, {"444", Subsampling::s444}},
              "The chroma subsampling of JPEG and AVIF outputs")
      .default_note(subsamplings.at(static_cast<std::size_t>(encoding.subsampling)))
      .only_for({jpg, avif});
  table.flag("optimize", options.optimize, "Take more time to write smaller JPEG, PNG, WebP and AVIF files")
      .only_for({jpg, png, webp, avif});
  table.flag("progressive", options.progressive, "Write JPEG files as progressive").only_for({jpg});
  table.flag("lossless", options.lossless, "Write WebP files without loss").only_for({webp});
  table
      .choice("compression", options.compression,
              {{"none", Compression::none}, {"deflate", Compression::deflate}, {"lzw", Compression::lzw}},
              "The compression of TIFF outputs")
      .default_note("compressed if the input is a compressed TIFF")
      .only_for({tiff});
  table
      .add("dpi", FieldType::real, "N|none", {&options.dpi}, options.dpi ? value_text(*options.dpi) : "",
           "The resolution to write, in pixels per inch",
           [&](const FieldText& given) { options.dpi = read_dpi(given); })
      .default_note("the input's, scaled with the picture")
      .only_for({jpg, png, tiff, bmp});
  table.choice("metadata", options.keep_metadata, {{"strip", false}, {"keep", true}},
               "Whether to drop or keep the input's EXIF, GPS and XMP data");
  table.choice("depth", options.depth, {{"8", 8}, {"16", 16}}, "The bits per sample of the outputs")
      .default_note("the input's, where the format holds them");
  table.flag("overwrite", options.overwrite_any, "Also replace files that warpline did not write")
      .not_in_fingerprint();
  table.flag("no_clobber", options.overwrite, "Skip an input whose output exists", false)
      .not_in_fingerprint();
  table
      .flag("resume", options.resume,
            "Skip the inputs that an earlier run with `resume` finished, if nothing has changed")
      .not_in_fingerprint();
}

void declare_pixel_fields(FieldTable& table, BatchOptions& options) {
  table.group(kPixelsGroup);
  table.choice("channels", options.channels,
               {{"keep", Channels::keep},
                {"gray", Channels::gray},
                {"rgb", Channels::rgb},
                {"rgba", Channels::rgba},
                {"index", Channels::index}},
               "Convert each input to these channels; index reads a palette's indices as gray");
  table.choice("color", options.colors, {{"keep", Colors::keep}, {"srgb", Colors::srgb}},
               "Whether to keep the input's colour profile or convert its colours to sRGB");
  table
      .add("background", FieldType::color, "COLOR|LEVEL", {&options.background},
           value_text(options.background),
           "The colour that fills padding, and that replaces transparency when alpha is dropped",
           [&](const FieldText& given) { options.background = read_color(given); })
      .default_note("white, but padding is 0 unless the picture has 8 bits");
  table.flag("no_orient", options.orient, "Ignore the EXIF orientation", false);
}

void declare_running_fields(FieldTable& table, BatchOptions& options) {
  table.group("Running");
  table.add("device", FieldType::text, "auto|cpu|cuda|cuda:N", {}, value_text(options.device),
            "Where to compute; cuda fails if there is no GPU, instead of using the CPU",
            [&](const FieldText& given) { options.device = read_device(given); });
  table.integer("threads", options.threads, "N", {1, 4096}, "The number of worker threads")
      .default_note("one for each CPU that the process may use")
      .not_in_fingerprint();
  table
      .add("memory", FieldType::text, "SIZE", {&options.memory},
           options.memory > 0 ? std::to_string(options.memory) : "",
           "Limit the memory for the data being processed, as in 512M or 4G",
           [&](const FieldText& given) { options.memory = read_bytes(given); })
      .default_note("half of what the process may use")
      .not_in_fingerprint();
  table
      .integer("max_pixels", options.max_pixels, "N", {1, INT64_MAX},
               "Fail any input or output that has more pixels than this")
      .not_in_fingerprint();
  table.flag("dry_run", options.dry_run, "Print the planned outputs, and write none").not_in_fingerprint();
  table.flag("fail_fast", options.fail_fast, "Stop at the first input that fails").not_in_fingerprint();
}

}  // namespace

template <>
void declare_fields(FieldTable& table, BatchOptions& options) {
  declare_input_fields(table, options);
  declare_output_fields(table, options);
  declare_pixel_fields(table, options);
  table.group(kArraysGroup);
  table
      .flag("stack", options.stack,
            "Write one .npy with a row for each input, and an index that names the rows")
      .not_in_fingerprint();
  table.include(options.array);
  declare_running_fields(table, options);
  table.ignore({&options.inputs, &options.shard, &options.device});
  // The calling program sets these for its own records and signals.
  table.ignore({&options.trace, &options.reserved_paths, &options.stop, &options.exit_if_stuck,
                &options.describe_results});
}

}  // namespace warpline

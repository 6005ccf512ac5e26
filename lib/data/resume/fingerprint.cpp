#include "data/resume/fingerprint.h"

#include <fmt/format.h>

#include <ranges>

#include "planning/format_options.h"

namespace warpline {
namespace {

/// Raise it with every change that gives other outputs from the same inputs and options, so that `--resume`
/// does such work again. Release 0.1 had none.
constexpr int kResultsVersion = 2;

/// Each options structure is taken apart by name, so that a new member does not compile until it is placed
/// here.
class Writer {
 public:
  explicit Writer(std::size_t label) : label_(label) {}

  const std::string& text() const { return text_; }

  template <typename... Values>
  void group(std::string_view name, const Values&... values) {
    text_.append(name).append("(");
    (add(values), ...);
    text_ += ")";
  }

  template <typename T>
  void add(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      text_ += fmt::format("{},", static_cast<int>(value));
    } else if constexpr (std::ranges::range<T>) {
      text_ += "[";
      for (const auto& item : value) add(item);
      text_ += "]";
    } else {
      text_ += fmt::format("{},", value);
    }
  }

  template <typename T>
  void add(const std::optional<T>& value) {
    value ? add(*value) : group("none");
  }

  void add(Color color) {
    group("color", color.red, color.green, color.blue, color.alpha, color.level, color.is_default);
  }
  void add(Point point) { group("point", point.x, point.y); }
  void add(const ResizeTarget& target) { group("target", target.width, target.height, target.scale); }

  void add(const ResizeOptions& options) {
    const auto& [targets, fit, filter, enlarge, antialias, linear, draft, background] = options;
    // The largest of them decides at what size a draft is decoded.
    const std::size_t label = targets.size() > 1 ? label_ : 0;
    group("resize", targets[label], std::span(targets).first(draft ? targets.size() : 0), fit, filter,
          enlarge, antialias, linear, background);
  }

  void add(const DctOptions& options) {
    const auto& [inverse, type, norm, bases, axes, precision, block, keep_width, keep_height, preview,
                 given] = options;
    group("dct", inverse, type, norm, bases, axes, precision, block, keep_width, keep_height, given.type,
          given.norm, given.bases);
  }

  void add(const PolarOptions& options) {
    const auto& [mode, inverse, angles, unit, planar, only, preview, with, background] = options;
    const auto& [in_degrees, is_signed] = angles;
    group("polar", mode, inverse, in_degrees, is_signed, unit, planar, only, with.empty(), background);
  }

  void add(const WarpOptions& options) {
    const auto& [filter, antialias, border, background] = options;
    group("warp", filter, antialias, border, background);
  }

  void add(const UnwrapOptions& options) {
    const auto& [inverse, center, radius, width, height, log, warp] = options;
    group("unwrap", inverse, center, radius, width, height, log, warp);
  }

  void add(const SliceOptions& options) {
    const auto& [axis, start, length] = options;
    group("slice", axis, start, length);
  }

  void add(const TransposeOptions& options) {
    const auto& [axes] = options;
    group("transpose", axes);
  }

  void add(const ArgmaxOptions& options) {
    const auto& [axis, values] = options;
    group("argmax", axis, values);
  }

  void add(const MultiplyOptions& options) {
    [[maybe_unused]] const auto& [with] = options;
    group("multiply");
  }

  void add(const PickOptions& options) {
    const auto& [with, axis] = options;
    group("pick", axis);
  }

  void add(const BoxesOptions& options) {
    const auto& [with, net_width, net_height, image_width, image_height, shift] = options;
    group("boxes", net_width, net_height, image_width, image_height, shift);
  }

  void add(const FitOptions& options) {
    const auto& [method, threshold, iterations, confidence, seed, precision, mask, columns] = options;
    group("fit", method, threshold, iterations, confidence, seed, precision, mask, columns);
  }

  void add(const PerspectiveOptions& options) {
    const auto& [matrix, matrix_file, inverse, corners, aspect, width, height, holds_all, warp] = options;
    group("perspective", matrix, inverse, corners, aspect, width, height, holds_all, warp);
  }

  void add(const AlignOptions& options) {
    const auto& [reference, fit, width, height, warp, warps, preview] = options;
    group("align", fit, width, height, warp, warps);
  }

  void add(const StepOptions& step) {
    std::visit([this](const auto& options) { add(options); }, step);
  }

 private:
  std::size_t label_;
  std::string text_;
};

}  // namespace

std::string fingerprint(const BatchOptions& options, std::span<const StepOptions> steps, Format format,
                        std::size_t label, bool input_chooses) {
  Writer writer(label);
  writer.group("results", kResultsVersion);
  writer.group("load", options.channels, options.background, options.orient, options.colors,
               options.keep_metadata);
  if (options.frames == Frames::first) writer.group("first frame");
  writer.add(steps);
  const Storage input{input_chooses, input_chooses, input_chooses};
  const auto [quality, subsampling, profile, exif, xmp, optimize, progressive, lossless, compression,
              prefers_group_4, is_zero_black, band_kinds, hdr, annotations, milliseconds] =
      encode_options(options, format, input);
  writer.group("store", format, depth_asked(options, format), quality, subsampling, optimize, progressive,
               lossless, compression, prefers_group_4, input_chooses);
  if (format != Format::webp && format != Format::npy) writer.group("dpi", options.dpi);
  const auto& [type, mean, deviation, order] = options.array;
  if (format == Format::npy)
    writer.group("array", float_type(options.array), mean, deviation, order == AxisOrder::chw);
  return writer.text();
}

}  // namespace warpline

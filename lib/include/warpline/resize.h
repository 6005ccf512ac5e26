#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "warpline/array.h"

#pragma GCC visibility push(default)
namespace warpline {

enum class Fit { inside, outside, fill, cover, contain };
enum class Filter { lanczos, bicubic, bilinear, hamming, box, nearest };

/// One output size: a box, of which one side may be 0 (derived from the other), or a factor, or one of
/// the rules that models were trained with.
struct ResizeTarget {
  std::int64_t width = 0;
  std::int64_t height = 0;
  double scale = 0;
  /// What `{size}` stands for in output names.
  std::string label;
  /// The shorter side gets this length, and the longer is truncated, as in torchvision's `Resize`.
  std::int64_t short_side = 0;
  /// Qwen2-VL's rule: the sides become multiples of a number, and the area stays within bounds. Any of the
  /// three may be 0.
  std::int64_t multiple_of = 0;
  std::int64_t min_area = 0;
  std::int64_t max_area = 0;

  /// Reads `WxH`, `Wx` or `xH`. Throws UsageError.
  static ResizeTarget parse_size(std::string_view text);
  /// Reads a positive factor. Throws UsageError.
  static ResizeTarget parse_scale(std::string_view text);
};

struct ResizeOptions {
  std::vector<ResizeTarget> targets;
  Fit fit = Fit::inside;
  Filter filter = Filter::lanczos;
  bool enlarge = true;
  bool antialias = true;
  /// Filters integer sRGB data in linear light.
  bool linear = false;
  /// Lets a batch decode JPEG files at a reduced size; the result is then not Pillow's.
  bool draft = false;
  /// Pads `Fit::contain`.
  Color background = kDefaultBackground;
};

/// Resizes a picture, or a batch of them, on the calling thread: one result per target.
/// Throws UsageError for the options and InputError for the data.
std::vector<Array> resize(const ArrayView& input, const ResizeOptions& options);

}  // namespace warpline
#pragma GCC visibility pop

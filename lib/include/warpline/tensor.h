#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "warpline/array.h"
#include "warpline/warp.h"

// Operations on arrays of up to 8 axes, with NumPy's results; see docs/tensor.md. Negative axes and indices
// count from the end. In a batch, `with` is the file or folder of the second array.

#pragma GCC visibility push(default)
namespace warpline {

struct SliceOptions {
  int axis = 0;
  std::int64_t start = 0;
  std::int64_t length = 0;
};

struct TransposeOptions {
  std::vector<int> axes;
};

struct ArgmaxOptions {
  int axis = 0;
  /// The maxima are a second result.
  bool values = false;
};

struct MultiplyOptions {
  std::string with;
};

struct PickOptions {
  std::string with;
  int axis = 0;
};

struct BoxesOptions {
  std::string with;
  std::int64_t net_width = 0;
  std::int64_t net_height = 0;
  std::int64_t image_width = 0;
  std::int64_t image_height = 0;
  Point shift;
};

struct SoftmaxOptions {
  int axis = 0;
};

struct SigmoidOptions {};

struct TopkOptions {
  std::int64_t k = 1;
  int axis = 0;
  /// The values are a second result.
  bool values = false;
};

struct NmsOptions {
  std::string with;
  /// A box is dropped if its intersection over union with a better one of its class is above this.
  double iou = 0.5;
  /// Boxes with a lower score are dropped first.
  std::optional<double> min_score;
};

// These work on the calling thread, and throw UsageError for the options and InputError for the data.

Array slice(const ArrayView& input, const SliceOptions& options);
Array transpose(const ArrayView& input, const TransposeOptions& options);
std::vector<Array> argmax(const ArrayView& input, const ArgmaxOptions& options);
Array multiply(const ArrayView& input, const ArrayView& factors);
Array pick(const ArrayView& input, const ArrayView& indices, int axis = 0);
Array boxes(const ArrayView& deltas, const ArrayView& anchors, const BoxesOptions& options);
Array softmax(const ArrayView& input, int axis);
Array sigmoid(const ArrayView& input);
std::vector<Array> topk(const ArrayView& input, const TopkOptions& options);
Array nms(const ArrayView& boxes, const ArrayView& scores, const NmsOptions& options);

}  // namespace warpline
#pragma GCC visibility pop

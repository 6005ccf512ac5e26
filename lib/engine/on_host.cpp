// The library's operations on the caller's host memory.

#include "core/error.h"
#include "engine/in_memory.h"
#include "ops/align/align_step.h"
#include "ops/polar/host_field.h"
#include "runtime/cuda.h"

namespace warpline {
namespace {

Buffer borrowed(const ArrayView& array) {
  return Buffer::borrow(array.data, array.layout.bytes());
}

struct Computed {
  std::vector<Payload> results;
  Observations observations;
};

Computed compute(const ArrayView& input, const StepOptions& options, const std::optional<ArrayView>& second) {
  const MemoryOperation operation(options, second.has_value());
  MemoryOperation::Planned planned =
      operation.plan(input.layout, second ? std::optional(operand_on_host(*second)) : std::nullopt);
  planned.program.read_operands(heap());
  return {planned.program.run({input.layout, borrowed(input)}, heap()), std::move(planned.observations)};
}

std::vector<Array> run_on_host(const ArrayView& input, const StepOptions& options,
                               const std::optional<ArrayView>& second = std::nullopt) {
  std::vector<Array> arrays;
  for (const Payload& result : compute(input, options, second).results)
    arrays.push_back({result.layout, {result.data.data(), result.data.data() + result.layout.bytes()}});
  return arrays;
}

/// Checks a conversion, and returns false if there is nothing to do.
bool check(const FieldConversion& conversion) {
  if (conversion.type != ElementType::f32 && conversion.type != ElementType::f64)
    refuse("a field is f32 or f64");
  if (conversion.width < 0 || conversion.height < 0 || conversion.from.step < 1 || conversion.to.step < 1)
    refuse("a field's size must not be negative, and its step must be positive");
  if (conversion.width == 0 || conversion.height == 0) return false;
  if (conversion.from.second == nullptr || (conversion.from.first == nullptr && !conversion.inverse))
    refuse("a part of the input field is null");
  if (conversion.height > 1 && conversion.to.pitch == 0)
    refuse("an output field of several rows needs a pitch");
  return true;
}

}  // namespace

std::vector<Array> resize(const ArrayView& input, const ResizeOptions& options) {
  return run_on_host(input, options);
}

Array dct(const ArrayView& input, const DctOptions& options) {
  return std::move(run_on_host(input, options).front());
}

std::vector<Array> polar(const ArrayView& input, const PolarOptions& options,
                         const std::optional<ArrayView>& second) {
  return run_on_host(input, options, second);
}

Array unwrap(const ArrayView& input, const UnwrapOptions& options) {
  return std::move(run_on_host(input, options).front());
}

Array warp_perspective(const ArrayView& input, const PerspectiveOptions& options) {
  return std::move(run_on_host(input, options).front());
}

HomographyFit find_homography(const ArrayView& picture, const ArrayView& reference,
                              const FitOptions& options) {
  const Computed found = compute(picture, AlignOptions{.fit = options, .warps = false}, reference);
  return read_alignment(found.observations.values(found.results));
}

void convert_field(const FieldConversion& conversion) {
  if (check(conversion)) convert_field_on_host(conversion);
}

void convert_field_on_gpu(const FieldConversion& conversion, void* stream) {
  if (check(conversion)) queue_field_conversion(conversion, stream);
}

Array slice(const ArrayView& input, const SliceOptions& options) {
  return std::move(run_on_host(input, options).front());
}

Array transpose(const ArrayView& input, const TransposeOptions& options) {
  return std::move(run_on_host(input, options).front());
}

std::vector<Array> argmax(const ArrayView& input, const ArgmaxOptions& options) {
  return run_on_host(input, options);
}

Array multiply(const ArrayView& input, const ArrayView& factors) {
  return std::move(run_on_host(input, MultiplyOptions{}, factors).front());
}

Array pick(const ArrayView& input, const ArrayView& indices, int axis) {
  return std::move(run_on_host(input, PickOptions{.axis = axis}, indices).front());
}

Array boxes(const ArrayView& deltas, const ArrayView& anchors, const BoxesOptions& options) {
  return std::move(run_on_host(deltas, options, anchors).front());
}

Array softmax(const ArrayView& input, int axis) {
  return std::move(run_on_host(input, SoftmaxOptions{axis}).front());
}

Array sigmoid(const ArrayView& input) {
  return std::move(run_on_host(input, SigmoidOptions()).front());
}

std::vector<Array> topk(const ArrayView& input, const TopkOptions& options) {
  return run_on_host(input, options);
}

Array nms(const ArrayView& boxes, const ArrayView& scores, const NmsOptions& options) {
  return std::move(run_on_host(boxes, options, scores).front());
}

Array crop(const ArrayView& input, const CropOptions& options) {
  return std::move(run_on_host(input, options).front());
}

Array rotate(const ArrayView& input, const RotateOptions& options) {
  return std::move(run_on_host(input, options).front());
}

}  // namespace warpline

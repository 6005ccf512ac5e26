#include "runtime/strided_copy.h"

#include <bit>

#include "core/error.h"

namespace warpline {

math::StridedCopy plan_strided_copy(const Layout& layout, const StridedPlace& source,
                                    const StridedPlace& destination) {
  constexpr std::uint64_t kWidestWord = 16;
  // The innermost axis is that of an element's bytes.
  auto dense = static_cast<std::int64_t>(size_of(layout.type));
  math::StridedCopy copy{static_cast<const std::uint8_t*>(source.data),
                         static_cast<std::uint8_t*>(destination.data),
                         1,
                         1,
                         {{dense, 1, 1}},
                         0};
  if (layout.bytes() == 0) return copy;
  std::uint64_t offsets = kWidestWord | reinterpret_cast<std::uintptr_t>(source.data) |
                          reinterpret_cast<std::uintptr_t>(destination.data);
  for (std::size_t axis = layout.shape.size(); axis-- > 0; dense *= layout.shape[axis]) {
    const math::StridedCopy::Axis next{layout.shape[axis],
                                       source.strides.empty() ? dense : source.strides[axis],
                                       destination.strides.empty() ? dense : destination.strides[axis]};
    math::StridedCopy::Axis& inner = copy.axes[copy.axis_count - 1];
    if (next.length == 1) continue;
    if (next.source_stride == inner.length * inner.source_stride &&
        next.destination_stride == inner.length * inner.destination_stride) {
      inner.length *= next.length;
      continue;
    }
    if (copy.axis_count == math::StridedCopy::kMostAxes)
      fail(ErrorCode::unsupported, "the array has too many strided axes; make it contiguous first");
    copy.axes[copy.axis_count++] = next;
    offsets |=
        static_cast<std::uint64_t>(next.source_stride) | static_cast<std::uint64_t>(next.destination_stride);
  }
  const int word = 1 << std::countr_zero(offsets | static_cast<std::uint64_t>(copy.axes[0].length));
  copy.word_bytes = word;
  copy.axes[0] = {copy.axes[0].length / word, word, word};
  copy.words = static_cast<std::int64_t>(layout.bytes()) / word;
  return copy;
}

}  // namespace warpline

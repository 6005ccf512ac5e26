#include "runtime/strided_copy.h"

#include <numeric>

#include "tests/support/catch.h"
#include "tests/support/pictures.h"

namespace warpline::test {
namespace {

template <int kBytes>
struct alignas(kBytes) AlignedWord {
  std::uint8_t bytes[kBytes];
};

/// Gives the axes any order, direction and gaps, and the start any offset.
StridedPlace any_place(Random& random, const Layout& layout, Bytes& memory) {
  std::vector<std::size_t> order(layout.shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  if (between(random, 0, 2) == 0) std::ranges::shuffle(order, random);
  StridedPlace place{nullptr, Shape(order.size())};
  std::int64_t start = one_of(random, {0, 0, 1, 4});
  auto span = static_cast<std::int64_t>(size_of(layout.type));
  for (const std::size_t axis : order) {
    span *= one_of(random, {1, 1, 1, 2});
    const bool is_reversed = between(random, 0, 4) == 0;
    place.strides[axis] = is_reversed ? -span : span;
    if (is_reversed) start += span * (layout.shape[axis] - 1);
    span *= layout.shape[axis];
  }
  memory.resize(span + 4);
  place.data = memory.data() + start;
  return place;
}

std::uint8_t* element_at(const StridedPlace& place, const Shape& shape, std::int64_t index) {
  auto* element = static_cast<std::uint8_t*>(place.data);
  for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
    element += index % shape[axis] * place.strides[axis];
  return element;
}

}  // namespace

TEST_CASE("the GPU's strided copy moves each element to its place, in aligned words") {
  using enum ElementType;
  int widest = 0;
  for (unsigned seed = 0; seed < 1000; ++seed) {
    Random random(seed);
    Layout layout{one_of(random, {u8, u16, f32, f64, c128}), Shape(between(random, 0, 4))};
    for (std::int64_t& length : layout.shape) length = between(random, 1, 4);
    Bytes source;
    Bytes destination;
    const StridedPlace from = any_place(random, layout, source);
    const StridedPlace to = any_place(random, layout, destination);
    std::ranges::generate(source, [&] { return random(); });
    for (std::int64_t i = 0; i < product(layout.shape); ++i)
      std::copy_n(element_at(from, layout.shape, i), size_of(layout.type), element_at(to, layout.shape, i));
    const Bytes expected = destination;
    std::ranges::fill(destination, 0);

    const math::StridedCopy copy = plan_strided_copy(layout, from, to);
    for (std::int64_t i = 0; i < copy.words; ++i) {
      if (copy.word_bytes == 1) copy.copy_word<AlignedWord<1>>(i);
      if (copy.word_bytes == 2) copy.copy_word<AlignedWord<2>>(i);
      if (copy.word_bytes == 4) copy.copy_word<AlignedWord<4>>(i);
      if (copy.word_bytes == 8) copy.copy_word<AlignedWord<8>>(i);
      if (copy.word_bytes == 16) copy.copy_word<AlignedWord<16>>(i);
    }
    INFO("seed " << seed);
    REQUIRE(destination == expected);
    widest += copy.word_bytes == 16 ? 1 : 0;
  }
  CHECK(widest > 50);
}

}  // namespace warpline::test

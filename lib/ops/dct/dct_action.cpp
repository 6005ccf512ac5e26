#include "ops/dct/dct_action.h"

#include <algorithm>

#include "core/layout.h"
#include "core/thread_pool.h"

#include "kernels/convert/rounding_stats.h"
#include "ops/dct/host_lines.h"

namespace warpline {
namespace {

template <typename Real>
void round_to_bytes(const Buffer& levels, std::span<Payload> outputs) {
  const Real* __restrict__ from = levels.as<Real>();
  std::uint8_t* __restrict__ to = outputs[0].data.data();
  const std::size_t count = levels.size() / sizeof(Real);
  math::RoundingStats all;
  for (std::size_t first = 0; first < count; first += math::kMostPerShortStats) {
    math::RoundingStatsOf<std::uint32_t> stats;
    for (std::size_t i = first, end = std::min<std::size_t>(first + math::kMostPerShortStats, count); i < end;
         ++i)
      to[i] = static_cast<std::uint8_t>(stats.add(from[i], Real{255}));
    all.merge(stats);
  }
  *outputs[1].data.as<math::RoundingStats>() = all;
}

}  // namespace

std::size_t DctAction::scratch_bytes(int threads) const {
  std::size_t tables = 0;
  std::size_t bundle = 0;
  for (const Pass& pass : passes_) {
    const Part& longest = pass.parts.front();
    const std::size_t lines = longest.lines.length > HostLines::kLongestBundled ? 2 : HostLines::kMostLines;
    tables += longest.transform->bytes();
    bundle = std::max(bundle, 4 * lines * longest.transform->recipe().fft_length() * size_of(floats_.type));
  }
  return tables + bundle * useful_threads(product(floats_.shape), threads) + (rounds_ ? floats_.bytes() : 0);
}

void DctAction::run(const HostCall& call) const {
  const Buffer floats = rounds_ ? call.scratch.allocate(floats_.bytes()) : call.outputs[0].data;
  run_on(call.input.data.data(), call.input.layout.type == ElementType::u8, floats.data(), call.scratch,
         call.threads);
  if (rounds_)
    (floats_.type == ElementType::f64 ? round_to_bytes<double> : round_to_bytes<float>)(floats, call.outputs);
}

void DctAction::run_on(const void* source, bool reads_bytes, void* floats, Allocator& scratch,
                       int threads) const {
  const int shares = useful_threads(product(floats_.shape), threads);
  for (const Pass& pass : passes_) {
    const bool is_first = &pass == &passes_.front();
    run_in_parallel(shares, [&](int share) {
      for (const Part& part : pass.parts) {
        transform_on_host({part, is_first ? source : floats, is_first && reads_bytes, floats,
                           floats_.type == ElementType::f64, share, shares, scratch});
      }
    });
  }
}

}  // namespace warpline

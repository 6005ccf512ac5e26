#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "core/buffer.h"
#include "ops/resize/weights.h"

namespace warpline {

/// The two passes of a resampling on the CPU, for one thread.
class RowFilters {
 public:
  /// No implementation filters more rows at once.
  static constexpr int kMostRows = 16;
  /// Rows between the passes may be read and written this far past their end.
  static constexpr std::size_t kRowSlack = 64;

  virtual ~RowFilters() = default;

  /// How many rows `across` is best given at once.
  virtual int rows_at_once() const = 0;
  /// Filters each of `sources`, whole rows of the input, into the matching one of `targets`.
  virtual void across(std::span<const std::uint8_t* const> sources, std::uint8_t* const* targets) = 0;
  /// Makes output row `y` from the filtered rows of its window.
  virtual void down(int y, std::span<const std::uint8_t* const> window, std::uint8_t* target) = 0;
};

/// The filters for pictures of layout `input`, in the best instruction set of this CPU.
/// The weights must outlive them.
std::unique_ptr<RowFilters> make_row_filters(const Layout& input, const AxisWeights& across,
                                             const AxisWeights& down, Allocator& scratch);

/// The name of that instruction set.
std::string simd_name();

}  // namespace warpline

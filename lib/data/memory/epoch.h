#pragma once

#include <optional>
#include <vector>

#include "core/draws.h"

namespace warpline {

struct EpochOptions {
  std::uint64_t seed = 0;
  std::uint64_t epoch = 0;
  bool shuffle = false;
  std::size_t rank = 0;
  std::size_t world_size = 1;
  std::size_t batch_size = 1;
  bool drop_last = false;
};

/// Which item of a dataset each place in one rank's pass has. The ranks take the items of one order in turn.
/// With `shuffle` all have the same number of full batches, so that order is cut short or starts again.
class Epoch {
 public:
  /// If this many fail in a row, the fault lies with the pipeline or the disk.
  static constexpr std::size_t kMostSubstitutes = 256;

  Epoch(std::size_t items, const EpochOptions& options);

  static std::size_t places_for(std::size_t items, const EpochOptions& options);
  std::size_t places() const { return places_; }
  const EpochOptions& options() const { return options_; }

  /// Try 0 gives the place's own item. With `shuffle`, later tries give others that may stand in for it,
  /// until all have been given or `kMostSubstitutes` have.
  std::optional<std::size_t> item_at(std::size_t place, std::size_t tries) const;
  Draws draws_of(std::size_t item) const { return draws_.branch(kSamples).branch(item); }

 private:
  enum Purpose { kOrder, kSamples, kSubstitutes };

  EpochOptions options_;
  Draws draws_;
  std::size_t places_;
  /// It is empty unless the items are shuffled.
  std::vector<std::size_t> order_;
};

}  // namespace warpline

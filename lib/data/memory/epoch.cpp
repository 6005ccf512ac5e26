#include "data/memory/epoch.h"

#include <algorithm>
#include <numeric>

#include "core/buffer.h"

namespace warpline {

Epoch::Epoch(std::size_t items, const EpochOptions& options)
    : options_(options),
      draws_(Draws(options.seed).branch(options.epoch)),
      places_(places_for(items, options)),
      order_(options.shuffle ? items : 0) {
  // The standard library's shuffle may differ between builds, and so between ranks.
  std::iota(order_.begin(), order_.end(), 0);
  Draws draws = draws_.branch(kOrder);
  for (std::size_t left = order_.size(); left > 1; --left)
    std::swap(order_[left - 1], order_[draws.below(left)]);
}

std::size_t Epoch::places_for(std::size_t items, const EpochOptions& options) {
  if (!options.shuffle) return (items + options.world_size - 1 - options.rank) / options.world_size;
  const std::size_t step = options.world_size * options.batch_size;
  return options.batch_size * (options.drop_last ? items / step : divide_up(items, step));
}

std::optional<std::size_t> Epoch::item_at(std::size_t place, std::size_t tries) const {
  const std::size_t position = place * options_.world_size + options_.rank;
  if (tries > std::min(order_.size(), kMostSubstitutes)) return std::nullopt;
  if (!options_.shuffle) return position;
  const std::size_t start =
      tries == 0 ? position : draws_.branch(kSubstitutes).branch(position).below(order_.size());
  return order_[(start + tries) % order_.size()];
}

}  // namespace warpline

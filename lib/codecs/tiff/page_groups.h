#pragma once

#include <cstdint>
#include <vector>

#include "codecs/codec.h"

namespace warpline {

/// Which pages of a microscope's stack belong together. ImageJ, OME and tifffile store each channel of each
/// slice as a page.
struct PageGroups {
  /// How many channels the pages are of. Those that share a page, as red, green and blue do, count as one.
  std::int64_t channels = 1;
  /// For each page, the first page of its moment: the channels of one slice, and in a time series all the
  /// slices of one time point. It may end early, and each further page is then a moment of its own.
  std::vector<std::int64_t> leaders;

  std::int64_t leader_of(std::int64_t page) const {
    return page < std::ssize(leaders) ? leaders[page] : page;
  }
};

/// Reads the groups from the sequence's descriptions, and passes over what it cannot understand.
PageGroups page_groups(const Sequence& sequence);

}  // namespace warpline

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "codecs/codec.h"

namespace warpline {

struct PageAxis {
  /// This is a letter such as T, Z or C.
  char name;
  std::int64_t length;
};

/// Which pages of a microscope's stack belong together. ImageJ, OME and tifffile store each channel of each
/// slice as a page.
struct PageGroups {
  /// How many channels the pages are of. Those that share a page, as red, green and blue do, count as one.
  std::int64_t channels = 1;
  /// For each page, the first page of its moment: the channels of one slice, and in a time series all the
  /// slices of one time point. It may end early, and each further page is then a moment of its own.
  std::vector<std::int64_t> leaders;
  /// If the pages are one whole stack in its order, these are its axes longer than 1, from the slowest on.
  std::vector<PageAxis> axes;

  std::int64_t leader_of(std::int64_t page) const {
    return page < std::ssize(leaders) ? leaders[page] : page;
  }
};

/// Reads the groups from the sequence's descriptions, and passes over what it cannot understand.
PageGroups page_groups(const Sequence& sequence);

/// Names the axes of a stack of such pages in tifffile's way. An axis without a capital letter becomes Q, for
/// unknown.
std::string tifffile_description(std::span<const PageAxis> axes, const Layout& page);

}  // namespace warpline

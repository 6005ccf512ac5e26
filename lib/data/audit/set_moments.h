#pragma once

#include <map>
#include <vector>

#include "warpline/audit.h"

namespace warpline {

/// Gathers the mean and the deviation of all the pixels of many pictures.
class SetMoments {
 public:
  void add(const PictureAudit& picture);
  /// Sets the `mean` and the `deviation`.
  void fill(SetAudit& set) const;

 private:
  /// Chan's formula joins two of these without the cancellation that sums of squares suffer.
  struct Channel {
    double pixels = 0;
    double mean = 0;
    double variance = 0;

    void join(const Channel& other);
  };

  /// The key is the number of channels.
  std::map<std::size_t, std::vector<Channel>> groups_;
};

}  // namespace warpline

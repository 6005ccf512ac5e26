#include "data/audit/set_moments.h"

#include <cmath>

namespace warpline {

void SetMoments::Channel::join(const Channel& other) {
  if (other.pixels == 0 || std::isnan(other.mean)) return;
  pixels += other.pixels;
  const double share = other.pixels / pixels;
  const double step = other.mean - mean;
  mean += share * step;
  variance = (1 - share) * (variance + share * step * step) + share * other.variance;
}

void SetMoments::add(const PictureAudit& picture) {
  std::vector<Channel>& group = groups_.try_emplace(picture.mean.size(), picture.mean.size()).first->second;
  for (std::size_t c = 0; c < group.size(); ++c)
    group[c].join({static_cast<double>(picture.width * picture.height), picture.mean[c],
                   picture.deviation[c] * picture.deviation[c]});
}

void SetMoments::fill(SetAudit& set) const {
  if (groups_.empty()) return;
  std::vector<Channel> all(groups_.size() == 1 ? groups_.begin()->first : 3);
  for (const auto& [channels, group] : groups_) {
    const bool is_gray_among_rgb = groups_.size() > 1 && channels < 3;
    for (std::size_t c = 0; c < all.size(); ++c) all[c].join(group[is_gray_among_rgb ? 0 : c]);
  }
  for (const Channel& channel : all) {
    set.mean.push_back(channel.pixels > 0 ? channel.mean : NAN);
    set.deviation.push_back(channel.pixels > 0 ? std::sqrt(channel.variance) : NAN);
  }
}

}  // namespace warpline

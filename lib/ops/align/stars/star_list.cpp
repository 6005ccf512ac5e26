#include "ops/align/stars/star_list.h"

#include <algorithm>
#include <cmath>

namespace warpline {
namespace {

using math::StarCell;

float lower_quartile(const std::vector<StarCell>& cells, float StarCell::*member) {
  std::vector<float> values(cells.size());
  std::ranges::transform(cells, values.begin(), [&](const StarCell& cell) { return cell.*member; });
  std::ranges::nth_element(values, values.begin() + std::ssize(values) / 4);
  return values[values.size() / 4];
}

}  // namespace

StarList find_stars(Workbench& bench, Pyramid& picture) {
  // In a quarter of the squares of pure noise, the range is under this many deviations.
  constexpr float kQuietRange = 3.1F;
  // Noise reaches this contrast, in deviations, about once in a megapixel.
  constexpr float kLeastContrast = 5;
  // A star spreads into the squares around its own, so even a pure star field has a share well under 1.
  constexpr double kLeastShareOfDetail = 0.15;
  StarList list{};
  const int level = picture.finest();
  if (level > picture.coarsest()) return list;
  math::StarCellJob job{picture.level(bench, level), nullptr};
  const std::shared_ptr<void> cell_memory = bench.allocate(job.count() * sizeof(StarCell));
  job.cells = static_cast<StarCell*>(cell_memory.get());
  bench.run(job);
  std::vector<StarCell> cells = bench.read(job.cells, job.count());

  // Where the sky has been clipped to black, the steps of its levels are the noise.
  const float noise = std::max(lower_quartile(cells, &StarCell::range) / kQuietRange,
                               1e-4F * std::ranges::max(cells, {}, &StarCell::contrast).contrast);
  double of_stars = 0;
  double of_all = 0;
  for (const StarCell& cell : cells) {
    of_stars += cell.contrast > kLeastContrast * noise ? cell.contrast : 0;
    of_all += cell.range > 2 * kQuietRange * noise ? cell.range : 0;
  }
  std::erase_if(cells, [&](const StarCell& cell) { return !(cell.contrast > kLeastContrast * noise); });
  std::ranges::stable_sort(cells, std::greater(), &StarCell::contrast);
  std::vector<math::Star> stars(std::min<std::size_t>(cells.size(), StarList::kMost));
  if (stars.empty()) return list;
  for (std::size_t i = 0; i < stars.size(); ++i) {
    stars[i] = {static_cast<float>(math::from_level(cells[i].x, level)),
                static_cast<float>(math::from_level(cells[i].y, level)), cells[i].contrast, 0};
  }
  const std::shared_ptr<void> star_memory = bench.allocate(stars.size() * sizeof(math::Star));
  auto* on_device = static_cast<math::Star*>(star_memory.get());
  bench.store(on_device, bytes_of<math::Star>(stars));
  bench.run(math::StarCentreJob{picture.picture(), level, on_device, static_cast<int>(stars.size())});

  // The level's means and its blur have divided the noise of a pixel by this much.
  const double pixel_noise = noise * 2 * std::sqrt(math::kPi) * (1 << level);
  for (math::Star star : bench.read(on_device, stars.size())) {
    // Two peaks on one broad star end at the same centre.
    const auto is_same = [&](const math::Star& other) {
      return std::abs(other.x - star.x) < 1 && std::abs(other.y - star.y) < 1;
    };
    star.variance = static_cast<float>(star.variance * pixel_noise * pixel_noise);
    if (star.brightness > 0 && star.variance < 1 && std::ranges::none_of(list.all(), is_same))
      list.stars.at(list.count++) = star;
  }
  list.is_star_field = list.count >= StarList::kLeast && of_stars >= kLeastShareOfDetail * of_all;
  return list;
}

}  // namespace warpline

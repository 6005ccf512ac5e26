#include "ops/align/pyramid.h"

namespace warpline {

math::Plane plane_of(const void* values, Size size) {
  return {static_cast<float*>(const_cast<void*>(values)), static_cast<int>(size.width),
          static_cast<int>(size.height)};
}

Pyramid::Pyramid(const math::Plane& picture, float* levels) : picture_(picture) {
  for (int number = finest(); number <= coarsest(); levels += pixels_in(number++))
    levels_.at(number) = levels;
}

std::size_t Pyramid::floats_for(Size size) {
  const Pyramid empty(plane_of(nullptr, size));
  std::size_t count = 0;
  for (int number = empty.finest(); number <= empty.coarsest(); ++number) count += empty.pixels_in(number);
  return count;
}

void Pyramid::make_all(Workbench& bench) const {
  Pyramid maker(picture_);
  for (int number = finest(); number <= coarsest(); ++number)
    bench.run(std::vector{maker.job_for(bench, number, levels_.at(number))});
}

int Pyramid::finest() const {
  constexpr std::size_t kMostPixels = 2'200'000;
  int number = 0;
  while (pixels_in(number) > kMostPixels) ++number;
  return number;
}

int Pyramid::coarsest() const {
  int number = -1;
  while (std::min(picture_.width, picture_.height) >> (number + 1) >= kLeastSide) ++number;
  return number;
}

float* Pyramid::allocate(Workbench& bench, int number) {
  return static_cast<float*>(memory_.emplace_back(bench.allocate(pixels_in(number) * sizeof(float))).get());
}

math::LevelJob Pyramid::job_for(Workbench& bench, int number, float* level) {
  int source = number - 1;
  while (source >= 0 && means_.at(source) == nullptr) --source;
  means_.at(number) = allocate(bench, number);
  return {source < 0 ? picture_ : plane_at(source, means_.at(source)), source < 0,
          1 << (number - std::max(source, 0)), plane_at(number, means_.at(number)), level};
}

math::Plane Pyramid::level(Workbench& bench, int number, std::vector<math::LevelJob>& jobs) {
  float*& values = levels_.at(number);
  if (values == nullptr) {
    values = allocate(bench, number);
    jobs.push_back(job_for(bench, number, values));
  }
  return plane_at(number, values);
}

math::Plane Pyramid::level(Workbench& bench, int number) {
  std::vector<math::LevelJob> jobs;
  const math::Plane plane = level(bench, number, jobs);
  if (!jobs.empty()) bench.run(jobs);
  return plane;
}

math::Matrix3<double> level_to_picture(int level) {
  const double spacing = 1 << level;
  const double offset = math::from_level(0, level);
  return {{spacing, 0, offset}, {0, spacing, offset}, {0, 0, 1}};
}

}  // namespace warpline

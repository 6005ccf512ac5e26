#include "ops/align/prepared_reference.h"

#include <cstring>

#include "core/error.h"
#include "ops/align/host_sift.h"
#include "ops/align/host_workbench.h"
#include "ops/convert/convert.h"

namespace warpline {

Slot plan_gray(Program& program, Slot slot, Color background) {
  const Layout layout = program.layout(slot);
  if (pictures_of(layout).count != 1)
    fail(ErrorCode::mismatch, "one picture is aligned at a time, and this is the batch {}",
         to_string(layout.shape));
  return plan_cast(program, plan_channels(program, plan_sample_type(program, slot), 1, background),
                   ElementType::f32);
}

std::size_t sift_bytes(Size size) {
  return math::SiftProblem::work_bytes(
      math::ScaleSpace::of(static_cast<int>(size.width), static_cast<int>(size.height)));
}

Layout PreparedReference::layout() const {
  const std::size_t floats = region.size.width * region.size.height + Pyramid::floats_for(region.size);
  return {ElementType::u8,
          {static_cast<std::int64_t>(sizeof(math::FeatureSet) + sizeof(StarList) + sizeof(float) * floats)}};
}

Pyramid PreparedReference::pyramid_in(const void* data) const {
  const math::Plane picture = picture_in(data);
  return {picture, picture.row(picture.height)};
}

Buffer PreparedReference::make(const Payload& picture, Color background, Matching matching,
                               int threads) const {
  Program program(picture.layout, threads);
  program.keep(plan_gray(program, Program::kInput, background));
  const Payload gray = program.run(picture, heap()).front();
  const math::Plane whole = plane_of(gray.data.data(), pictures_of(gray.layout).size());
  Buffer prepared = heap().allocate(layout().bytes());
  std::memset(prepared.data(), 0, sizeof(math::FeatureSet) + sizeof(StarList));
  const math::Plane part = picture_in(prepared.data());
  for (int y = 0; y < part.height; ++y)
    std::copy_n(whole.row(static_cast<int>(region.top) + y) + region.left, part.width, part.row(y));

  HostWorkbench bench(heap(), threads);
  Pyramid pyramid = pyramid_in(prepared.data());
  pyramid.make_all(bench);
  if (matching == Matching::automatic || matching == Matching::stars)
    *const_cast<StarList*>(stars_in(prepared.data())) = find_stars(bench, pyramid);
  if (matching == Matching::automatic || matching == Matching::features) {
    const Buffer work = heap().allocate(sift_bytes(region.size));
    find_features_on_host(math::SiftProblem::of(part, work.data(), prepared.as<math::FeatureSet>()), threads);
  }
  return prepared;
}

}  // namespace warpline

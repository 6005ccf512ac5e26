#include "ops/align/align_action.h"

#include <cstring>

#include "core/error.h"
#include "ops/align/host_align.h"
#include "ops/align/host_sift.h"
#include "ops/convert/convert.h"

namespace warpline {
namespace {

using math::FeatureSet;

math::Plane plane_of(const void* values, Size size) {
  return {static_cast<float*>(const_cast<void*>(values)), static_cast<int>(size.width),
          static_cast<int>(size.height)};
}

std::size_t sift_bytes(Size size) {
  return math::SiftProblem::work_bytes(
      math::ScaleSpace::of(static_cast<int>(size.width), static_cast<int>(size.height)));
}

}  // namespace

Slot plan_gray(Program& program, Slot slot, Color background) {
  const Layout layout = program.layout(slot);
  if (pictures_of(layout).count != 1)
    fail(ErrorCode::mismatch, "one picture is aligned at a time, and this is the batch {}",
         to_string(layout.shape));
  return plan_cast(program, plan_channels(program, plan_sample_type(program, slot), 1, background),
                   ElementType::f32);
}

Layout PreparedReference::layout() const {
  return {ElementType::u8,
          {static_cast<std::int64_t>(sizeof(FeatureSet) + sizeof(float) * size.width * size.height)}};
}

Buffer PreparedReference::make(const Payload& picture, Color background, int threads) const {
  Program program(picture.layout, threads);
  program.keep(plan_gray(program, Program::kInput, background));
  const Payload gray = program.run(picture, heap()).front();
  Buffer prepared = heap().allocate(layout().bytes());
  std::memset(prepared.data(), 0, sizeof(FeatureSet));
  std::memcpy(picture_in(prepared.data()).values, gray.data.data(), gray.layout.bytes());
  const Buffer work = heap().allocate(sift_bytes(size));
  find_features_on_host(
      math::SiftProblem::of(picture_in(prepared.data()), work.data(), prepared.as<FeatureSet>()), threads);
  return prepared;
}

math::Plane PreparedReference::picture_in(const void* data) const {
  return plane_of(static_cast<const FeatureSet*>(data) + 1, size);
}

std::vector<Layout> AlignAction::outputs() {
  return {{ElementType::u64, {sizeof(math::Alignment) / sizeof(std::uint64_t)}},
          {ElementType::f64, {FeatureSet::kMost, 4}},
          {ElementType::u8, {FeatureSet::kMost}}};
}

std::size_t AlignAction::scratch_bytes(int /*threads*/) const {
  return alignof(math::AlignState) + sizeof(math::AlignState) +
         math::FitProblem::work_bytes(FeatureSet::kMost) + sizeof(FeatureSet) + sift_bytes(picture_);
}

AlignAction::Problems AlignAction::bind(const void* picture, const void* reference, void* work,
                                        const std::array<void*, 3>& results) const {
  std::size_t room = scratch_bytes(1);
  auto* state = static_cast<math::AlignState*>(std::align(alignof(math::AlignState), 1, work, room));
  auto* fit_work = reinterpret_cast<std::uint8_t*>(state + 1);
  auto* features = reinterpret_cast<FeatureSet*>(fit_work + math::FitProblem::work_bytes(FeatureSet::kMost));
  auto* alignment = static_cast<math::Alignment*>(results[0]);
  auto* rows = static_cast<double*>(results[1]);
  const math::Plane plane = plane_of(picture, picture_);
  return {math::SiftProblem::of(plane, features + 1, features),
          {settings_, rows, 0, fit_work, &alignment->fit, static_cast<std::uint8_t*>(results[2])},
          {plane, reference_.picture_in(reference), features, static_cast<const FeatureSet*>(reference),
           state, nullptr, rows, alignment}};
}

void AlignAction::run(const HostCall& call) const {
  const Buffer work = call.scratch.allocate(scratch_bytes(call.threads));
  Problems problems =
      bind(call.input.data.data(), call.second.data.data(), work.data(),
           {call.outputs[0].data.data(), call.outputs[1].data.data(), call.outputs[2].data.data()});
  problems.align.fit = &problems.fit;
  find_features_on_host(problems.sift, call.threads);
  align_on_host(problems.align, call.threads);
}

}  // namespace warpline

#include "kernels/polar/spectrum_kernel.h"

#include "ops/polar/spectrum_action.h"
#include "runtime/cuda/stream.h"

namespace warpline::gpu {
namespace {

/// Takes a picture at a time, so that a plan serves any batch and a result does not depend on how a batch is
/// cut.
void transform(Stream& stream, const DeviceCall<SpectrumAction>& call) {
  using Kind = kernels::SpectrumMove::Kind;
  const SpectrumAction& action = call.action;
  math::SpectrumShape shape = action.shape();
  // A single column is the same in memory as a single row, and has the same spectrum.
  if (shape.width == 1) std::swap(shape.width, shape.height);
  const bool is_f64 = action.precision() == ElementType::f64;
  const cufftType type =
      action.inverse() ? (is_f64 ? CUFFT_Z2D : CUFFT_C2R) : (is_f64 ? CUFFT_D2Z : CUFFT_R2C);
  const CufftPlans::Recipe recipe{type, shape.height, shape.width, shape.channels};
  const Stream::Scratch planes = stream.scratch(shape.samples() * size_of(action.precision()));
  const Stream::Scratch halves = stream.scratch(shape.half_samples() * 2 * size_of(action.precision()));
  const auto move = [&](Kind kind, const void* source, void* destination) {
    check(launch(kernels::SpectrumMove{kind, shape, action.precision(), source, destination}, stream.get()),
          "launching a kernel");
  };
  for (std::int64_t picture = 0; picture < action.pictures(); ++picture) {
    const auto part_of = [&](const DeviceArray& array) {
      return static_cast<std::uint8_t*>(array.data) + array.layout.bytes() / action.pictures() * picture;
    };
    if (action.inverse()) {
      move(Kind::fold, part_of(*call.input), halves.get());
      stream.cufft().transform(stream, recipe, halves.get(), planes.get());
      move(Kind::from_planes, planes.get(), part_of(call.outputs[0]));
    } else {
      move(call.input->layout.type == ElementType::u8 ? Kind::bytes_to_planes : Kind::floats_to_planes,
           part_of(*call.input), planes.get());
      stream.cufft().transform(stream, recipe, planes.get(), halves.get());
      move(Kind::unfold, halves.get(), part_of(call.outputs[0]));
    }
  }
}

void check_spectrum(const CudaDevice& /*device*/, const SpectrumAction& /*action*/) {
  CufftPlans::require_library();
}

void launch_spectrum(Stream& stream, Calls<SpectrumAction> calls) {
  for (const auto& call : calls) transform(stream, call);
}

}  // namespace

template <>
Launcher<SpectrumAction> launcher_for() {
  return {launch_spectrum, check_spectrum};
}

}  // namespace warpline::gpu

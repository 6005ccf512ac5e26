#include "kernels/polar/spectrum_kernel.h"

namespace warpline::kernels {
namespace {

using Kind = SpectrumMove::Kind;

/// Each thread takes a pixel, and the grid's y strides over the rows.
template <typename Real>
__global__ void __launch_bounds__(kBlockThreads) move_spectrum(SpectrumMove move) {
  using Complex = math::Complex<Real>;
  const math::SpectrumShape shape = move.shape;
  const int x = blockIdx.x * kBlockThreads + threadIdx.x;
  if (x >= (move.kind == Kind::fold ? shape.half_width() : shape.width)) return;
  for (int y = blockIdx.y; y < shape.height; y += gridDim.y) {
    for (int c = 0; c < shape.channels; ++c) {
      const auto in_plane = [&](int column, int row, int pitch) {
        return (std::int64_t{c} * shape.height + row) * pitch + column;
      };
      const std::int64_t interleaved = shape.index_of(x, y, c);
      if (move.kind == Kind::unfold) {
        const bool is_mirrored = x >= shape.half_width();
        Complex entry = static_cast<const Complex*>(
            move.source)[is_mirrored
                             ? in_plane(shape.opposite_column(x), shape.opposite_row(y), shape.half_width())
                             : in_plane(x, y, shape.half_width())];
        if (shape.is_real_at(x, y)) entry.im = 0;
        static_cast<Complex*>(move.destination)[interleaved] = is_mirrored ? conjugate(entry) : entry;
      } else if (move.kind == Kind::fold) {
        static_cast<Complex*>(move.destination)[in_plane(x, y, shape.half_width())] =
            shape.folded(static_cast<const Complex*>(move.source), x, y, c);
      } else if (move.kind == Kind::from_planes) {
        static_cast<Real*>(move.destination)[interleaved] =
            static_cast<const Real*>(move.source)[in_plane(x, y, shape.width)];
      } else {
        static_cast<Real*>(move.destination)[in_plane(x, y, shape.width)] =
            move.kind == Kind::bytes_to_planes ? static_cast<const std::uint8_t*>(move.source)[interleaved]
                                               : static_cast<const Real*>(move.source)[interleaved];
      }
    }
  }
}

}  // namespace

cudaError_t launch(const SpectrumMove& move, cudaStream_t stream) {
  constexpr int kMostGridRows = 65535;
  const dim3 blocks((move.shape.width + kBlockThreads - 1) / kBlockThreads,
                    math::lesser(move.shape.height, kMostGridRows));
  const auto kernel = move.precision == ElementType::f64 ? move_spectrum<double> : move_spectrum<float>;
  kernel<<<blocks, kBlockThreads, 0, stream>>>(move);
  return cudaGetLastError();
}

}  // namespace warpline::kernels

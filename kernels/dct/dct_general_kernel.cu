#include "kernels/dct/dct_data.cuh"

namespace warpline::kernels {
namespace {

/// Locates this thread's element of a chunk whose lines have `length` each.
struct Element {
  int line;
  int index;
  std::int64_t offset;

  __device__ Element(const GeneralDctChunk& chunk, int length) {
    const std::int64_t thread = std::int64_t{blockIdx.x} * kBlockThreads + threadIdx.x;
    line = static_cast<int>(thread / length);
    index = static_cast<int>(thread % length);
    const std::int64_t number = chunk.first_line + line;
    offset = chunk.lines.start_of(number / chunk.lines.per_group(), number % chunk.lines.per_group()) +
             index * chunk.lines.inners;
  }
};

template <typename Real>
__global__ void __launch_bounds__(kBlockThreads) before_fft(GeneralDctChunk chunk) {
  const Element element(chunk, chunk.dct.period);
  if (element.line >= chunk.line_count) return;
  math::Complex<double> point{};
  if (element.index < chunk.lines.length) {
    visit_source<Real>(chunk.data, [&](const auto* source) {
      const double sample = source[element.offset];
      point = {sample * chunk.dct.before[element.index].re, sample * chunk.dct.before[element.index].im};
    });
  }
  chunk.spectra[std::int64_t{element.line} * chunk.dct.period + element.index] = point;
}

template <typename Real>
__global__ void __launch_bounds__(kBlockThreads) after_fft(GeneralDctChunk chunk) {
  const Element element(chunk, chunk.lines.length);
  if (element.line >= chunk.line_count) return;
  const double result = (chunk.spectra[std::int64_t{element.line} * chunk.dct.period + element.index] *
                         chunk.dct.after[element.index])
                            .re;
  visit_destination<Real>(chunk.data, [&](auto* destination, auto convert) {
    destination[element.offset] = convert(static_cast<Real>(result));
  });
}

cudaError_t launch_over(void (*kernel)(GeneralDctChunk), const GeneralDctChunk& chunk, std::int64_t length,
                        cudaStream_t stream) {
  kernel<<<(chunk.line_count * length + kBlockThreads - 1) / kBlockThreads, kBlockThreads, 0, stream>>>(
      chunk);
  return cudaGetLastError();
}

}  // namespace

cudaError_t launch_before_fft(const GeneralDctChunk& chunk, cudaStream_t stream) {
  return launch_over(chunk.is_f64 ? before_fft<double> : before_fft<float>, chunk, chunk.dct.period, stream);
}

cudaError_t launch_after_fft(const GeneralDctChunk& chunk, cudaStream_t stream) {
  return launch_over(chunk.is_f64 ? after_fft<double> : after_fft<float>, chunk, chunk.lines.length, stream);
}

}  // namespace warpline::kernels

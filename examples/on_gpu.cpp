// Two operations in a row on the caller's device memory and stream: a resize, then its DCT.

#include <cuda_runtime_api.h>
#include <warpline/warpline.h>

#include <iostream>

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

warpline::GpuBuffer allocate(const warpline::Layout& layout, cudaStream_t stream) {
  warpline::GpuBuffer buffer{.bytes = layout.bytes()};
  check(cudaMallocAsync(&buffer.data, buffer.bytes, stream));
  return buffer;
}

float first_coefficient(cudaStream_t stream) {
  using namespace warpline;
  GpuOperation shrink(ResizeOptions{.targets = {{64, 64}}}, stream);
  GpuOperation transform(DctOptions{}, stream);

  const Layout large{ElementType::u8, {1024, 1024}, true};
  const Layout small = shrink.result_layouts(large).front();
  const GpuBuffer picture = allocate(large, stream);
  const GpuBuffer thumbnail = allocate(small, stream);
  const GpuBuffer coefficients = allocate(transform.result_layouts(small).front(), stream);

  check(cudaMemsetAsync(picture.data, 100, picture.bytes, stream));
  shrink.run({large, picture.data}, {thumbnail});
  transform.run({small, thumbnail.data}, {coefficients});

  float first = 0;
  check(cudaMemcpyAsync(&first, coefficients.data, sizeof(first), cudaMemcpyDeviceToHost, stream));
  for (const GpuBuffer& buffer : {picture, thumbnail, coefficients})
    check(cudaFreeAsync(buffer.data, stream));
  check(cudaStreamSynchronize(stream));
  return first;
}

}  // namespace

int main() try {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  std::cout << "the first coefficient: " << first_coefficient(stream) << '\n';
  check(cudaStreamDestroy(stream));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

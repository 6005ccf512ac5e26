#include "ops/polar/spectrum_action.h"

#include "core/error.h"
#include "core/layout.h"
#include "core/thread_pool.h"
#include "kernels/common/element.h"
#include "ops/polar/host_spectrum.h"

namespace warpline {

SpectrumAction::SpectrumAction(const Layout& pictures, bool inverse, std::shared_ptr<HostFftCaches> caches)
    : precision_(pictures.type), inverse_(inverse), caches_(std::move(caches)) {
  const Pictures real = pictures_of(pictures);
  if (std::max(real.width, real.height) > kLongestFft)
    fail(ErrorCode::too_large, "{}x{} has a side over {}", real.width, real.height, kLongestFft);
  shape_ = {static_cast<int>(real.width), static_cast<int>(real.height), real.channels};
  pictures_ = real.count;
}

std::size_t SpectrumAction::scratch_bytes(int threads) const {
  const std::size_t lanes = HostSpectrum::uses_vectors(shape_) ? HostSpectrum::kMostLanes : 1;
  const std::size_t half = (shape_.half_width() + lanes) * shape_.height * shape_.channels;
  const std::size_t longest = std::max(shape_.width, shape_.height);
  // A line may be a convolution of over twice its length, and the tables take several times that.
  const std::size_t lines = 3 * longest * (lanes * useful_threads(shape_.samples(), threads) + 4);
  return (half + lines) * 2 * size_of(precision_);
}

void SpectrumAction::run(const HostCall& call) const {
  run_on(call.input.data.data(), call.input.layout.type == ElementType::u8, call.outputs[0].data.data(),
         call.scratch, call.threads);
}

void SpectrumAction::run_on(const void* source, bool reads_bytes, void* destination, Allocator& scratch,
                            int threads) const {
  math::visit_precision(precision_, [&](auto precision) {
    using Real = typename decltype(precision)::Type;
    auto& cache = std::get<SharedCache<HostFftTables<Real>>>(*caches_);
    const auto across = cache.get(shape_.width);
    const auto down = cache.get(shape_.height);
    spectra_on_host({shape_, pictures_, inverse_, source, reads_bytes, destination,
                     useful_threads(shape_.samples(), threads), scratch},
                    across->bind(), down->bind());
  });
}

}  // namespace warpline

#pragma once

#include <memory>

#include "core/shared_cache.h"
#include "graph/program.h"
#include "kernels/polar/spectrum.h"
#include "ops/fft/fft_tables.h"

namespace warpline {

/// The CPU's FFT of one length.
template <typename Real>
struct HostFftTables {
  using Recipe = int;

  explicit HostFftTables(int length) : tables(length, math::kLargestHostRadix, blob) {}
  std::size_t bytes() const { return blob.bytes().size(); }
  math::Fft<Real> bind() const { return tables.bind(blob.bytes().data()); }

  TableBlob blob;
  FftTables<Real> tables;
};

using HostFftCaches = std::tuple<SharedCache<HostFftTables<float>>, SharedCache<HostFftTables<double>>>;

/// `numpy.fft.fft2` of each channel of pictures, from u8 or floats of its precision to real and imaginary
/// parts; or from those to the real part of `ifft2`.
class SpectrumAction final : public ActionOf<SpectrumAction> {
 public:
  /// `pictures` is the layout of the real side, in the precision of the work.
  SpectrumAction(const Layout& pictures, bool inverse, std::shared_ptr<HostFftCaches> caches);

  void run(const HostCall& call) const override;
  std::size_t scratch_bytes(int threads) const override;
  /// Does the same outside a program. `reads_bytes` is true if the source is u8.
  void run_on(const void* source, bool reads_bytes, void* destination, Allocator& scratch, int threads) const;

  const math::SpectrumShape& shape() const { return shape_; }
  std::int64_t pictures() const { return pictures_; }
  ElementType precision() const { return precision_; }
  bool inverse() const { return inverse_; }

 private:
  math::SpectrumShape shape_;
  std::int64_t pictures_;
  ElementType precision_;
  bool inverse_;
  std::shared_ptr<HostFftCaches> caches_;
};

}  // namespace warpline

#include "ops/polar/host_spectrum.h"

#include "core/thread_pool.h"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/polar/host_spectrum.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include "ops/fft/host_fft-inl.h"

HWY_BEFORE_NAMESPACE();
namespace warpline::HWY_NAMESPACE {

using math::Complex;

/// Rows go through the FFT two to a lane, as the real and the imaginary part, and columns one to a lane.
/// Between the passes lies half of the spectrum, as strips of kLanes columns. An inverse transform is the
/// conjugate of the forward transform of the conjugate.
template <typename Real, int kLanes>
class Spectra {
 public:
  Spectra(const HostSpectrum& work, const math::Fft<Real>& across, const math::Fft<Real>& down)
      : work_(work),
        shape_(work.shape),
        across_(across),
        down_(down),
        strips_(divide_up(shape_.half_width(), kLanes)) {
    half_ = Fft::allocate(static_cast<std::size_t>(strips_) * shape_.channels * shape_.height, work.scratch,
                          memory_);
  }

  void run() const {
    const int bands = divide_up(shape_.height, 2 * kLanes);
    for (std::int64_t picture = 0; picture < work_.pictures; ++picture) {
      const std::int64_t start = picture * shape_.samples();
      if (work_.inverse) {
        for_each_bundle(strips_, down_, &Spectra::invert_columns, start);
        for_each_bundle(bands, across_, &Spectra::invert_rows, start);
      } else {
        for_each_bundle(
            bands, across_,
            work_.reads_bytes ? &Spectra::transform_rows<std::uint8_t> : &Spectra::transform_rows<Real>,
            start);
        for_each_bundle(strips_, down_, &Spectra::transform_columns, start);
      }
    }
  }

 private:
  using Fft = HostFft<Real, kLanes>;
  using Point = typename Fft::Point;
  using Run = typename Fft::Run;

  /// A Point, for filling and emptying lane by lane.
  struct alignas(Point) Lanes {
    Real re[kLanes];
    Real im[kLanes];
  };

  struct Bundle {
    const Run& run;
    /// The picture's first sample.
    std::int64_t start;
    /// The first of its rows or columns, over the number of them in a bundle.
    int number;
    int channel;
  };

  void for_each_bundle(int count, const math::Fft<Real>& fft, void (Spectra::*pass)(const Bundle&) const,
                       std::int64_t start) const {
    parallel_for(count, work_.threads, [&](std::int64_t first, std::int64_t end) HWY_ATTR {
      Buffer memory;
      const Run run{fft, Fft::allocate(fft.slots, work_.scratch, memory), {}};
      for (auto number = static_cast<int>(first); number < end; ++number) {
        for (int channel = 0; channel < shape_.channels; ++channel)
          (this->*pass)({run, start, number, channel});
      }
    });
  }

  Point* strip(int number, int channel) const {
    return half_ + (std::int64_t{number} * shape_.channels + channel) * shape_.height;
  }

  /// The real part of column x in the half spectrum's row y; the imaginary part is kLanes further on.
  Real* half_at(int x, int y, int channel) const {
    return reinterpret_cast<Real*>(strip(x / kLanes, channel) + y) + x % kLanes;
  }

  HWY_INLINE static void put(const Run& run, int n, const Point& value) {
    run.fft.chirp != nullptr ? run.put(math::Count<1>{}, n, value) : run.put(math::Count<0>{}, n, value);
  }

  HWY_INLINE static void put(const Run& run, int n, const Lanes& lanes) {
    Point value;
    std::memcpy(&value, &lanes, sizeof(value));
    put(run, n, value);
  }

  HWY_INLINE static void get(const Run& run, int k, void* value) {
    const Point found =
        run.fft.chirp != nullptr ? run.get(math::Count<1>{}, k) : run.get(math::Count<0>{}, k);
    std::memcpy(value, &found, sizeof(found));
  }

  /// Lane i has the rows 2i and 2i + 1 of its band.
  int rows_in(const Bundle& band) const {
    return std::min(2 * kLanes, shape_.height - band.number * 2 * kLanes);
  }
  int columns_in(const Bundle& bundle) const {
    return std::min(kLanes, shape_.half_width() - bundle.number * kLanes);
  }

  template <typename Sample>
  HWY_NOINLINE WARPLINE_FLATTEN void transform_rows(const Bundle& band) const {
    const int top = band.number * 2 * kLanes;
    const int rows = rows_in(band);
    const std::int64_t pitch = shape_.index_of(0, 1, 0);
    const Sample* samples = static_cast<const Sample*>(work_.source) + band.start;
    Lanes lanes{};
    for (int x = 0; x < shape_.width; ++x) {
      const Sample* column = samples + shape_.index_of(x, top, band.channel);
      for (int i = 0; i < rows / 2; ++i) {
        lanes.re[i] = column[2 * i * pitch];
        lanes.im[i] = column[(2 * i + 1) * pitch];
      }
      if (rows % 2 != 0) lanes.re[rows / 2] = column[(rows - 1) * pitch];
      put(band.run, x, lanes);
    }
    Fft::run(across_, band.run.slots);
    for (int x = 0; x < shape_.half_width(); ++x) {
      Lanes opposite;
      get(band.run, x, &lanes);
      get(band.run, shape_.opposite_column(x), &opposite);
      Real* half = half_at(x, top, band.channel);
      for (int i = 0; 2 * i < rows; ++i, half += 4 * kLanes) {
        half[0] = (lanes.re[i] + opposite.re[i]) / 2;
        half[kLanes] = (lanes.im[i] - opposite.im[i]) / 2;
        if (2 * i + 1 == rows) break;
        half[2 * kLanes] = (lanes.im[i] + opposite.im[i]) / 2;
        half[3 * kLanes] = (opposite.re[i] - lanes.re[i]) / 2;
      }
    }
  }

  HWY_NOINLINE WARPLINE_FLATTEN void transform_columns(const Bundle& bundle) const {
    const Point* half = strip(bundle.number, bundle.channel);
    for (int y = 0; y < shape_.height; ++y) put(bundle.run, y, half[y]);
    Fft::run(down_, bundle.run.slots);
    Complex<Real>* whole = static_cast<Complex<Real>*>(work_.destination) + bundle.start;
    const math::SpectrumShape shape = shape_;
    const int columns = columns_in(bundle);
    for (int y = 0; y < shape.height; ++y) {
      Lanes lanes;
      get(bundle.run, y, &lanes);
      for (int i = 0, x = bundle.number * kLanes; i < columns; ++i, ++x) {
        whole[shape.index_of(x, y, bundle.channel)] = {lanes.re[i], shape.is_real_at(x, y) ? 0 : lanes.im[i]};
        if (shape.opposite_column(x) != x)
          whole[shape.opposite_of(x, y, bundle.channel)] = {lanes.re[i], -lanes.im[i]};
      }
    }
  }

  /// Leaves the conjugate of the columns' inverse.
  HWY_NOINLINE WARPLINE_FLATTEN void invert_columns(const Bundle& bundle) const {
    const Complex<Real>* whole = static_cast<const Complex<Real>*>(work_.source) + bundle.start;
    const math::SpectrumShape shape = shape_;
    const int columns = columns_in(bundle);
    Lanes lanes{};
    for (int y = 0; y < shape.height; ++y) {
      for (int i = 0; i < columns; ++i) {
        const Complex<Real> entry = shape.folded(whole, bundle.number * kLanes + i, y, bundle.channel);
        lanes.re[i] = entry.re;
        lanes.im[i] = -entry.im;
      }
      put(bundle.run, y, lanes);
    }
    Fft::run(down_, bundle.run.slots);
    Point* half = strip(bundle.number, bundle.channel);
    for (int y = 0; y < shape.height; ++y) get(bundle.run, y, half + y);
  }

  /// The forward transform of each such conjugate row is real, so two share a lane.
  HWY_NOINLINE WARPLINE_FLATTEN void invert_rows(const Bundle& band) const {
    const int top = band.number * 2 * kLanes;
    const int rows = rows_in(band);
    Lanes lanes{};
    Lanes opposite{};
    for (int x = 0; x < shape_.half_width(); ++x) {
      const Real* half = half_at(x, top, band.channel);
      for (int i = 0; 2 * i < rows; ++i, half += 4 * kLanes) {
        const Complex<Real> odd =
            2 * i + 1 < rows ? Complex<Real>{half[2 * kLanes], half[3 * kLanes]} : Complex<Real>{};
        lanes.re[i] = half[0] - odd.im;
        lanes.im[i] = odd.re + half[kLanes];
        opposite.re[i] = half[0] + odd.im;
        opposite.im[i] = odd.re - half[kLanes];
      }
      put(band.run, shape_.opposite_column(x), opposite);
      put(band.run, x, lanes);
    }
    Fft::run(across_, band.run.slots);
    const std::int64_t pitch = shape_.index_of(0, 1, 0);
    for (int x = 0; x < shape_.width; ++x) {
      get(band.run, x, &lanes);
      Real* column =
          static_cast<Real*>(work_.destination) + band.start + shape_.index_of(x, top, band.channel);
      for (int row = 0; row < rows; ++row)
        column[row * pitch] = row % 2 == 0 ? lanes.re[row / 2] : lanes.im[row / 2];
    }
  }

  const HostSpectrum& work_;
  math::SpectrumShape shape_;
  const math::Fft<Real>& across_;
  const math::Fft<Real>& down_;
  int strips_;
  Buffer memory_;
  Point* half_ = nullptr;
};

template <typename Real>
void spectra_as(const HostSpectrum& work, const math::Fft<Real>& across, const math::Fft<Real>& down) {
  if (HostSpectrum::uses_vectors(work.shape))
    return Spectra<Real, kVectorLanes<Real>>(work, across, down).run();
  Spectra<Real, 1>(work, across, down).run();
}

void spectra_f32(const HostSpectrum& work, const math::Fft<float>& across, const math::Fft<float>& down) {
  spectra_as(work, across, down);
}

void spectra_f64(const HostSpectrum& work, const math::Fft<double>& across, const math::Fft<double>& down) {
  spectra_as(work, across, down);
}

}  // namespace warpline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpline {

HWY_EXPORT(spectra_f32);
HWY_EXPORT(spectra_f64);

void spectra_on_host(const HostSpectrum& work, const math::Fft<float>& across, const math::Fft<float>& down) {
  HWY_DYNAMIC_DISPATCH(spectra_f32)(work, across, down);
}

void spectra_on_host(const HostSpectrum& work, const math::Fft<double>& across,
                     const math::Fft<double>& down) {
  HWY_DYNAMIC_DISPATCH(spectra_f64)(work, across, down);
}

}  // namespace warpline
#endif

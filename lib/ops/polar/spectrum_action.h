#pragma once

#include "core/shared_cache.h"
#include "kernels/polar/spectrum.h"
#include "ops/dct/dct_action.h"
#include "ops/polar/field_action.h"

namespace warpline {

/// Turns the Hartley coefficients of pictures into the magnitudes and angles of `numpy.fft.fft2`. The inverse
/// turns real and imaginary parts into coefficients whose Hartley transform is the real part of `ifft2`.
class SpectrumAction final : public ActionOf<SpectrumAction> {
 public:
  struct Recipe {
    /// f32 or f64, in the shape of the pictures.
    Layout points;
    bool inverse;
    /// The inverse has no use for these two.
    Packing to = Packing::first_alone;
    AngleFormat angles;
  };

  explicit SpectrumAction(Recipe recipe) : recipe_(std::move(recipe)) {}

  void run(const HostCall& call) const override;

  const Recipe& recipe() const { return recipe_; }
  /// The result as one row, over a device's own arrays.
  Field<void> bind(void* first_output, void* last_output) const;

 private:
  Recipe recipe_;
};

math::SpectrumShape spectrum_shape(const Layout& pictures);

/// The unscaled Hartley transform along H and W, from u8 or floats to `pictures`. Throws InputError.
std::shared_ptr<const DctAction> hartley_action(const Layout& pictures,
                                                SharedCache<LineTransform>& transforms);

/// Calls `take(index, reflections)` for each sample of row `y` from column `first` up to `end`, where the
/// index counts from the first of those.
template <typename T, typename Take>
void for_each_reflection(const math::SpectrumShape& shape, const T* picture, int y, int first, int end,
                         Take take) {
  const T* row = picture + y * shape.row_samples();
  const T* opposite = picture + shape.opposite_row(y) * shape.row_samples();
  const std::int64_t channels = shape.channels;
  for (std::int64_t c = 0; c < channels; ++c) {
    const auto take_at = [&](std::int64_t x, std::int64_t mirrored) {
      take((x - first) * channels + c,
           math::Reflections<T>{row[x * channels + c], row[mirrored * channels + c],
                                opposite[x * channels + c], opposite[mirrored * channels + c]});
    };
    if (first == 0) take_at(0, 0);
    for (std::int64_t x = std::max(first, 1); x < end; ++x) take_at(x, shape.width - x);
  }
}

/// Calls `take(index, coefficient)` with the Fourier coefficients of those same samples, given the picture's
/// Hartley coefficients.
template <typename Real, typename Take>
void unfold_row(const math::SpectrumShape& shape, const Real* hartley, int y, int first, int end, Take take) {
  for_each_reflection(shape, hartley, y, first, end,
                      [&](std::int64_t i, const auto& four) { take(i, math::fourier_of(four)); });
}

/// Fills `row` with row `y` of the coefficients whose Hartley transform is the real part of `ifft2(fourier)`.
template <typename Real>
void fold_row(const math::SpectrumShape& shape, const math::Complex<Real>* fourier, int y, Real* row) {
  const auto scale = static_cast<Real>(shape.inverse_scale());
  for_each_reflection(shape, fourier, y, 0, shape.width,
                      [&](std::int64_t i, const auto& four) { row[i] = math::hartley_of(four, scale); });
}

}  // namespace warpline

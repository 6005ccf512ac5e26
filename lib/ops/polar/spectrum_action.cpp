#include "ops/polar/spectrum_action.h"

#include "core/error.h"
#include "core/layout.h"
#include "core/thread_pool.h"
#include "kernels/common/element.h"
#include "ops/polar/host_field.h"

namespace warpline {
namespace {

template <typename Real>
void fold_rows(const Layout& points, const HostCall& call, std::int64_t first, std::int64_t end) {
  const math::SpectrumShape shape = spectrum_shape(points);
  for (std::int64_t row = first; row < end; ++row) {
    const auto y = static_cast<int>(row % shape.height);
    fold_row(shape, call.input.data.as<const math::Complex<Real>>() + (row - y) * shape.row_samples(), y,
             call.outputs[0].data.as<Real>() + row * shape.row_samples());
  }
}

/// The complex numbers pass through a buffer that stays in the cache.
template <typename Real>
void unfold_rows(const SpectrumAction& action, const HostCall& call, std::int64_t first, std::int64_t end) {
  constexpr int kColumnsAtOnce = 1024;
  const SpectrumAction::Recipe& recipe = action.recipe();
  const math::SpectrumShape shape = spectrum_shape(recipe.points);
  const Field<void> whole = action.bind(call.outputs.front().data.data(), call.outputs.back().data.data());
  std::vector<Real> real(std::size_t{kColumnsAtOnce} * shape.channels);
  std::vector<Real> imaginary(real.size());
  for (std::int64_t row = first; row < end; ++row) {
    const auto y = static_cast<int>(row % shape.height);
    const Real* picture = call.input.data.as<const Real>() + (row - y) * shape.row_samples();
    for (int x = 0; x < shape.width; x += kColumnsAtOnce) {
      const int columns = std::min(kColumnsAtOnce, shape.width - x);
      unfold_row(shape, picture, y, x, x + columns, [&](std::int64_t i, math::Complex<Real> fourier) {
        real[i] = fourier.re;
        imaginary[i] = fourier.im;
      });
      convert_field_on_host({recipe.points.type,
                             std::int64_t{columns} * shape.channels,
                             1,
                             {real.data(), imaginary.data(), 1, 0},
                             skipping(whole, (row * shape.width + x) * shape.channels, recipe.points.type),
                             false,
                             recipe.angles});
    }
  }
}

}  // namespace

Field<void> SpectrumAction::bind(void* first_output, void* last_output) const {
  return packed_field(recipe_.to, first_output, last_output, recipe_.points.type,
                      product(recipe_.points.shape));
}

void SpectrumAction::run(const HostCall& call) const {
  const Pictures pictures = pictures_of(recipe_.points);
  parallel_for(pictures.count * pictures.height, useful_threads(product(recipe_.points.shape), call.threads),
               [&](std::int64_t first, std::int64_t end) {
                 math::visit_precision(recipe_.points.type, [&](auto precision) {
                   using Real = typename decltype(precision)::Type;
                   recipe_.inverse ? fold_rows<Real>(recipe_.points, call, first, end)
                                   : unfold_rows<Real>(*this, call, first, end);
                 });
               });
}

math::SpectrumShape spectrum_shape(const Layout& pictures) {
  const Pictures real = pictures_of(pictures);
  return {static_cast<int>(real.width), static_cast<int>(real.height), real.channels};
}

std::shared_ptr<const DctAction> hartley_action(const Layout& pictures,
                                                SharedCache<LineTransform>& transforms) {
  const Pictures real = pictures_of(pictures);
  if (std::max(real.width, real.height) > kLongestFft)
    fail(ErrorCode::too_large, "{}x{} has a side over {}", real.width, real.height, kLongestFft);
  const auto pass_along = [&](int axis, std::int64_t outers, std::int64_t length, std::int64_t inners) {
    const LineRecipe recipe{static_cast<int>(length), LineRecipe::kHartley, Basis::cos, Norm::backward};
    return DctAction::Pass{
        axis, {{{real.count, outers, 1, inners, length, 0, recipe.length}, transforms.get(recipe)}}};
  };
  const int rows = height_axis(pictures);
  return std::make_shared<DctAction>(
      std::vector{pass_along(rows + 1, real.height, real.width, real.channels),
                  pass_along(rows, 1, real.height, real.width * real.channels)},
      pictures, false, 0);
}

}  // namespace warpline

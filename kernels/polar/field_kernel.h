#pragma once

#include <tuple>

#include "kernels/common/grid.h"
#include "kernels/polar/polar.h"

namespace warpline::kernels {

/// Tells whether both numbers of each point can be moved as one.
template <typename Pointee>
bool is_in_pairs(const Field<Pointee>& field, ElementType type) {
  const bool is_f64 = type == ElementType::f64;
  return (is_f64 ? math::is_interleaved<double>(field) : math::is_interleaved<float>(field)) &&
         field.pitch % 2 == 0 && reinterpret_cast<std::uintptr_t>(field.first) % (is_f64 ? 16 : 8) == 0;
}

/// Holds the scale in both precisions, since that of a job is known only at run time.
struct AngleScales {
  explicit AngleScales(AngleFormat format)
      : f32(math::AngleScale<float>::of(format)), f64(math::AngleScale<double>::of(format)) {}

  WARPLINE_PORTABLE math::AngleScale<float> in(math::Tag<float> /*precision*/) const { return f32; }
  WARPLINE_PORTABLE math::AngleScale<double> in(math::Tag<double> /*precision*/) const { return f64; }

  math::AngleScale<float> f32;
  math::AngleScale<double> f64;
};

struct FieldJob {
  WARPLINE_PORTABLE static constexpr int points_per_thread(bool is_f64) { return is_f64 ? 4 : 8; }

  explicit FieldJob(const FieldConversion& work)
      : conversion(work),
        scales(work.angles),
        blocks_per_row((work.width - 1) / (kBlockThreads * points_per_thread(work.type == ElementType::f64)) +
                       1) {}

  FieldConversion conversion;
  AngleScales scales;
  std::int64_t blocks_per_row;
  unsigned first_block = 0;

  std::int64_t blocks() const { return blocks_per_row * conversion.height; }
  auto kind() const {
    return std::tuple(conversion.type, conversion.inverse, is_in_pairs(conversion.from, conversion.type),
                      is_in_pairs(conversion.to, conversion.type));
  }
};

cudaError_t launch(const Grid<FieldJob>& grid, const FieldJob& like, cudaStream_t stream);

}  // namespace warpline::kernels

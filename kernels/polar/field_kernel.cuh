#pragma once

#include "kernels/polar/field_kernel.h"

namespace warpline::kernels {

/// Reads or writes a field from one of its points on. `kInPairs` is what `is_in_pairs` says of the field.
template <typename Real, bool kInPairs>
class FieldCursor {
 public:
  template <typename Pointee>
  __device__ FieldCursor(const Field<Pointee>& field, std::int64_t row, std::int64_t index)
      : first_(kInPairs || field.first != nullptr ? math::place_in<Real>(field, field.first, row, index)
                                                  : nullptr),
        second_(field.second != nullptr ? math::place_in<Real>(field, field.second, row, index) : nullptr),
        step_(kInPairs ? 2 : field.step) {}

  using Pair = math::Pair<std::remove_const_t<Real>>;

  __device__ Pair load(std::int64_t point) const {
    if constexpr (kInPairs) {
      return *reinterpret_cast<const Pair*>(first_ + 2 * point);
    } else {
      return {first_ != nullptr ? first_[point * step_] : 1, second_[point * step_]};
    }
  }

  /// `offset` is in elements.
  __device__ void store_at(std::int64_t offset, Pair pair) const {
    if constexpr (kInPairs) {
      *reinterpret_cast<Pair*>(first_ + offset) = pair;
    } else {
      if (first_ != nullptr) first_[offset] = pair.first;
      if (second_ != nullptr) second_[offset] = pair.second;
    }
  }

  __device__ void store(std::int64_t point, Pair pair) const { store_at(point * step_, pair); }

 private:
  Real* first_;
  Real* second_;
  int step_;
};

}  // namespace warpline::kernels

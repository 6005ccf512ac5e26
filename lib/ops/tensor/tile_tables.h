#pragma once

#include <compare>
#include <vector>

#include "core/table_blob.h"
#include "kernels/tensor/transpose.h"

namespace warpline {

/// A transposition with its axes of length 1 dropped, and those merged that stay neighbours. The bytes of an
/// element are the last axis, or part of it.
struct Permutation {
  Shape lengths;
  /// The source's axis for each of the result's.
  std::vector<int> axes;

  /// `layout` must not be empty.
  static Permutation of(const Layout& layout, const std::vector<int>& axes);
  bool moves_nothing() const { return axes.size() <= 1; }

  auto operator<=>(const Permutation&) const = default;
};

/// The tables of a math::Transposition.
class TileTables {
 public:
  using Recipe = Permutation;

  explicit TileTables(const Permutation& permutation);

  ByteView blob() const { return blob_.bytes(); }
  std::size_t bytes() const { return blob().size(); }
  /// The transposition, over the copy of the blob at `base`.
  math::Transposition bind(const void* base) const;

 private:
  math::Transposition transposition_{};
  TableBlob blob_;
  std::size_t source_offsets_ = 0;
  std::size_t result_offsets_ = 0;
  std::size_t staged_words_ = 0;
};

}  // namespace warpline

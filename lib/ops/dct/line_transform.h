#pragma once

#include <compare>
#include <memory>
#include <mutex>
#include <optional>
#include <tuple>

#include "kernels/dct/fixed_dct.h"
#include "ops/fft/fft_tables.h"
#include "warpline/dct.h"

namespace warpline {

/// One of SciPy's forward transforms or the Hartley transform, for one length. An inverse is a forward
/// transform too.
struct LineRecipe {
  /// This type sums with cos + sin, whatever the basis.
  static constexpr int kHartley = 0;

  int length = 1;
  int type = 2;
  Basis basis = Basis::cos;
  Norm norm = Norm::ortho;

  LineRecipe inverse() const;
  /// The period of a line's extension.
  int period() const {
    return type == kHartley ? length
                            : 2 * (type != 1             ? length
                                   : basis == Basis::cos ? length - 1
                                                         : length + 1);
  }
  /// The length of the FFT in a math::PairedDct.
  int fft_length() const { return type == 1 ? period() : length; }
  bool is_type_2_or_3() const { return type == 2 || type == 3; }
  auto operator<=>(const LineRecipe&) const = default;
};

/// The tables of a math::PairedDct.
template <typename Real, int kLargestRadix>
class PairedTables {
 public:
  explicit PairedTables(const LineRecipe& recipe)
      : PairedTables(recipe, FftLayout(recipe.fft_length(), kLargestRadix)) {}

  math::PairedDct<Real> bind(const void* base) const;
  ByteView bytes() const { return blob_.bytes(); }
  const std::vector<int>& radices() const { return radices_; }

 private:
  PairedTables(const LineRecipe& recipe, const FftLayout& layout);

  LineRecipe line_;
  std::vector<int> radices_;
  TableBlob blob_;
  FftTables<Real> fft_;
  std::size_t sample_slots_ = 0;
  std::optional<std::size_t> sample_factors_;
  std::size_t mirror_slots_ = 0;
  std::size_t mirror_factors_ = 0;
};

/// One of math::for_each_fixed_plan, as values.
struct FixedPlanFacts {
  int number;
  int first_radix;
  int middle_radix;
  int points;
  bool convolves;
  int slots;
  int team_size;
  int most_threads;
};

std::optional<FixedPlanFacts> fixed_plan_for(int length);

/// The tables of a math::FixedDct. The length must have a plan.
struct FixedTables {
  explicit FixedTables(const LineRecipe& recipe);
  math::FixedDct bind(const void* base) const;

  LineRecipe line;
  TableBlob blob;
  std::size_t first_twiddles;
  std::size_t middle_twiddles;
  std::size_t turns;
  std::size_t chirp = 0;
  std::size_t filter = 0;
};

/// The tables of a math::GeneralDct.
struct GeneralTables {
  explicit GeneralTables(const LineRecipe& recipe);
  math::GeneralDct bind(const void* base) const;

  int period;
  TableBlob blob;
  std::size_t before;
  std::size_t after;
};

/// The transform of at most 8 points as an 8x8 matrix of floats, [output][input], padded with zeros.
struct MatrixTables {
  explicit MatrixTables(const LineRecipe& recipe);

  TableBlob blob;
};

/// A transform with its tables. Each kind is made when it is first asked for, since which are needed
/// depends on the device. Thread-safe.
class LineTransform {
 public:
  using Recipe = LineRecipe;

  explicit LineTransform(const Recipe& recipe) : recipe_(recipe) {}

  const Recipe& recipe() const { return recipe_; }
  /// About what one kind of tables takes, at most.
  std::size_t bytes() const { return std::size_t{128} * recipe_.length; }

  template <typename Tables>
  const Tables& tables() const {
    auto& lazy = std::get<Lazy<Tables>>(tables_);
    const std::lock_guard lock(mutex_);
    if (!lazy) lazy = std::make_unique<const Tables>(recipe_);
    return *lazy;
  }

 private:
  template <typename Tables>
  using Lazy = std::unique_ptr<const Tables>;

  Recipe recipe_;
  mutable std::mutex mutex_;
  mutable std::tuple<
      Lazy<PairedTables<float, math::kLargestRadix>>, Lazy<PairedTables<double, math::kLargestRadix>>,
      Lazy<PairedTables<float, math::kLargestHostRadix>>, Lazy<PairedTables<double, math::kLargestHostRadix>>,
      Lazy<FixedTables>, Lazy<GeneralTables>, Lazy<MatrixTables>>
      tables_;
};

}  // namespace warpline

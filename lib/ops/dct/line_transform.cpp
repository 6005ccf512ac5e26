#include "ops/dct/line_transform.h"

#include <cmath>
#include <numbers>

namespace warpline {
namespace {

using Complexes = std::vector<math::Complex<double>>;

/// SciPy's definitions in one form: y[k] = scale * output_weight(k) * the sum over n of
/// input_weight(n) * x[n] * cos or sin(2 pi (n + a) (k + b) / period), where a and b are 0, 1/2 or 1.
struct Definition {
  const LineRecipe& line;

  bool is_sine() const { return line.basis == Basis::sin; }
  int twice_a() const { return line.type == 2 || line.type == 4 ? 1 : is_sine() ? 2 : 0; }
  int twice_b() const { return line.type == 3 || line.type == 4 ? 1 : is_sine() ? 2 : 0; }

  /// Whether index + offset lies on an axis of symmetry, and so occurs once in a period and not twice.
  bool is_on_axis(int index, int twice_offset) const {
    return (2 * index + twice_offset) % line.period() == 0;
  }

  double input_weight(int n) const {
    return !is_on_axis(n, twice_a()) ? 2 : line.norm == Norm::ortho ? std::numbers::sqrt2 : 1;
  }
  double output_weight(int k) const {
    return line.norm == Norm::ortho && is_on_axis(k, twice_b()) ? std::numbers::sqrt2 / 2 : 1;
  }
  double scale() const {
    return line.norm == Norm::ortho     ? 1 / std::sqrt(line.period())
           : line.norm == Norm::forward ? 1.0 / line.period()
                                        : 1;
  }

  math::Complex<double> before(int n) const {
    return turn(std::int64_t{n} * twice_b(), 2 * std::int64_t{line.period()}) *
           math::Complex<double>{input_weight(n), 0};
  }

  math::Complex<double> after(int k) const {
    const double weight = scale() * output_weight(k);
    return turn(twice_a() * (2 * std::int64_t{k} + twice_b()), 4 * std::int64_t{line.period()}) *
           (is_sine() ? math::Complex<double>{0, weight} : math::Complex<double>{weight, 0});
  }
};

/// Returns the weight of the first coefficient in the paired form, which computes a sine transform as a
/// cosine transform.
double first_weight(const LineRecipe& recipe) {
  const LineRecipe cosine{recipe.length, recipe.type, Basis::cos, recipe.norm};
  return recipe.type == 2 ? Definition{cosine}.output_weight(0) : Definition{cosine}.input_weight(0);
}

Complexes turns_of(const LineRecipe& recipe, int count) {
  const math::Complex<double> scale{Definition{recipe}.scale(), 0};
  Complexes turns(count);
  for (int k = 0; k < count; ++k) turns[k] = turn(k, 4 * std::int64_t{recipe.length}) * scale;
  return turns;
}

}  // namespace

LineRecipe LineRecipe::inverse() const {
  return {length, can_pair() ? 5 - type : type, basis,
          norm == Norm::ortho     ? norm
          : norm == Norm::forward ? Norm::backward
                                  : Norm::forward};
}

template <typename Real, int kLargestRadix>
PairedTables<Real, kLargestRadix>::PairedTables(const LineRecipe& recipe)
    : line(recipe), fft(recipe.length, kLargestRadix, blob) {
  Complexes table = turns_of(recipe, recipe.length / 2 + 1);
  table[0].re *= first_weight(recipe);
  turns = append_rounded<Real>(blob, table);
}

template <typename Real, int kLargestRadix>
math::PairedDct<Real> PairedTables<Real, kLargestRadix>::bind(const void* base) const {
  return {fft.bind(base), TableBlob::at<math::Complex<Real>>(base, turns), line.type == 3,
          line.basis == Basis::sin};
}

template struct PairedTables<float, math::kLargestRadix>;
template struct PairedTables<double, math::kLargestRadix>;
template struct PairedTables<float, math::kLargestHostRadix>;
template struct PairedTables<double, math::kLargestHostRadix>;

std::optional<FixedPlanFacts> fixed_plan_for(int length) {
  std::optional<FixedPlanFacts> found;
  int number = 0;
  math::for_each_fixed_plan([&](auto plan) {
    using Plan = decltype(plan);
    const bool serves = Plan::kConvolves
                            ? 4 * length > Plan::kPoints && 2 * length < Plan::kPoints && !is_smooth(length)
                            : length == Plan::kPoints;
    if (serves) {
      found = {number,           Plan::kFirstRadix, Plan::kMiddleRadix, Plan::kPoints,
               Plan::kConvolves, Plan::kSlots,      Plan::kTeamSize,    Plan::kMostThreads};
    }
    ++number;
  });
  return found;
}

FixedTables::FixedTables(const LineRecipe& recipe) : line(recipe) {
  const FixedPlanFacts plan = fixed_plan_for(recipe.length).value();
  const auto twiddles_of = [&](int radix, int span) {
    Complexes twiddles;
    append_twiddles(twiddles, radix, span);
    return append_rounded<float>(blob, twiddles);
  };
  first_twiddles = twiddles_of(plan.first_radix, plan.points);
  middle_twiddles = twiddles_of(plan.middle_radix, plan.points / plan.first_radix);
  turns = append_rounded<float>(blob, turns_of(recipe, plan.points / 2));
  if (!plan.convolves) return;
  Complexes table = chirp_of(recipe.length);
  filter = append_rounded<float>(blob, filter_of(table, plan.points));
  table.resize(plan.points / 2);
  chirp = append_rounded<float>(blob, table);
}

math::FixedDct FixedTables::bind(const void* base) const {
  const auto at = [&](std::size_t offset) { return TableBlob::at<math::Complex<float>>(base, offset); };
  return {line.length,        line.basis == Basis::sin,
          at(first_twiddles), at(middle_twiddles),
          at(turns),          static_cast<float>(first_weight(line)),
          at(chirp),          at(filter)};
}

GeneralTables::GeneralTables(const LineRecipe& recipe) : period(recipe.period()) {
  const Definition definition{recipe};
  Complexes table(recipe.length);
  for (int n = 0; n < recipe.length; ++n) table[n] = definition.before(n);
  before = blob.append(table);
  for (int k = 0; k < recipe.length; ++k) table[k] = definition.after(k);
  after = blob.append(table);
}

math::GeneralDct GeneralTables::bind(const void* base) const {
  return {TableBlob::at<math::Complex<double>>(base, before),
          TableBlob::at<math::Complex<double>>(base, after), period};
}

MatrixTables::MatrixTables(const LineRecipe& recipe) {
  constexpr int kSide = 8;
  const Definition definition{recipe};
  std::vector<float> matrix(kSide * kSide);
  for (int k = 0; k < recipe.length; ++k) {
    for (int n = 0; n < recipe.length; ++n) {
      matrix[k * kSide + n] =
          static_cast<float>((definition.before(n) * turn(n * k, recipe.period()) * definition.after(k)).re);
    }
  }
  blob.append(matrix);
}

}  // namespace warpline

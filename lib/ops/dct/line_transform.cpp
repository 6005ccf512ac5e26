#include "ops/dct/line_transform.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace warpline {
namespace {

using Complexes = std::vector<math::Complex<double>>;

/// SciPy's definitions in one form: y[k] = scale * output_weight(k) * the sum over n of
/// input_weight(n) * x[n] * cos or sin(2 pi (n + a) (k + b) / period), where a and b are 0, 1/2 or 1. The
/// Hartley transform has cos + sin, and no weights.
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
    if (line.type == LineRecipe::kHartley) return {1, 0};
    return turn(std::int64_t{n} * twice_b(), 2 * std::int64_t{line.period()}) *
           math::Complex<double>{input_weight(n), 0};
  }

  math::Complex<double> after(int k) const {
    if (line.type == LineRecipe::kHartley) return {scale(), scale()};
    const double weight = scale() * output_weight(k);
    return turn(twice_a() * (2 * std::int64_t{k} + twice_b()), 4 * std::int64_t{line.period()}) *
           (is_sine() ? math::Complex<double>{0, weight} : math::Complex<double>{weight, 0});
  }
};

/// Returns the weight of the first coefficient of type 2 or 3, where a sine transform is computed as a cosine
/// transform.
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

/// Tells how a line goes through the FFT of a math::PairedDct. Types 2 and 3 follow Makhoul ("A fast cosine
/// transform in one and two dimensions", 1980), whose order of the samples serves type 4 too. Their sine
/// transforms are the cosine transforms with every other sample negated and the coefficients reversed. The
/// other types take their Definition as it is.
struct PairedForm {
  const LineRecipe& line;

  struct Sample {
    int point;
    math::Complex<double> factor;
  };

  /// The factor is that of the frequency `low`, and its conjugate is that of `high`.
  struct Mirror {
    int low;
    int high;
    math::Complex<double> factor;
  };

  bool reorders() const { return line.type >= 2; }
  bool is_reversed() const { return reorders() && line.basis == Basis::sin; }
  int mirror_sum() const { return line.type == 1 ? -1 : line.type == 4 ? line.length - 1 : line.length; }
  int mirrors() const { return line.type == 1 ? line.length : mirror_sum() / 2 + 1; }

  Sample sample(int n) const {
    if (!reorders()) return {n, Definition{line}.before(n)};
    // Even samples go up from the front, odd ones down from the back.
    const int point = n % 2 == 0 ? n / 2 : line.length - 1 - n / 2;
    const math::Complex<double> sign{n % 2 != 0 && is_reversed() != (line.type == 4) ? -1.0 : 1.0, 0};
    return {point, line.type == 4 ? turn(point, 2 * std::int64_t{line.length}) * sign : sign};
  }

  Mirror mirror(int k) const {
    const Definition definition{line};
    const int points = line.fft_length();
    const auto scaled = [](math::Complex<double> z, double scale) {
      return z * math::Complex<double>{scale, 0};
    };
    if (!reorders())
      return {k, (2 * points - k - definition.twice_b()) % points, scaled(definition.after(k), 0.5)};
    if (line.type == 4)
      return {k, points - 1 - k, scaled(turn(2 * k + 1, 8 * std::int64_t{points}), definition.scale())};
    return {
        k, (points - k) % points,
        scaled(turn(k, 4 * std::int64_t{points}), definition.scale() * (k == 0 ? first_weight(line) : 1))};
  }
};

}  // namespace

LineRecipe LineRecipe::inverse() const {
  return {length, is_type_2_or_3() ? 5 - type : type, basis,
          norm == Norm::ortho     ? norm
          : norm == Norm::forward ? Norm::backward
                                  : Norm::forward};
}

template <typename Real, int kLargestRadix>
PairedTables<Real, kLargestRadix>::PairedTables(const LineRecipe& recipe, const FftLayout& layout)
    : line_(recipe), radices_(layout.radices()), fft_(layout, blob_) {
  const PairedForm form{recipe};
  const bool is_transposed = recipe.type == 3;
  const auto port_of = [&](int point, bool is_input) {
    return is_input ? layout.input(point) : layout.output(point);
  };

  std::vector<int> slots(recipe.length);
  std::vector<math::Complex<Real>> factors(recipe.length);
  for (int n = 0; n < recipe.length; ++n) {
    const PairedForm::Sample sample = form.sample(n);
    const FftLayout::Port port = port_of(sample.point, !is_transposed);
    slots[n] = port.slot;
    factors[n] = rounded<Real>(port.factor * sample.factor);
  }
  sample_slots_ = blob_.append(slots);
  if (std::ranges::any_of(factors, [](const auto& factor) { return factor.re != 1 || factor.im != 0; }))
    sample_factors_ = blob_.append(factors);

  std::vector<math::MirrorSlots> mirror_slots(form.mirrors());
  std::vector<math::MirrorFactors<Real>> mirror_factors(form.mirrors());
  for (int k = 0; k < form.mirrors(); ++k) {
    const PairedForm::Mirror mirror = form.mirror(k);
    const FftLayout::Port low = port_of(mirror.low, is_transposed);
    const FftLayout::Port high = port_of(mirror.high, is_transposed);
    mirror_slots[k] = {low.slot, high.slot};
    mirror_factors[k] = {rounded<Real>(low.factor * mirror.factor),
                         rounded<Real>(high.factor * conjugate(mirror.factor))};
  }
  mirror_slots_ = blob_.append(mirror_slots);
  mirror_factors_ = blob_.append(mirror_factors);
}

template <typename Real, int kLargestRadix>
math::PairedDct<Real> PairedTables<Real, kLargestRadix>::bind(const void* base) const {
  const PairedForm form{line_};
  return {.fft = fft_.bind(base),
          .length = line_.length,
          .sample_slots = TableBlob::at<int>(base, sample_slots_),
          .sample_factors =
              sample_factors_ ? TableBlob::at<math::Complex<Real>>(base, *sample_factors_) : nullptr,
          .mirrors = form.mirrors(),
          .mirror_slots = TableBlob::at<math::MirrorSlots>(base, mirror_slots_),
          .mirror_factors = TableBlob::at<math::MirrorFactors<Real>>(base, mirror_factors_),
          .mirror_sum = form.mirror_sum(),
          .high_sign = static_cast<Real>(line_.type == LineRecipe::kHartley ? -1 : 1),
          .is_reversed = form.is_reversed(),
          .is_transposed = line_.type == 3};
}

template class PairedTables<float, math::kLargestRadix>;
template class PairedTables<double, math::kLargestRadix>;
template class PairedTables<float, math::kLargestHostRadix>;
template class PairedTables<double, math::kLargestHostRadix>;

std::optional<FixedPlanFacts> fixed_plan_for(int length) {
  std::optional<FixedPlanFacts> found;
  int number = 0;
  math::for_each_fixed_plan([&](auto plan) {
    using Plan = decltype(plan);
    const bool serves = Plan::kConvolves
                            ? 4 * length > Plan::kPoints && 2 * length < Plan::kPoints && !is_smooth(length)
                            : length == Plan::kPoints;
    if (serves && !found) {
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

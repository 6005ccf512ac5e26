#include "ops/align/align_report.h"

#include "core/message.h"
#include "ops/homography/fit_report.h"

namespace warpline {
namespace {

/// Returns nothing for the verdicts that a table can have too.
std::optional<std::string> reason_for(const AlignResult& result) {
  using enum math::Verdict;
  switch (result.fit.verdict) {
    case no_features:
      return "the image has next to no features: it is blank, blurred or tiny";
    case no_reference_features:
      return "the reference has next to no features: it is blank, blurred or tiny";
    case features_disagree:
      return fmt::format(
          "the best model has {} distinct inliers among {} matches, and under 8 of them, or under half, "
          "agree with it in direction and size",
          result.fit.support, result.matches);
    case few_stars:
      return fmt::format("the image has fewer than {} stars", StarList::kLeast);
    case few_reference_stars:
      return fmt::format("the reference has fewer than {} stars", StarList::kLeast);
    case stars_unmatched:
      return "the stars make no pattern that the reference has too";
    case no_correlation:
      return "no shift, turn or zoom makes the image look like the reference";
    case pictures_disagree:
      return message(
          "under the best matrix only {:.0f}% of the detail lines up; if just a part should, give its "
          "`region`{}",
          100 * result.agreement,
          result.model != Model::homography ? message(", or else try a richer `model`") : "");
    case ambiguous:
      return "the pattern repeats, so several matrices fit it about equally well";
    case overlaid:
      return message(
          "a small part, such as a date stamp or a rim, stays in place while the rest moves or changes; "
          "give the `region` that should line up");
    case uncertain:
      return message(
          "the best matrix may be off by {} at a corner; choose a `model` that suits the motion, or "
          "raise `threshold`",
          result.fit.error < 1000 ? fmt::format("{:.1f} pixels", result.fit.error) : "any distance");
    case drifted:
      return message(
          "along the sequence the errors add up to {:.1f} pixels; choose a simpler `model`, or raise "
          "`threshold`",
          result.fit.error);
    default:
      return std::nullopt;
  }
}

}  // namespace

HomographyFit fit_of(const AlignResult& result) {
  math::FitResult shown = result.fit;
  // The origin may lie on the horizon.
  const double norm = std::sqrt(shown.matrix.squared_norm());
  const bool has_last = std::abs(shown.matrix.w.z) > 1e-12 * norm;
  shown.matrix = shown.matrix * (1 / (has_last ? shown.matrix.w.z : norm));
  if (has_last) shown.matrix.w.z = 1;
  HomographyFit fit = fit_of(shown, result.matches, result.model);
  fit.reason = reason_for(result).value_or(fit.reason);
  if (result.has_tried_all && !fit.matrix && !is_on_matrix(result.fit.verdict))
    fit.reason += "; nor do the levels match under any shift, turn or zoom";
  fit.match = result.match;
  if (result.agreement >= 0) fit.agreement = result.agreement;
  return fit;
}

InputError failure_of(const HomographyFit& fit) {
  return {ErrorCode::unreliable, "no reliable alignment: " + fit.reason};
}

HomographyFit read_alignment(const Named<Payload>& observed) {
  HomographyFit fit = fit_of(*observed.at("alignment").data.as<const AlignResult>());
  if (const Payload* mask = observed.find("mask"))
    fit.inlier_mask.assign(mask->data.data(), mask->data.data() + fit.matches);
  return fit;
}

}  // namespace warpline

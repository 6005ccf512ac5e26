#include "ops/homography/fit_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>

namespace warpline {
namespace {

std::string reason_for(const math::FitResult& result, std::int64_t matches) {
  using enum math::Verdict;
  const std::string support =
      fmt::format("the best model has {} distinct inliers among {} matches", result.support, matches);
  switch (result.verdict) {
    case too_few:
      return fmt::format("a homography needs at least 4 matches, and there are {}", matches);
    case not_finite:
      return "a coordinate is not a finite number";
    case no_features:
      return "the image has next to no features: it is blank, blurred or tiny";
    case no_reference_features:
      return "the reference has next to no features: it is blank, blurred or tiny";
    case features_disagree:
      return support + ", and under 8 of them, or under half, agree with it in direction and size";
    case extrapolated:
      return support +
             message(", but they lie in too small a part of the picture to fix the rest within `threshold`");
    case too_few_distinct:
      return fmt::format("the {} matches have fewer than 4 distinct points", matches);
    case collinear:
      return "the points are collinear, or all but one are, so they do not fix a homography";
    case inliers_collinear:
      return support + ", and nearly all are collinear or in one spot";
    case lost_in_noise:
      return message(
          "the targets are spread no wider than the errors of the fit; if they are not in pixels, set "
          "`threshold`");
    case chance:
      return support + ", which chance or a repeating pattern explains";
    case folded:
      return support + ", and its horizon runs between them";
    case flattened:
      return support + ", and it flattens them to a line";
    default:
      return message("no model was found that has 4 distinct matches within `threshold`");
  }
}

}  // namespace

HomographyFit fit_of(const math::FitResult& result, std::int64_t matches) {
  if (result.verdict != math::Verdict::reliable)
    return {.reason = reason_for(result, matches), .matches = matches};
  return {.matrix = std::bit_cast<Homography>(result.matrix),
          .matches = matches,
          .inliers = result.inliers,
          .rms = result.rms};
}

std::vector<HomographyFit> read_fits(const Named<Payload>& observed, const TableStarts& starts,
                                     FitMethod method) {
  const auto* results = observed.at("fits").data.as<const math::FitResult>();
  const Payload* masks = observed.find("masks");
  std::vector<HomographyFit> fits;
  for (std::size_t table = 0; table + 1 < starts.size(); ++table) {
    const math::FitResult& result = results[table];
    HomographyFit& fit =
        fits.emplace_back(fit_of(result, static_cast<int>(starts[table + 1] - starts[table])));
    if (masks != nullptr) {
      const ByteView mask = masks->data.view().subspan(starts[table], fit.matches);
      fit.inlier_mask.assign(mask.begin(), mask.end());
    }
    if (method == FitMethod::lsq && result.verdict >= math::Verdict::no_model)
      fit.reason += message("; least squares bears no outlier, so try `method` msac");
  }
  return fits;
}

std::string json_of(const Homography& matrix) {
  const auto row = [&](int first) {
    return fmt::format("[{}]", fmt::join(std::span(matrix).subspan(first, 3), ", "));
  };
  return fmt::format("[{}, {}, {}]", row(0), row(3), row(6));
}

std::string json_of(const HomographyFit& fit, bool with_mask, std::optional<std::span<const double>> rows) {
  std::string json =
      fmt::format(R"({{"version": 1, "reliable": {}, "matrix": {}, "matches": {}, "inliers": {}, "rms": {})",
                  fit.matrix.has_value(), fit.matrix ? json_of(*fit.matrix) : "null", fit.matches,
                  fit.inliers, fit.matrix ? fmt::format("{}", fit.rms) : "null");
  if (!fit.matrix) json += fmt::format(R"(, "reason": "{}")", fit.reason);
  if (with_mask) json += fmt::format(R"(, "inlier_mask": [{}])", fmt::join(fit.inlier_mask, ", "));
  if (!rows) return json + "}";
  json += R"(, "points": [)";
  for (std::size_t i = 0; i < rows->size(); i += 4)
    json += fmt::format("{}[{:.9g}]", i == 0 ? "" : ", ", fmt::join(rows->subspan(i, 4), ", "));
  return json + "]}";
}

}  // namespace warpline

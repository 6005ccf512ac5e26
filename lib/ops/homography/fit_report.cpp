#include "ops/homography/fit_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>

namespace warpline {
namespace {

std::string reason_for(const math::FitResult& result, std::int64_t matches, Model model) {
  using enum math::Verdict;
  const int least = math::sample_size_of(model);
  const std::string support =
      fmt::format("the best model has {} distinct inliers among {} matches", result.support, matches);
  switch (result.verdict) {
    case too_few:
      return fmt::format("the model {} needs at least {} match{}, and there are {}", name_of(model), least,
                         least == 1 ? "" : "es", matches);
    case not_finite:
      return "a coordinate is not a finite number";
    case extrapolated:
      return support + message(
                           ", but they lie in too small a part of the picture to fix the rest; a simpler "
                           "`model` may hold");
    case too_few_distinct:
      return fmt::format("the {} matches have fewer than {} distinct points", matches, least);
    case collinear:
      return "the points are collinear, or all but one are, so they do not fix the matrix";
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
      return message("no model was found that has {} distinct matches within `threshold`", least);
  }
}

}  // namespace

std::string_view name_of(Model model) {
  constexpr std::array kNames{"translation", "rigid", "similarity", "affine", "homography"};
  return kNames.at(static_cast<std::size_t>(model));
}

HomographyFit fit_of(const math::FitResult& result, std::int64_t matches, Model model) {
  using enum math::Verdict;
  if (result.verdict != reliable) {
    const bool may_be_too_simple =
        model != Model::homography && (result.verdict == no_model || result.verdict == chance);
    return {.reason = reason_for(result, matches, model) +
                      (may_be_too_simple ? message("; a richer `model` may fit") : ""),
            .matches = matches,
            .model = model};
  }
  HomographyFit fit{.matrix = std::bit_cast<Homography>(result.matrix),
                    .matches = matches,
                    .inliers = result.inliers,
                    .rms = result.rms,
                    .model = model,
                    .error = result.error};
  if (result.rival_inliers > 0) fit.rival = {std::bit_cast<Homography>(result.rival), result.rival_inliers};
  return fit;
}

std::vector<HomographyFit> read_fits(const Named<Payload>& observed, const TableStarts& starts,
                                     const math::FitSettings& settings) {
  const auto* results = observed.at("fits").data.as<const math::FitResult>();
  const Payload* masks = observed.find("masks");
  std::vector<HomographyFit> fits;
  for (std::size_t table = 0; table + 1 < starts.size(); ++table) {
    const math::FitResult& result = results[table];
    HomographyFit& fit = fits.emplace_back(fit_of(result, starts[table + 1] - starts[table], settings.model));
    if (masks != nullptr) {
      const ByteView mask = masks->data.view().subspan(starts[table], fit.matches);
      fit.inlier_mask.assign(mask.begin(), mask.end());
    }
    if (settings.method == math::FitSettings::Method::lsq && result.verdict >= math::Verdict::no_model)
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
  json += fmt::format(R"(, "model": "{}", "error": {})", name_of(fit.model),
                      fit.matrix ? fmt::format("{:.3g}", fit.error) : "null");
  if (fit.match) {
    constexpr std::array kNames{"auto", "features", "intensity", "stars"};
    json +=
        fmt::format(R"(, "match": "{}", "agreement": {})", kNames.at(static_cast<std::size_t>(*fit.match)),
                    fit.agreement ? fmt::format("{:.3f}", *fit.agreement) : "null");
  }
  if (fit.rival)
    json += fmt::format(R"(, "rival": {{"matrix": {}, "inliers": {}}})", json_of(fit.rival->matrix),
                        fit.rival->inliers);
  if (!fit.matrix) json += fmt::format(R"(, "reason": "{}")", fit.reason);
  if (with_mask) json += fmt::format(R"(, "inlier_mask": [{}])", fmt::join(fit.inlier_mask, ", "));
  if (!rows) return json + "}";
  json += R"(, "points": [)";
  for (std::size_t i = 0; i < rows->size(); i += 4)
    json += fmt::format("{}[{:.9g}]", i == 0 ? "" : ", ", fmt::join(rows->subspan(i, 4), ", "));
  return json + "]}";
}

}  // namespace warpline

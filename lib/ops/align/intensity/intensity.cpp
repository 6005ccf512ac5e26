#include "ops/align/intensity/intensity.h"

#include <algorithm>
#include <cmath>

namespace warpline {
namespace {

using math::Verdict;

/// Where nothing but the pictures' agreement speaks for a matrix, it is held to more than a match of features
/// is.
constexpr double kLeastShareAlone = 0.65;

std::vector<math::Match<double>> points_of(const std::vector<LineMatch>& matches) {
  std::vector<math::Match<double>> points;
  for (const LineMatch& match : matches) {
    if (points.empty() || points.back().u != match.to.x || points.back().v != match.to.y)
      points.push_back({match.from.x, match.from.y, match.to.x, match.to.y, 1});
  }
  return points;
}

/// Tells whether a second matrix explains the pictures about as well as the first.
bool rivals(const Agreement& second, const Agreement& first) {
  return second.share() >= 0.8 * first.share() && second.agreeing >= 0.5 * first.agreeing;
}

/// Tells whether a finer level's fit is the better one. The detail of a picture with little depth of field
/// lies in one band, which can feign a tilt. So a richer model that is far from the coarse fit must also be
/// the more precise.
bool improves_on(const LineFit& fine, const LineFit& coarse, const Standards& standards) {
  const bool is_feigned = fine.model > coarse.model && fine.error > coarse.uncertainty() &&
                          standards.distance(fine.matrix, coarse.matrix) > standards.threshold;
  return fine.doubt < coarse.doubt && !is_feigned;
}

}  // namespace

bool is_held_back(const LineFit& fine, const LineFit& coarse, const Standards& standards) {
  const double apart = standards.distance(coarse.matrix, fine.matrix);
  return apart > 3 * coarse.error + 0.05 &&
         standards.distance(fine.matrix) < standards.distance(coarse.matrix) - apart / 2;
}

Thumbnail IntensityMatcher::thumbnail_of(Pyramid& pyramid, int level, int side) {
  const math::Plane whole = pyramid.level(bench_, level);
  Thumbnail middle{std::min(whole.width, side), std::min(whole.height, side)};
  const int left = (whole.width - middle.width) / 2;
  const int top = (whole.height - middle.height) / 2;
  const std::vector<float> rows =
      bench_.read(whole.row(top), static_cast<std::size_t>(middle.height) * whole.width);
  for (int y = 0; y < middle.height; ++y) {
    for (int x = left; x < left + middle.width; ++x) {
      const bool is_hidden = pictures_.overlay != nullptr &&
                             pictures_.overlay->is_near(
                                 {math::from_level(x, level), math::from_level(top + y, level)}, 2 << level);
      middle.values.push_back(is_hidden ? NAN : rows[y * whole.width + x]);
    }
  }
  return middle;
}

Comparison IntensityMatcher::compare(const Matrix& matrix, int level) {
  Comparison comparison(bench_, pictures_, matrix, level);
  Comparison::run(bench_, std::array{&comparison});
  return comparison;
}

IntensityMatcher::Judgement IntensityMatcher::judge(const Matrix& matrix, std::optional<Agreement> usual) {
  constexpr double kEnoughTiles = 40;
  constexpr double kLeastShareOfFinest = 0.3;
  constexpr double kClearShare = 0.8;
  const auto evidence_of = [](const Agreement& agreement) {
    return agreement.agreeing + agreement.differing;
  };
  const Comparison::Levels levels = Comparison::levels_for(pictures_, matrix);
  const double tolerance = std::max(standards_.threshold, std::ldexp(2, levels.usual));
  Judgement best;
  for (int level = levels.usual; level <= levels.coarsest && evidence_of(best.agreement) < kEnoughTiles;
       ++level) {
    const Agreement found =
        usual && level == levels.usual ? *usual : compare(matrix, level).agreement(tolerance);
    if (evidence_of(found) > evidence_of(best.agreement)) {
      best = {found, level};
    } else if (evidence_of(best.agreement) > 2) {
      break;
    }
  }
  // The finest detail of a living cell changes from one frame to the next. A large picture is forgiven that
  // by its usual level, and a small one here.
  if (best.level == 0 && levels.coarsest > 0 && best.agreement.share() > kLeastShareOfFinest &&
      best.agreement.share() < kLeastShareAlone) {
    if (const Agreement coarser = compare(matrix, 1).agreement(); coarser.share() > kClearShare)
      best = {coarser, 1};
  }
  return best;
}

// Fine levels are the more precise until noise or blur takes their detail, so the level with the least doubt
// counts.
std::optional<Finding> IntensityMatcher::refine(Matrix matrix, int first_level) {
  constexpr int kMostSteps = 8;
  constexpr double kPreciseEnough = 0.01;
  // What interpolation does to a shift of the whole picture is the same in every tile.
  constexpr double kBiasInPixels = 0.004;
  std::optional<Finding> best;
  std::optional<Finding> coarser;
  for (int level = first_level; level >= 0; --level) {
    const double spacing = 1 << level;
    std::optional<Finding> found;
    for (int step = 0; step < kMostSteps; ++step) {
      const Comparison::Levels levels = Comparison::levels_for(pictures_, matrix);
      if (level < levels.finest || level > levels.coarsest) break;
      const std::vector<LineMatch> matches = compare(matrix, level).line_matches();
      const std::optional<LineFit> fit = fit_lines(matches, matrix, standards_.scope);
      const double moved = fit ? standards_.distance(matrix, fit->matrix) : HUGE_VAL;
      if (!(moved < math::Tile::kSide * spacing)) break;
      found = {Verdict::reliable, *fit, std::nullopt, points_of(matches)};
      found->fit.error = std::hypot(fit->error, kBiasInPixels * spacing);
      matrix = fit->matrix;
      if (moved < std::max(0.03 * spacing, std::min(fit->error / 2, 0.2 * spacing))) break;
    }
    if (best && found && is_held_back(found->fit, best->fit, standards_)) {
      // The level before has some of that pattern too, so a still coarser one is better if it is precise
      // enough.
      if (coarser && standards_.verdict_on(coarser->fit, 1, 0) == Verdict::reliable) return coarser;
      best->fit.error =
          std::hypot(best->fit.error, standards_.distance(best->fit.matrix, found->fit.matrix) / 2);
      break;
    }
    const bool has_usable_fit = best && std::isfinite(best->fit.doubt);
    if (has_usable_fit && !(found && improves_on(found->fit, best->fit, standards_))) break;
    if (!found) continue;
    if (best) {
      standards_.cross_check(found->fit, best->fit);
    } else if (level < first_level) {
      cross_check_on(first_level, found->fit);
    }
    coarser = std::exchange(best, std::move(found));
    if (best->fit.doubt < kPreciseEnough) break;
  }
  return best;
}

void IntensityMatcher::cross_check_on(int level, LineFit& fit) {
  const Comparison::Levels levels = Comparison::levels_for(pictures_, fit.matrix);
  level = std::min(level, levels.coarsest);
  if (level < levels.finest) return;
  if (const auto other = fit_lines(compare(fit.matrix, level).line_matches(), fit.matrix, standards_.scope))
    standards_.cross_check(fit, *other);
}

Finding IntensityMatcher::polish(const Matrix& start) {
  const Comparison::Levels levels = Comparison::levels_for(pictures_, start);
  std::optional<Candidate> found = try_start(start, std::min(levels.usual + 2, levels.coarsest));
  return found ? std::move(found->finding) : Finding{Verdict::no_correlation};
}

std::optional<IntensityMatcher::Candidate> IntensityMatcher::try_start(const Matrix& start, int level) {
  std::optional<Finding> found = refine(start, level);
  if (!found) return std::nullopt;
  const Judgement judgement = judge(found->fit.matrix);
  found->agreement = judgement.agreement.share();
  found->verdict = standards_.verdict_on(found->fit, *found->agreement, kLeastAgreement);
  return Candidate{std::move(*found), judgement};
}

bool IntensityMatcher::repeats(const Candidate& candidate) {
  constexpr int kSide = 256;
  const int level = candidate.judgement.level;
  const double spacing = 1 << level;
  return std::ranges::any_of(periods_of(thumbnail_of(pictures_.reference, level, kSide)), [&](Point period) {
    const Matrix other = translation(period.x * spacing, period.y * spacing) * candidate.finding.fit.matrix;
    const Comparison::Levels levels = Comparison::levels_for(pictures_, other);
    return level >= levels.finest && level <= levels.coarsest &&
           rivals(compare(other, level).agreement(), candidate.judgement.agreement);
  });
}

Finding IntensityMatcher::best_of(const std::vector<Matrix>& starts, int level) {
  constexpr double kLeastTiles = 5;
  constexpr double kLeastOverlap = 0.2;
  constexpr double kMostZoom = 1.5;
  const Size reference = pictures_.reference.size();
  const Size picture = pictures_.picture.size();
  const auto smaller_area =
      static_cast<double>(std::min(reference.width * reference.height, picture.width * picture.height));

  std::vector<Candidate> passed;
  for (const Matrix& start : starts) {
    const auto is_near = [&](const Matrix& matrix, double distance) {
      return std::ranges::any_of(passed, [&](const Candidate& other) {
        return standards_.distance(other.finding.fit.matrix, matrix) < distance;
      });
    };
    if (standards_.scope.overlap(start).area() < kLeastOverlap * smaller_area || is_near(start, 2 << level))
      continue;
    std::optional<Candidate> found = try_start(start, level);
    if (!found) continue;
    const LineFit& fit = found->finding.fit;
    const Overlap overlap = standards_.scope.overlap(fit.matrix);
    const Agreement& agreement = found->judgement.agreement;
    if (agreement.share() >= kLeastShareAlone && agreement.agreeing >= kLeastTiles &&
        overlap.area() >= kLeastOverlap * smaller_area &&
        std::abs(std::log(overlap.picture_scale())) < std::log(kMostZoom) &&
        !is_near(fit.matrix, standards_.threshold + 3 * fit.error))
      passed.push_back(std::move(*found));
  }
  if (passed.empty()) return {Verdict::no_correlation};
  std::ranges::stable_sort(passed, std::greater(),
                           [](const Candidate& one) { return one.judgement.agreement.share(); });
  Candidate& best = passed.front();
  const auto is_rival = [&](const Candidate& other) {
    return rivals(other.judgement.agreement, best.judgement.agreement);
  };
  if (std::any_of(passed.begin() + 1, passed.end(), is_rival) || repeats(best))
    best.finding.verdict = Verdict::ambiguous;
  return std::move(best.finding);
}

// A small picture must keep some size, even if the other then stays larger.
std::optional<int> IntensityMatcher::search_level(int longest_side) const {
  constexpr int kShortestSide = 40;
  const math::Plane& reference = pictures_.reference.picture();
  const math::Plane& picture = pictures_.picture.picture();
  const int longest = std::max({reference.width, reference.height, picture.width, picture.height});
  const int shortest = std::min({reference.width, reference.height, picture.width, picture.height});
  int level = std::max(pictures_.reference.finest(), pictures_.picture.finest());
  while (longest >> level > longest_side && shortest >> (level + 1) >= kShortestSide) ++level;
  return shortest >> level >= Pyramid::kLeastSide ? std::optional(level) : std::nullopt;
}

Finding IntensityMatcher::search() {
  constexpr std::size_t kMostStarts = 3;
  constexpr int kShiftSide = 240;
  constexpr int kTurnSide = 128;
  constexpr int kTurns = 90;
  constexpr std::array kZooms{0.76, 0.82, 0.88, 0.94, 1.06, 1.13, 1.21, 1.3};
  const std::optional<int> shift_level = search_level(kShiftSide);
  const std::optional<int> turn_level = search_level(kTurnSide);
  if (!shift_level || !turn_level) return {Verdict::no_correlation};
  const auto thumbnails_at = [&](int level) {
    return std::pair(thumbnail_of(pictures_.reference, level), thumbnail_of(pictures_.picture, level));
  };
  const auto try_peaks = [&](const std::vector<CorrelationPeak>& peaks, int level) {
    std::vector<Matrix> starts;
    for (const CorrelationPeak& peak : peaks) {
      if (starts.size() < kMostStarts && peak.score > 0.7 * peaks.front().score)
        starts.push_back(level_to_picture(level) * peak.matrix * level_to_picture(level).inverse());
    }
    return best_of(starts, *turn_level);
  };
  const auto [fine_reference, fine_picture] = thumbnails_at(*shift_level);
  Finding shifted =
      try_peaks(Correlator(fine_reference, fine_picture).peaks(0, 1, kMostStarts), *shift_level);
  if (shifted.is_reliable() || shifted.verdict == Verdict::ambiguous ||
      standards_.scope.model == Model::translation)
    return shifted;

  const auto [reference, picture] = thumbnails_at(*turn_level);
  if (std::max(reference.values.size(), picture.values.size()) > std::size_t{8} * kTurnSide * kTurnSide)
    return shifted;
  const Correlator correlator(reference, picture);
  std::vector<CorrelationPeak> peaks;
  const auto add_peak = [&](double radians, double zoom) {
    std::ranges::copy(correlator.peaks(radians, zoom, 1), std::back_inserter(peaks));
  };
  for (int turn = 0; turn < kTurns; ++turn) add_peak(2 * math::kPi * turn / kTurns, 1);
  if (standards_.scope.model != Model::rigid) {
    for (const double zoom : kZooms) add_peak(0, zoom);
  }
  std::ranges::stable_sort(peaks, std::greater(), &CorrelationPeak::score);
  Finding turned = try_peaks(peaks, *turn_level);
  return turned.verdict == Verdict::no_correlation ? shifted : turned;
}

// An overlay has far more contrast than a dim or smooth scene. So it may draw a matrix to itself, or bend
// one, and make the scene's own detail count as noise.
std::optional<Finding> IntensityMatcher::without_overlay(const Finding& found) {
  constexpr double kLeastTiles = 3;
  const Size size = pictures_.reference.size();
  const Matrix identity = translation(0, 0);
  const Comparison::Levels levels = Comparison::levels_for(pictures_, identity);
  if (size != pictures_.picture.size() || levels.finest > levels.coarsest) return std::nullopt;
  const Overlay overlay = compare(identity, levels.usual).unmoved_tiles(size);
  // A greater part that stays is the scene itself, as the land under drifting clouds is.
  const bool is_rim = overlay.surrounds(size);
  const double most_area = (is_rim ? 0.35 : 0.12) * static_cast<double>(size.width * size.height);
  if (overlay.area() < Judgement{.level = levels.usual}.area_of(kLeastTiles) || overlay.area() > most_area)
    return std::nullopt;

  IntensityMatcher rest(bench_, {pictures_.reference, pictures_.picture, &overlay}, standards_);
  const Judgement under_found = rest.judge(found.fit.matrix);
  const Agreement& agreement = under_found.agreement;
  const bool has_stayed = standards_.is_unmoved(found.fit.matrix);
  if (has_stayed && agreement.agreeing + agreement.differing + agreement.one_sided < 1) return std::nullopt;
  Finding moved = rest.polish(found.fit.matrix);
  if (!moved.is_reliable() || moved.agreement < kLeastShareAlone) {
    if (Finding searched = rest.search(); searched.verdict != Verdict::no_correlation)
      moved = std::move(searched);
  }
  const Finding refusal{Verdict::overlaid, found.fit, agreement.share()};
  if (!moved.is_reliable() && moved.verdict != Verdict::uncertain)
    return has_stayed && under_found.area_of(agreement.differing) < overlay.area() ? std::nullopt
                                                                                   : std::optional(refusal);
  const double apart = standards_.distance(found.fit.matrix, moved.fit.matrix);
  if (apart < std::min(3 * moved.fit.error + 0.1, standards_.threshold)) return std::nullopt;
  const Judgement judgement = rest.judge(moved.fit.matrix);
  const double gain = judgement.area_of(judgement.agreement.agreeing) / overlay.area();
  if (moved.is_reliable() && gain >= (is_rim ? 0.25 : 3)) return moved;
  return apart < 0.5 ? std::nullopt : std::optional(refusal);
}

}  // namespace warpline

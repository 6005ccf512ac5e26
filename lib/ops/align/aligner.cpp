#include "ops/align/aligner.h"

#include <algorithm>
#include <deque>

#include "kernels/homography/fit_verdict.h"
#include "ops/align/intensity/intensity.h"
#include "ops/align/stars/star_match.h"

namespace warpline {
namespace {

using math::FeatureSet;
using math::Verdict;

std::size_t feature_bytes(Size picture) {
  return alignof(math::AlignState) + sizeof(math::AlignState) +
         math::FitProblem::work_bytes(FeatureSet::kMost) + sizeof(FeatureSet) + sift_bytes(picture);
}

/// Returns the expected error of an alignment by features, at the worst corner of the overlap.
double error_of(const math::Alignment& found, const Overlap& overlap) {
  // Patches overlap and share their noise, so true errors are about this much greater than their scatter
  // tells.
  constexpr double kSharedNoise = 2;
  const Matrix model = found.normalised();
  const Matrix back = model.inverse() * found.to.normalise();
  double worst = 0;
  for (const Point& corner : overlap.corners()) {
    const Point source = mapped(back, corner);
    worst = std::max(worst, found.prediction.at(model, source.x, source.y));
  }
  return kSharedNoise * math::kMeanPerRms * std::sqrt(worst) / found.to.scale;
}

/// Returns a factor fitted to the ratio of the true error to the estimate, on seeded pairs for which that
/// model was chosen. Where a zoom or a shear shows, some of a richer motion is often left unexplained.
double calibration_for(Model model) {
  return model == Model::translation ? 0.7 : model == Model::similarity || model == Model::affine ? 1.5 : 1;
}

/// Holds one task while it is aligned. The steps for features are separate calls, so that all the tasks of a
/// batch can take each step together.
class Attempt {
 public:
  Attempt(Workbench& bench, const AlignTask& task)
      : bench_(bench),
        task_(task),
        their_stars_(*task.stars),
        reference_(task.form.pyramid_in(task.reference)),
        picture_(task.picture),
        standards_{{reference_.size(), picture_.size(), task.settings.model}, task.settings.fit.threshold},
        intensity_(bench, {reference_, picture_}, standards_) {}

  Size size() const { return picture_.size(); }

  bool needs(Matching way) const {
    return !(best_ && best_->is_reliable()) &&
           (task_.settings.matching == Matching::automatic || task_.settings.matching == way);
  }

  /// A star field has few features and many hot pixels, so its stars come first. In other pictures they come
  /// last.
  void try_stars(bool is_first) {
    const bool comes_first = task_.settings.matching == Matching::stars || their_stars_.is_star_field;
    if (!needs(Matching::stars) || is_first != comes_first ||
        (!is_first && their_stars_.count < StarList::kLeast))
      return;
    Finding found = match_stars(find_stars(bench_, picture_), their_stars_, standards_);
    // Bright points may belong to a logo, so where they are not the whole picture, the rest must agree too.
    if (found.is_reliable() && !is_first &&
        intensity_.judge(found.fit.matrix).agreement.share() < kLeastAgreement)
      return;
    if (found.is_reliable() && task_.settings.matching == Matching::automatic &&
        standards_.is_unmoved(found.fit.matrix)) {
      unmoved_stars_ = std::move(found);
    } else if (is_first || found.is_reliable()) {
      offer(std::move(found), Matching::stars);
    }
  }

  /// Tests a finding that something fixed may have misled: hot pixels, an overlay, or the ground under a
  /// night sky.
  void look_past_what_is_fixed() {
    constexpr int kLeastStarsOfSky = 15;
    const Finding& found = best_.value();
    const bool has_moved = found.is_reliable() && !standards_.is_unmoved(found.fit.matrix);
    if (unmoved_stars_ && !has_moved && found.verdict != Verdict::pictures_disagree)
      take(*unmoved_stars_, Matching::stars);
    if (!found.is_reliable() || is_beyond_doubt_ ||
        (match_ == Matching::stars && their_stars_.is_star_field) ||
        task_.settings.matching == Matching::stars)
      return;
    const bool is_free = task_.settings.matching == Matching::automatic;
    if (is_free && !their_stars_.is_star_field && their_stars_.count >= kLeastStarsOfSky &&
        standards_.is_unmoved(found.fit.matrix)) {
      Finding sky = match_stars(find_stars(bench_, picture_), their_stars_, standards_);
      if (sky.is_reliable() && std::ssize(sky.points) >= kLeastStarsOfSky &&
          !standards_.is_unmoved(sky.fit.matrix))
        return take(std::move(sky), Matching::stars);
    }
    if (std::optional<Finding> other = intensity_.without_overlay(found)) {
      const Matching way = is_free && other->is_reliable() ? Matching::intensity : match_;
      take(std::move(*other), way);
      keeps_features_fit_ = false;
    }
  }

  void try_intensity() {
    if (needs(Matching::intensity)) offer(intensity_.search(), Matching::intensity);
  }

  /// Lays the stages out in `work`, whose size must be `feature_bytes`.
  FeatureProblems feature_problems(void* work, math::Alignment* result) const {
    std::size_t room = feature_bytes(picture_.size());
    auto* state = static_cast<math::AlignState*>(std::align(alignof(math::AlignState), 1, work, room));
    auto* fit_work = reinterpret_cast<std::uint8_t*>(state + 1);
    auto* features =
        reinterpret_cast<FeatureSet*>(fit_work + math::FitProblem::work_bytes(FeatureSet::kMost));
    return {math::SiftProblem::of(task_.picture, features + 1, features),
            {task_.settings.fit, task_.rows, 0, fit_work, &result->fit, task_.mask},
            {task_.picture, reference_.picture(), features, PreparedReference::features_in(task_.reference),
             state, nullptr, task_.rows, result}};
  }

  /// Returns the comparison that `conclude_features` needs to have run, if any.
  Comparison* take_features(const math::Alignment& found) {
    features_ = found;
    if (found.fit.verdict != Verdict::reliable) return nullptr;
    const Matrix matrix = found.fit.matrix * found.front;
    const Comparison::Levels levels = Comparison::levels_for({reference_, picture_}, matrix);
    return levels.finest > levels.coarsest
               ? nullptr
               : &check_.emplace(bench_, Comparison::Pictures{reference_, picture_}, matrix, levels.usual);
  }

  void conclude_features() {
    // With fewer patches, or a larger error, the pictures are too noisy or too blurred for their features.
    constexpr double kEnoughPatches = 150;
    constexpr double kSmallError = 0.25;
    constexpr double kWideShare = 0.2;
    constexpr double kCloseShare = 0.9;
    if (!check_) {
      const Verdict verdict = features_.fit.verdict;
      return offer({verdict == Verdict::reliable ? Verdict::extrapolated : verdict}, Matching::features);
    }
    const Matrix matrix = features_.fit.matrix * features_.front;
    const double error = error_of(features_, standards_.scope.overlap(matrix));
    const Agreement usual = check_->agreement();
    Finding found{Verdict::reliable,
                  {task_.settings.fit.model, matrix, error, error},
                  intensity_.judge(matrix, usual).agreement.share()};
    // A homography can bend so as to fit both an overlay and the scene beyond it. But any motion may have a
    // fixed point, and a bent one would not line up closely over most of the picture.
    const Agreement close = check_->agreement(kSmallError);
    const bool fits_all_over =
        close.agreeing > 0.6 * close.tiles && close.share() > kCloseShare && usual.share() > 0.99;
    const bool may_be_bent = !fits_all_over && check_->has_unmoved_part();
    check_.reset();
    found.verdict = standards_.verdict_on(found.fit, found.agreement.value(), kLeastAgreement);
    const bool is_extended = task_.settings.is_extended;
    const bool may_be_too_simple = task_.settings.fit.model != Model::homography;
    const bool has_few_patches = features_.patches < kEnoughPatches;
    const bool is_vague = has_few_patches || error > kSmallError;
    is_beyond_doubt_ = found.is_reliable() && !is_extended && !may_be_too_simple && !is_vague &&
                       !may_be_bent && !standards_.is_unmoved(matrix);
    if (!is_beyond_doubt_) {
      const Finding polished = intensity_.polish(matrix);
      const bool is_better = !found.is_reliable() ||
                             polished.fit.error < (is_extended ? 2 * error + kSmallError : error) ||
                             is_held_back(found.fit, polished.fit, standards_);
      const bool shows_misfit = may_be_too_simple && polished.fit.error > standards_.threshold;
      keeps_features_fit_ = !(polished.is_reliable() && is_better) && !shows_misfit;
      if (!keeps_features_fit_) {
        found = {polished.verdict, polished.fit, polished.agreement};
      } else if (has_few_patches && found.is_reliable() &&
                 polished.agreement >= kCloseShare * *found.agreement) {
        standards_.cross_check(found.fit, polished.fit);
        found.verdict = standards_.verdict_on(found.fit, *found.agreement, kLeastAgreement);
      }
    }
    is_beyond_doubt_ &= usual.agreeing > kWideShare * usual.tiles && usual.share() > 0.8;
    offer(std::move(found), Matching::features);
  }

  void store_result() {
    const Finding& found = best_.value();
    AlignResult result{{},
                       0,
                       task_.settings.fit.model,
                       match_,
                       found.agreement.value_or(-1),
                       task_.settings.matching == Matching::automatic};
    if (match_ == Matching::features) {
      result.fit = features_.fit;
      result.matches = features_.matches;
    }
    if (match_ != Matching::features || !keeps_features_fit_ || !found.is_reliable())
      store_matches(found, result);
    result.fit.verdict = found.verdict;
    result.fit.error = found.fit.error;
    if (found.verdict == Verdict::uncertain) result.fit.error = found.fit.worst_error();
    if (found.is_reliable()) {
      const Box& region = task_.form.region;
      result.model = found.fit.model;
      if (!task_.settings.model) result.fit.error *= calibration_for(found.fit.model);
      result.fit.matrix =
          translation(static_cast<double>(region.left), static_cast<double>(region.top)) * found.fit.matrix;
    }
    bench_.store(task_.result, bytes_of<AlignResult>(std::span(&result, 1)));
  }

 private:
  /// Of several failures the first is told, unless a later one got further.
  void offer(Finding found, Matching way) {
    if (best_ && !found.is_reliable() && (is_on_matrix(best_->verdict) || !is_on_matrix(found.verdict)))
      return;
    take(std::move(found), way);
  }

  void take(Finding found, Matching way) {
    best_ = std::move(found);
    match_ = way;
  }

  /// Stores the finding's points, or keeps those of the features, and marks the inliers among them.
  void store_matches(const Finding& found, AlignResult& result) {
    std::vector<double> rows;
    if (match_ == Matching::features) {
      rows = found.is_reliable() ? bench_.read(task_.rows, 4 * result.matches)
                                 : std::vector<double>(4 * result.matches);
    } else {
      result.matches = std::min<std::int64_t>(std::ssize(found.points), AlignTask::kMostMatches);
      for (std::int64_t i = 0; i < result.matches; ++i) {
        const math::Match<double>& point = found.points[i * std::ssize(found.points) / result.matches];
        rows.insert(rows.end(), {point.x, point.y, point.u, point.v});
      }
      if (!rows.empty()) bench_.store(task_.rows, bytes_of<double>(rows));
    }
    Bytes mask(result.matches);
    double squares = 0;
    for (std::size_t i = 0; i < mask.size() && found.is_reliable(); ++i) {
      const double squared =
          math::Transfer<double>::of(found.fit.matrix,
                                     {rows[4 * i], rows[4 * i + 1], rows[4 * i + 2], rows[4 * i + 3], 1})
              .squared_error;
      mask[i] = squared <= standards_.threshold * standards_.threshold ? 1 : 0;
      squares += mask[i] != 0 ? squared : 0;
    }
    result.fit.inliers = std::ranges::count(mask, 1);
    result.fit.rms = std::sqrt(squares / static_cast<double>(std::max<std::int64_t>(result.fit.inliers, 1)));
    if (!mask.empty()) bench_.store(task_.mask, mask);
  }

  Workbench& bench_;
  const AlignTask& task_;
  const StarList& their_stars_;
  Pyramid reference_;
  Pyramid picture_;
  Standards standards_;
  IntensityMatcher intensity_;
  math::Alignment features_{};
  std::optional<Comparison> check_;
  /// The matrix of the features was not replaced, so their mask still holds.
  bool keeps_features_fit_ = true;
  /// Clear features have moved, and far more lines up than any overlay could explain.
  bool is_beyond_doubt_ = false;
  /// Bright points that have not moved may be hot pixels, so they count only if nothing else speaks.
  std::optional<Finding> unmoved_stars_;
  std::optional<Finding> best_;
  Matching match_ = Matching::features;
};

void try_features(Workbench& bench, std::span<Attempt* const> attempts) {
  if (attempts.empty()) return;
  const std::shared_ptr<void> memory = bench.allocate(attempts.size() * sizeof(math::Alignment));
  auto* results = static_cast<math::Alignment*>(memory.get());
  {
    std::vector<std::shared_ptr<void>> work;
    std::vector<FeatureProblems> problems;
    for (std::size_t i = 0; i < attempts.size(); ++i)
      problems.push_back(attempts[i]->feature_problems(
          work.emplace_back(bench.allocate(feature_bytes(attempts[i]->size()))).get(), results + i));
    bench.run(problems);
  }
  const std::vector<math::Alignment> found = bench.read(results, attempts.size());
  std::vector<Comparison*> checks;
  for (std::size_t i = 0; i < attempts.size(); ++i) {
    if (Comparison* check = attempts[i]->take_features(found[i])) checks.push_back(check);
  }
  Comparison::run(bench, checks);
  for (Attempt* attempt : attempts) attempt->conclude_features();
}

}  // namespace

std::size_t AlignTask::work_bytes(Size picture) {
  // That is for the correlations on the host, and for the tiles.
  constexpr std::size_t kOtherBytes = 8 * kMiB;
  return feature_bytes(picture) + 2 * sizeof(float) * Pyramid::floats_for(picture) + kOtherBytes;
}

void align_all(Workbench& bench, std::span<const AlignTask> tasks) {
  std::deque<Attempt> attempts;
  std::vector<Attempt*> by_features;
  for (const AlignTask& task : tasks) {
    Attempt& attempt = attempts.emplace_back(bench, task);
    attempt.try_stars(true);
    if (attempt.needs(Matching::features)) by_features.push_back(&attempt);
  }
  try_features(bench, by_features);
  for (; !attempts.empty(); attempts.pop_front()) {
    attempts.front().try_intensity();
    attempts.front().try_stars(false);
    attempts.front().look_past_what_is_fixed();
    attempts.front().store_result();
  }
}

}  // namespace warpline

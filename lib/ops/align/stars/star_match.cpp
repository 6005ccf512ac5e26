#include "ops/align/stars/star_match.h"

#include <algorithm>
#include <cmath>

#include "kernels/homography/fit_verdict.h"
#include "ops/align/stars/star_triangles.h"

namespace warpline {
namespace {

using math::Star;
using math::Verdict;

/// Partners lie at most this many pixels apart under a fitted matrix.
constexpr double kReach = 2;

bool lies_in(Point point, Size size) {
  return point.x >= 0 && point.y >= 0 && point.x < static_cast<double>(size.width) &&
         point.y < static_cast<double>(size.height);
}

/// The stars of one picture.
struct Sky {
  Sky(Stars all, Size of_picture) : stars(all), size(of_picture), index(all, of_picture) {}

  Stars stars;
  Size size;
  StarIndex index;
};

/// Returns the share of the brighter half of the stars that `matrix` puts into `to`, which find a partner
/// there.
double share_with_partner(const Sky& from, const Sky& to, const Matrix& matrix) {
  constexpr std::size_t kLeastCounted = 8;
  std::vector<Point> places;
  for (const Star& star : from.stars) {
    if (const Point place = mapped(matrix, position_of(star)); lies_in(place, to.size))
      places.push_back(place);
  }
  places.resize(std::max(places.size() / 2, std::min(places.size(), kLeastCounted)));
  const auto found =
      std::ranges::count_if(places, [&](Point place) { return to.index.nearest(place, kReach) >= 0; });
  return static_cast<double>(found) / static_cast<double>(std::max<std::size_t>(places.size(), 1));
}

class StarMatcher {
 public:
  StarMatcher(Stars own, Stars theirs, const LineFitScope& scope)
      : own_(own, scope.picture), theirs_(theirs, scope.reference), scope_(scope) {}

  /// Tries the triangles of ever more stars, until some lead to a fit that chance does not explain.
  Finding search() const {
    for (std::size_t count = 20;; count *= 4) {
      const auto brightest = [count](Stars stars) { return stars.first(std::min(count, stars.size())); };
      Finding found = search_among(brightest(own_.stars), brightest(theirs_.stars));
      if (found.verdict != Verdict::stars_unmatched ||
          count >= std::max(own_.stars.size(), theirs_.stars.size()))
        return found;
    }
  }

  /// Pairs the stars under `matrix` and fits them, while that finds more. Returns nothing if chance explains
  /// the end.
  std::optional<Finding> grow(Matrix matrix, std::optional<Model> model) const {
    constexpr int kMostRounds = 8;
    // Pixels and a star's own shape make even the brightest centre this uncertain.
    constexpr double kLeastVariance = 0.02 * 0.02;
    Finding found{Verdict::reliable};
    for (int round = 0; round < kMostRounds; ++round) {
      std::vector<LineMatch> matches;
      std::vector<math::Match<double>> points;
      std::vector<bool> is_taken(theirs_.stars.size());
      for (const Star& star : own_.stars) {
        const int index = theirs_.index.nearest(mapped(matrix, position_of(star)), kReach);
        if (index < 0 || is_taken[index]) continue;
        is_taken[index] = true;
        const Star& partner = theirs_.stars[index];
        const double weight =
            1 / (star.variance *
                     std::abs(matrix.determinant() / std::pow(dot(matrix.w, {star.x, star.y, 1.0}), 3)) +
                 partner.variance + kLeastVariance);
        for (const Point normal : {Point{1, 0}, Point{0, 1}})
          matches.push_back({position_of(star), position_of(partner), normal, weight});
        points.push_back({star.x, star.y, partner.x, partner.y, 1});
      }
      const std::optional<LineFit> fit =
          fit_lines(matches, matrix, {scope_.reference, scope_.picture, model});
      if (!fit) return std::nullopt;
      const bool has_grown = points.size() > found.points.size();
      found = {Verdict::reliable, *fit, std::nullopt, std::move(points)};
      matrix = fit->matrix;
      if (!has_grown) break;
    }
    if (is_chance(found)) return std::nullopt;
    // One of the pictures may show fainter stars than the other.
    found.agreement = std::max(share_with_partner(own_, theirs_, matrix),
                               share_with_partner(theirs_, own_, matrix.inverse()));
    return found;
  }

 private:
  bool is_chance(const Finding& found) const {
    constexpr double kMostFalseAlarms = 1e-4;
    std::vector<double> squares;
    for (const math::Match<double>& point : found.points)
      squares.push_back(math::Transfer<double>::of(found.fit.matrix, point).squared_error);
    std::ranges::sort(squares);
    const double density = static_cast<double>(theirs_.stars.size()) /
                           static_cast<double>(scope_.reference.width * scope_.reference.height);
    const auto tried = static_cast<double>(std::ranges::count_if(own_.stars, [&](const Star& star) {
      return lies_in(mapped(found.fit.matrix, position_of(star)), scope_.reference);
    }));
    // Any two stars could have been laid on any two of the reference's.
    const int fixed = std::max(math::sample_size_of(found.fit.model), 2);
    const double log_starts = fixed * std::log(static_cast<double>(theirs_.stars.size()));
    for (std::size_t count = std::max(StarList::kLeast, fixed + 1); count <= squares.size(); ++count) {
      const double chance = math::kPi * std::max(squares[count - 1], 0.1) * density;
      const auto support = static_cast<double>(count);
      if (log_starts + math::log_false_alarms(std::max(tried, support), support, chance, fixed) <
          std::log(kMostFalseAlarms))
        return false;
    }
    return true;
  }

  /// Stars on a lattice fit in many ways, so the search goes on after the first fit, to see whether another
  /// is as good.
  Finding search_among(Stars own, Stars theirs) const {
    constexpr int kMostGrown = 40;
    constexpr double kMostZoom = 4;
    std::vector<Finding> found;
    int grown = 0;
    match_triangles(own, theirs, [&](const Matrix& matrix, std::span<const int> nearby) {
      if (std::abs(std::log(matrix.determinant())) > 2 * std::log(kMostZoom)) return true;
      const auto hits = std::ranges::count_if(nearby, [&](int star) {
        return theirs_.index.nearest(mapped(matrix, position_of(own[star])), 1.5 * kReach) >= 0;
      });
      const auto is_known = [&](const Finding& other) {
        const Point star = position_of(own[nearby.front()]);
        const Point a = mapped(matrix, star);
        const Point b = mapped(other.fit.matrix, star);
        return std::hypot(a.x - b.x, a.y - b.y) < 3 * kReach;
      };
      if (hits < std::min<std::ptrdiff_t>(least_hits(), std::ssize(nearby)) || hits == 0 ||
          std::ranges::any_of(found, is_known))
        return true;
      const std::optional<Finding> fitted = grow(matrix, std::nullopt);
      const auto is_same = [&](const Finding& other) {
        return scope_.overlap(other.fit.matrix).distance_to(fitted->fit.matrix) < 2 * kReach;
      };
      if (fitted && std::ranges::none_of(found, is_same)) found.push_back(*fitted);
      return ++grown < kMostGrown;
    });
    if (found.empty()) return {Verdict::stars_unmatched};
    std::ranges::stable_sort(found, std::greater(), [](const Finding& one) { return one.points.size(); });
    const auto is_rival = [&](const Finding& other) {
      return 2 * other.points.size() >= found[0].points.size() &&
             other.agreement >= 0.8 * found[0].agreement.value();
    };
    if (std::any_of(found.begin() + 1, found.end(), is_rival)) found[0].verdict = Verdict::ambiguous;
    return found[0];
  }

  /// In a crowded field a few of a triangle's neighbours find partners by chance.
  std::ptrdiff_t least_hits() const {
    const double crowding = static_cast<double>(theirs_.stars.size()) * math::kPi * 9 /
                            static_cast<double>(scope_.reference.width * scope_.reference.height);
    return theirs_.stars.size() < 100 ? 2 : crowding < 0.01 ? 3 : crowding < 0.05 ? 4 : 5;
  }

  Sky own_;
  Sky theirs_;
  LineFitScope scope_;
};

/// Returns the stars that have none of the others at their very place.
std::vector<Star> without_fixed(Stars stars, const StarIndex& others) {
  constexpr double kSamePlace = 0.4;
  std::vector<Star> moving;
  std::ranges::copy_if(stars, std::back_inserter(moving),
                       [&](const Star& star) { return others.nearest(position_of(star), kSamePlace) < 0; });
  return moving;
}

}  // namespace

Finding match_stars(const StarList& own, const StarList& theirs, const Standards& standards) {
  constexpr double kLeastShare = 0.5;
  constexpr double kLeastShareUnmoved = 0.8;
  if (theirs.count < StarList::kLeast) return {Verdict::few_reference_stars};
  if (own.count < StarList::kLeast) return {Verdict::few_stars};
  const LineFitScope& scope = standards.scope;
  // Demosaicing makes a hot pixel as wide as a star, but it stays where it is. So a motion of the rest comes
  // first.
  const std::vector<Star> own_moving = without_fixed(own.all(), StarIndex(theirs.all(), scope.reference));
  const std::vector<Star> their_moving = without_fixed(theirs.all(), StarIndex(own.all(), scope.picture));
  const bool has_fixed = std::ssize(own_moving) + StarList::kLeast <= own.count;
  const StarMatcher of_all(own.all(), theirs.all(), scope);
  const StarMatcher of_moving(own_moving, their_moving, scope);
  Finding found = has_fixed ? of_moving.search() : Finding{Verdict::stars_unmatched};
  const auto is_unmoved = [&] { return standards.is_unmoved(found.fit.matrix); };
  const bool takes_all = !found.is_reliable() || is_unmoved();
  if (takes_all) found = of_all.search();
  if (!found.is_reliable()) return found;
  if (scope.model) {
    const std::optional<Finding> asked = (takes_all ? of_all : of_moving).grow(found.fit.matrix, scope.model);
    if (!asked) return {Verdict::stars_unmatched};
    found = *asked;
  }
  found.verdict = standards.verdict_on(found.fit, found.agreement.value(),
                                       is_unmoved() ? kLeastShareUnmoved : kLeastShare);
  return found;
}

}  // namespace warpline

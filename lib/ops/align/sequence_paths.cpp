#include "ops/align/sequence_paths.h"

#include <algorithm>
#include <cmath>

namespace warpline {

SequencePaths::SequencePaths(std::size_t count, std::size_t first_number, const AlignedPicture& first,
                             double most_error)
    : links_(count), first_number_(first_number), first_(first), most_error_(most_error) {
  links_[first_number] = Link{.to = first_number, .matrix = translation(0, 0), .model = first.result.model};
}

SequencePaths::Link SequencePaths::link_for(std::size_t to, const AlignedPicture& pair) const {
  const Link& next = links_[to].value();
  const Overlap overlap(pair.reference, pair.picture, pair.result.fit.matrix);
  Link link{.to = to,
            .matrix = next.matrix * pair.result.fit.matrix,
            .model = std::max(next.model, pair.result.model),
            .own_model = pair.result.model};
  // A long product must neither overflow nor vanish.
  if (link.model == Model::homography)
    link.matrix = link.matrix * (1 / std::sqrt(link.matrix.squared_norm()));
  double zoom = 0;
  const double share = 1 / static_cast<double>(overlap.corners().size());
  for (const Point& corner : overlap.corners()) {
    const Point there = link.corners.emplace_back(mapped(next.matrix, corner));
    link.middle = {link.middle.x + share * there.x, link.middle.y + share * there.y};
    const double w = dot(next.matrix.w, {corner.x, corner.y, 1.0});
    zoom = w > 0 ? std::max(zoom, std::sqrt(std::abs(next.matrix.determinant()) / (w * w * w))) : HUGE_VAL;
  }
  for (const Point& corner : link.corners)
    link.radius = std::max(link.radius, std::hypot(corner.x - link.middle.x, corner.y - link.middle.y));
  link.error = link.corners.empty() ? HUGE_VAL : pair.result.fit.error * zoom;
  return link;
}

AlignedPicture SequencePaths::through(std::size_t to, const AlignedPicture& pair) const {
  AlignedPicture whole{pair.result, pair.picture, first_.reference, first_.reference_resolution};
  math::FitResult& fit = whole.result.fit;
  if (fit.verdict != math::Verdict::reliable) return whole;
  const Link last = link_for(to, pair);
  // Beyond a pair's overlap, the error of a turn grows with the distance, and that of a tilt with its square.
  const auto variance_of = [&last](const Link& link) {
    double growth = 1;
    for (const Point& corner : last.corners) {
      const Point way{(corner.x - link.middle.x) / link.radius, (corner.y - link.middle.y) / link.radius};
      if (link.own_model != Model::translation) growth = std::max(growth, way.x * way.x + way.y * way.y);
    }
    return link.error * link.error * growth * (link.own_model == Model::homography ? growth : 1);
  };
  double variance = variance_of(last);
  for (std::size_t number = to; number != first_number_; number = links_[number].value().to)
    variance += variance_of(links_[number].value());
  whole.result.model = last.model;
  fit.matrix = last.matrix;
  fit.error = std::sqrt(variance);
  if (!(fit.error <= most_error_)) fit.verdict = math::Verdict::drifted;
  return whole;
}

void SequencePaths::add(std::size_t number, std::size_t to, const AlignedPicture& pair) {
  links_[number] = link_for(to, pair);
}

}  // namespace warpline

#pragma once

#include "kernels/homography/models/affine.h"
#include "kernels/homography/models/rigid.h"
#include "kernels/homography/models/similarity.h"
#include "kernels/homography/models/translation.h"
#include "warpline/model.h"

// Each model below the homography has a closed form, in a struct with:
//   kFreedom                   the number of its parameters
//   fit(scatter)               the least-squares matrix, which is not finite if the matches do not fix one
//   leverage(scatter, x, y)    the expected squared error of that matrix at this offset from the mean source,
//                              for a total weight of 1 and a variance of 1 along each axis
// The homography is solved by `through_four`, and by the normal equations of fit_refine.h.

namespace warpline::math {

/// Returns `visit(closed_form)`. The model must not be the homography.
template <typename Visitor>
WARPLINE_PORTABLE auto visit_closed_form(Model model, Visitor visit) {
  switch (model) {
    case Model::translation:
      return visit(Translation());
    case Model::rigid:
      return visit(Rigid());
    case Model::similarity:
      return visit(Similarity());
    default:
      return visit(Affine());
  }
}

WARPLINE_PORTABLE int freedom_of(Model model) {
  return model == Model::homography
             ? 8
             : visit_closed_form(model, [](auto form) { return decltype(form)::kFreedom; });
}

/// Returns how many matches fix a matrix of the model.
WARPLINE_PORTABLE int sample_size_of(Model model) {
  return (freedom_of(model) + 1) / 2;
}

template <typename Real>
WARPLINE_PORTABLE Matrix3<Real> closed_form_fit(Model model, const Scatter<Real>& scatter) {
  return visit_closed_form(model, [&](auto form) { return decltype(form)::fit(scatter); });
}

}  // namespace warpline::math

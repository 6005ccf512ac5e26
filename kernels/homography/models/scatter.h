#pragma once

#include "kernels/homography/homography.h"

namespace warpline::math {

/// Holds the weighted means and covariances of some matches. They decide the least-squares fit of any model
/// that keeps parallel lines parallel (Umeyama, 1991).
template <typename Real>
struct Scatter {
  Match<Real> mean;
  /// These are the covariances of the sources, and those of the targets with the sources.
  Real xx, xy, yy;
  Real ux, uy, vx, vy;

  template <int kCount>
  WARPLINE_PORTABLE static Scatter of(const Match<Real> (&matches)[kCount]) {
    constexpr Real kShare = Real{1} / kCount;
    Scatter s{};
    for (const Match<Real>& m : matches)
      s.mean = {s.mean.x + m.x * kShare, s.mean.y + m.y * kShare, s.mean.u + m.u * kShare,
                s.mean.v + m.v * kShare, 1};
    for (const Match<Real>& m : matches) {
      const Real x = m.x - s.mean.x;
      const Real y = m.y - s.mean.y;
      const Real u = (m.u - s.mean.u) * kShare;
      const Real v = (m.v - s.mean.v) * kShare;
      s = {s.mean,       s.xx + x * x * kShare, s.xy + x * y * kShare, s.yy + y * y * kShare,
           s.ux + u * x, s.uy + u * y,          s.vx + v * x,          s.vy + v * y};
    }
    return s;
  }

  /// Takes the weighted sums of a a^T, of a u and of a v, where a is (x, y, 1).
  WARPLINE_PORTABLE static Scatter of(const Matrix3<Real>& aa, const Vector3<Real>& au,
                                      const Vector3<Real>& av) {
    const Real share = 1 / aa.w.z;
    const Match<Real> m{aa.u.z * share, aa.v.z * share, au.z * share, av.z * share, 1};
    return {m,
            aa.u.x * share - m.x * m.x,
            aa.u.y * share - m.x * m.y,
            aa.v.y * share - m.y * m.y,
            au.x * share - m.u * m.x,
            au.y * share - m.u * m.y,
            av.x * share - m.v * m.x,
            av.y * share - m.v * m.y};
  }

  /// Returns the matrix whose linear part has the rows (a, b) and (c, d), and which takes mean to mean.
  WARPLINE_PORTABLE Matrix3<Real> through_means(Real a, Real b, Real c, Real d) const {
    return {{a, b, mean.u - a * mean.x - b * mean.y}, {c, d, mean.v - c * mean.x - d * mean.y}, {0, 0, 1}};
  }
};

}  // namespace warpline::math

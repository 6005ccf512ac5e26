#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/common/portable.h"

// Provides 3x3 algebra, and the homography through four matches.

namespace warpline::math {

template <typename T>
struct Vector3 {
  T x;
  T y;
  T z;
};

template <typename T>
WARPLINE_PORTABLE Vector3<T> operator+(const Vector3<T>& a, const Vector3<T>& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}

template <typename T>
WARPLINE_PORTABLE Vector3<T> operator-(const Vector3<T>& a, const Vector3<T>& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}

template <typename T>
WARPLINE_PORTABLE Vector3<T> operator*(const Vector3<T>& a, T factor) {
  return {a.x * factor, a.y * factor, a.z * factor};
}

template <typename T>
WARPLINE_PORTABLE T dot(const Vector3<T>& a, const Vector3<T>& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

template <typename T>
WARPLINE_PORTABLE Vector3<T> cross(const Vector3<T>& a, const Vector3<T>& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/// A matrix is stored by rows, which are named for the homogeneous coordinates that they give.
template <typename T>
struct Matrix3 {
  Vector3<T> u;
  Vector3<T> v;
  Vector3<T> w;

  template <typename Other>
  WARPLINE_PORTABLE Matrix3<Other> as() const {
    const auto row = [](const Vector3<T>& r) {
      return Vector3<Other>{static_cast<Other>(r.x), static_cast<Other>(r.y), static_cast<Other>(r.z)};
    };
    return {row(u), row(v), row(w)};
  }

  WARPLINE_PORTABLE Matrix3 operator+(const Matrix3& b) const { return {u + b.u, v + b.v, w + b.w}; }
  WARPLINE_PORTABLE Matrix3 operator-(const Matrix3& b) const { return {u - b.u, v - b.v, w - b.w}; }
  WARPLINE_PORTABLE Matrix3 operator*(T factor) const { return {u * factor, v * factor, w * factor}; }
  WARPLINE_PORTABLE Vector3<T> operator*(const Vector3<T>& p) const {
    return {dot(u, p), dot(v, p), dot(w, p)};
  }
  WARPLINE_PORTABLE Matrix3 operator*(const Matrix3& b) const {
    const Matrix3 columns = b.transposed();
    return {columns * u, columns * v, columns * w};
  }

  WARPLINE_PORTABLE Matrix3 transposed() const { return {{u.x, v.x, w.x}, {u.y, v.y, w.y}, {u.z, v.z, w.z}}; }
  WARPLINE_PORTABLE T determinant() const { return dot(u, cross(v, w)); }
  WARPLINE_PORTABLE T trace() const { return u.x + v.y + w.z; }
  WARPLINE_PORTABLE T squared_norm() const { return dot(u, u) + dot(v, v) + dot(w, w); }
  WARPLINE_PORTABLE Matrix3 adjugate() const {
    return Matrix3{cross(v, w), cross(w, u), cross(u, v)}.transposed();
  }
  WARPLINE_PORTABLE Matrix3 inverse() const { return adjugate() * (1 / determinant()); }
};

template <typename T>
WARPLINE_PORTABLE Matrix3<T> outer(const Vector3<T>& column, const Vector3<T>& row) {
  return {row * column.x, row * column.y, row * column.z};
}

/// A match goes from (x, y) to (u, v). `V` is a number, or a SIMD vector with a match in each lane.
template <typename V>
struct Match {
  V x;
  V y;
  V u;
  V v;
  /// Matches with a point in common share one vote, and the weight is this match's part of it. Padding has
  /// weight 0.
  V weight;
};

/// Finds the homography through four matches, as the change from one projective basis to the other. Returns
/// false if three points are in line, or if the map would fold the plane between them, as no view of a plane
/// does.
template <typename Real>
WARPLINE_PORTABLE bool through_four(const Match<Real> (&matches)[4], Matrix3<Real>& homography) {
  // Areas are taken from differences, which keeps the digits of points that lie close together.
  const auto areas = [&](int a, int b, int c, Real& from, Real& to) {
    const Match<Real>&p = matches[a], &q = matches[b], &r = matches[c];
    from = (q.x - p.x) * (r.y - p.y) - (q.y - p.y) * (r.x - p.x);
    to = (q.u - p.u) * (r.v - p.v) - (q.v - p.v) * (r.u - p.u);
  };
  Real from[4];
  Real to[4];
  areas(3, 1, 2, from[0], to[0]);
  areas(0, 3, 2, from[1], to[1]);
  areas(0, 1, 3, from[2], to[2]);
  areas(0, 1, 2, from[3], to[3]);
  const Real orientation = from[3] * to[3] > 0 ? 1 : -1;
  bool is_sound = true;
  for (int i = 0; i < 4; ++i) is_sound &= from[i] * to[i] * orientation > static_cast<Real>(1e-18);
  if (!is_sound) return false;
  const auto term = [&](int i, int j, int k) {
    const Vector3<Real> line = cross<Real>({matches[j].x, matches[j].y, 1}, {matches[k].x, matches[k].y, 1});
    return outer<Real>({matches[i].u, matches[i].v, 1}, line * (to[i] / (from[i] * from[3] * to[3])));
  };
  homography = term(0, 1, 2) + term(1, 2, 0) + term(2, 0, 1);
  return true;
}

/// Applies SplitMix64's mixing function (Steele, Lea and Flood, 2014).
WARPLINE_PORTABLE std::uint64_t splitmix64(std::uint64_t bits) {
  bits += 0x9E3779B97F4A7C15U;
  bits = (bits ^ bits >> 30U) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ bits >> 27U) * 0x94D049BB133111EBU;
  return bits ^ bits >> 31U;
}

/// Tells where a homography takes a match's source, and how far that is from its target.
template <typename V>
struct Transfer {
  V per_w;
  V u;
  V v;
  V squared_error;

  template <typename Real>
  WARPLINE_PORTABLE static Transfer of(const Matrix3<Real>& h, const Match<V>& m) {
    const V w = h.w.x * m.x + h.w.y * m.y + h.w.z;
    V per_w = 1 / w;
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(V) == 4) per_w = __fdividef(1, w);
#endif
    const V u = (h.u.x * m.x + h.u.y * m.y + h.u.z) * per_w;
    const V v = (h.v.x * m.x + h.v.y * m.y + h.v.z) * per_w;
    return {per_w, u, v, (m.u - u) * (m.u - u) + (m.v - v) * (m.v - v)};
  }
};

}  // namespace warpline::math

#pragma once

#include <cstring>

// The portable headers under kernels/ hold arithmetic that the host compiler and nvcc both compile, so that
// the two devices compute alike and tests without a GPU reach it.

#ifdef __CUDACC__
#define WARPLINE_PORTABLE __host__ __device__ __forceinline__
// This goes before a portable template that may also be given a lambda for the host alone, such as one that
// launches.
#define WARPLINE_ANY_VISITOR _Pragma("nv_exec_check_disable")
#else
#define WARPLINE_PORTABLE inline
#define WARPLINE_ANY_VISITOR
#endif

#ifdef __CUDA_ARCH__
#define WARPLINE_UNROLL _Pragma("unroll")
#define WARPLINE_NO_UNROLL _Pragma("unroll 1")
#else
#define WARPLINE_UNROLL
#define WARPLINE_NO_UNROLL
#endif

namespace warpline::math {

inline constexpr double kPi = 3.14159265358979323846;

/// Carries a type, or a number, into a generic lambda.
template <typename T>
struct Tag {
  using Type = T;
};

template <int N>
struct Count {
  static constexpr int kValue = N;
};

template <typename T>
WARPLINE_PORTABLE T lesser(T a, T b) {
  return b < a ? b : a;
}

template <typename T>
WARPLINE_PORTABLE T greater(T a, T b) {
  return a < b ? b : a;
}

template <typename To, typename From>
WARPLINE_PORTABLE To with_same_bits(From from) {
  To to;
  std::memcpy(&to, &from, sizeof(to));
  return to;
}

/// Calls `visit(Count<channels>{})`, for 1 to 4 channels.
WARPLINE_ANY_VISITOR
template <typename Visitor>
WARPLINE_PORTABLE void visit_channels(int channels, Visitor&& visit) {
  switch (channels) {
    case 1:
      return visit(Count<1>{});
    case 2:
      return visit(Count<2>{});
    case 3:
      return visit(Count<3>{});
    default:
      return visit(Count<4>{});
  }
}

}  // namespace warpline::math

#pragma once

#include <cstdint>

#include "warpline/element_type.h"

#pragma GCC visibility push(default)
namespace warpline {

/// Angles lie in [0, 2 pi), or if signed in (-pi, pi], with the bounds rounded to the result's type.
struct AngleFormat {
  bool in_degrees = false;
  bool is_signed = false;
};

/// Rows of pairs of numbers: x and y, or magnitude and angle. Distances are in elements. Interleaved data
/// at `p` is {p, p + 1, 2, pitch}, and planar data is {a, b, 1, pitch}.
template <typename Pointee>
struct Field {
  Pointee* first = nullptr;
  Pointee* second = nullptr;
  /// The distance from one pair to the next in a row.
  int step = 1;
  /// The distance from one row to the next.
  std::int64_t pitch = 0;
};

/// Describes a conversion from x and y to magnitude and angle, or its inverse; docs/polar.md has the
/// conventions. A result may be stored over either number of its own pair, and the fields must not overlap in
/// any other way.
struct FieldConversion {
  /// f32 or f64.
  ElementType type = ElementType::f32;
  std::int64_t width = 0;
  std::int64_t height = 1;
  /// With `inverse`, no `first` means magnitudes of 1.
  Field<const void> from;
  /// A part that is null is not stored.
  Field<void> to;
  bool inverse = false;
  AngleFormat angles;
};

/// Converts a field in host memory, on the calling thread. Throws UsageError.
void convert_field(const FieldConversion& conversion);

/// Converts a field in the memory of the thread's current GPU. The work is queued on `stream`, a
/// `cudaStream_t`. Throws UsageError and DeviceError.
void convert_field_on_gpu(const FieldConversion& conversion, void* stream);

}  // namespace warpline
#pragma GCC visibility pop

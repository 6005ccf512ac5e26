#pragma once

#pragma GCC visibility push(default)
namespace warpline {

/// NumPy's numeric types, in the machine's byte order. `c64` is two `f32`, `c128` two `f64`.
enum class ElementType { boolean, u8, u16, u32, u64, i8, i16, i32, i64, f16, f32, f64, c64, c128 };

}  // namespace warpline
#pragma GCC visibility pop

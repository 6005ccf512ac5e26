#pragma once

#include <nanobind/ndarray.h>

#include "python/src/arrays.h"

// The exchange of device arrays by the DLPack protocol.

namespace warpline::python {

nb::dlpack::dtype dtype_of(ElementType type);

/// Returns a capsule of version 1, or else of the kind from before there were versions. It keeps the memory
/// alive.
nb::object capsule_of(const GpuArray& array, bool has_version);

/// Takes a capsule, and returns its View, its strides in bytes, and an object that keeps its memory alive.
/// Throws InputError for a type that warpline lacks.
nb::tuple open_capsule(const nb::handle& capsule);

}  // namespace warpline::python

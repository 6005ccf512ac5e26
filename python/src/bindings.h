#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <chrono>

#include "core/buffer.h"
#include "warpline/batch.h"

// The module `warpline._core`. It trusts the package around it, which passes bare addresses and keeps their
// memory alive. python/warpline/_core.pyi describes it as Python sees it.

namespace warpline::python {

namespace nb = nanobind;

void bind_options(nb::module_& module);
void bind_arrays(nb::module_& module);
void bind_operations(nb::module_& module);
void bind_pipelines(nb::module_& module);
void bind_files(nb::module_& module);

// Paths, and messages that name them, may be any bytes. These two follow `os.fsencode` and `os.fsdecode`.
inline std::string text_from(const nb::bytes& bytes) {
  return {bytes.c_str(), bytes.size()};
}
inline nb::object str_of(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeFSDefaultAndSize(text.data(), std::ssize(text));
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal(decoded);
}

/// Waits without the GIL until `wait(patience)` returns true. Throws if a signal's handler does meanwhile.
template <typename Wait>
void wait_interruptibly(const Wait& wait) {
  for (;;) {
    if (const nb::gil_scoped_release release; wait(std::chrono::milliseconds(50))) return;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }
}

}  // namespace warpline::python

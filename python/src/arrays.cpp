#include "python/src/arrays.h"

#include "core/error.h"
#include "python/src/dlpack.h"
#include "python/src/fork_guard.h"

namespace warpline::python {
namespace {

/// An address, and the strides in bytes, of which there are none for a dense array.
using Place = std::pair<std::uintptr_t, std::vector<std::int64_t>>;

GpuArray gpu_array_of(Layout layout, std::shared_ptr<const DeviceBuffer> buffer) {
  return {std::move(layout), make_for_this_process<SharedMemory>(std::move(buffer))};
}

/// Runs work on a GPU that may take a while, and needs nothing of Python.
template <typename Work>
auto on_gpu(const Work& work) {
  const Activity activity(true);
  const nb::gil_scoped_release release;
  return work();
}

void bind_gpu_array(nb::module_& module) {
  nb::class_<GpuArray>(module, "GpuArray")
      .def_prop_ro("view",
                   [](const GpuArray& self) {
                     return nb::make_tuple(reinterpret_cast<std::uintptr_t>(self.memory->buffer->data()),
                                           static_cast<int>(self.layout.type),
                                           nb::tuple(nb::cast(self.layout.shape)));
                   })
      .def_prop_ro("device", [](const GpuArray& self) { return self.memory->buffer->device_index(); })
      .def("first_rows",
           [](const GpuArray& self, std::int64_t count) {
             return GpuArray{with_rows(self.layout, {0, count}), self.memory};
           })
      .def("mark_exported",
           [](const GpuArray& self) {
             const Activity activity(true);
             self.memory->is_exported = true;
           })
      .def("capsule", capsule_of);
}

void bind_stream(nb::module_& module) {
  nb::class_<BoundStream>(module, "Stream")
      .def(
          "__init__",
          [](BoundStream* self, int device, std::optional<std::uintptr_t> handle) {
            const auto borrowed = handle ? std::optional(pointer_to(*handle)) : std::nullopt;
            auto stream = on_gpu([&] { return open_stream(shared_cuda_device(device), borrowed); });
            new (self) BoundStream{make_for_this_process<std::unique_ptr<CallerStream>>(std::move(stream))};
          },
          nb::arg("device"), nb::arg("handle").none())
      .def_prop_ro(
          "handle",
          [](const BoundStream& self) { return reinterpret_cast<std::uintptr_t>(self.get().handle()); })
      .def("allocate",
           [](const BoundStream& self, int type, const Shape& shape) {
             const Layout layout = layout_from(type, shape);
             return gpu_array_of(layout, on_gpu([&] { return self.get().allocate(layout.bytes()); }));
           })
      .def("copy",
           [](const BoundStream& self, int type, const Shape& shape, const Place& from, const Place& to) {
             const math::StridedCopy copy =
                 plan_strided_copy(layout_from(type, shape), {pointer_to(from.first), from.second},
                                   {pointer_to(to.first), to.second});
             on_gpu([&] { self.get().copy({&copy, 1}); });
           })
      .def("fetch",
           [](const BoundStream& self, const View& view) {
             const ArrayView array = view_from(view);
             return object_of({array.layout, on_gpu([&] { return self.get().fetch(array); })});
           })
      .def("upload",
           [](const BoundStream& self, const View& view) {
             const ArrayView array = view_from(view);
             return gpu_array_of(array.layout, on_gpu([&] {
                                   auto buffer = self.get().allocate(array.layout.bytes());
                                   self.get().upload(buffer->data(),
                                                     Buffer::borrow(array.data, buffer->size()).view());
                                   self.get().wait();
                                   return buffer;
                                 }));
           })
      .def("wait", [](const BoundStream& self) { on_gpu([&] { self.get().wait(); }); });
}

}  // namespace

Layout layout_from(int type, const Shape& shape, bool is_image) {
  Layout layout{static_cast<ElementType>(type), shape};
  layout.is_image = is_image && is_picture(layout);
  return layout;
}

ArrayView view_from(const View& view, bool is_image) {
  const auto& [address, type, shape] = view;
  return {layout_from(type, shape, is_image), pointer_to(address)};
}

SharedMemory::~SharedMemory() {
  try {
    if (is_exported) buffer->release_on_all_streams();
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): the next call reports a lost GPU
  }
}

nb::object object_of(const Payload& array) {
  if (array.on_device) return nb::cast(gpu_array_of(array.layout, array.on_device));
  const std::vector<std::size_t> shape(array.layout.shape.begin(), array.layout.shape.end());
  // NumPy would take a null address for no array at all.
  auto* const kept = new Buffer(array.data.data() != nullptr ? array.data : heap().allocate(1));
  const nb::capsule owner(kept, [](void* buffer) noexcept { delete static_cast<Buffer*>(buffer); });
  return nb::cast(nb::ndarray<nb::numpy>(kept->data(), shape.size(), shape.data(), owner, nullptr,
                                         dtype_of(array.layout.type)));
}

void bind_arrays(nb::module_& module) {
  bind_gpu_array(module);
  bind_stream(module);
  module.def("open_capsule", open_capsule);
}

}  // namespace warpline::python

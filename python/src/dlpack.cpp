#include "python/src/dlpack.h"

#include "core/error.h"

namespace warpline::python {
namespace {

// These two have the members that the protocol fixes for DLManagedTensor and DLManagedTensorVersioned.
// nanobind makes such capsules only for a Python object, and their deleter then needs the GIL.

struct ManagedTensor {
  static constexpr const char* kName = "dltensor";

  nb::dlpack::dltensor tensor;
  void* context;
  void (*deleter)(ManagedTensor*);
};

struct VersionedTensor {
  static constexpr const char* kName = "dltensor_versioned";

  std::uint32_t major_version = 1;
  std::uint32_t minor_version = 0;
  void* context;
  void (*deleter)(VersionedTensor*);
  std::uint64_t flags = 0;
  nb::dlpack::dltensor tensor;
};

template <typename Managed>
nb::object capsule_as(const GpuArray& array) {
  struct Export {
    GpuArray array;
    Shape strides;
    Managed managed{};
  };
  auto made = std::make_unique<Export>(Export{array, Shape(array.layout.shape.size(), 1)});
  Shape& shape = made->array.layout.shape;
  for (std::size_t axis = shape.size(); axis-- > 1;)
    made->strides[axis - 1] = made->strides[axis] * shape[axis];
  const DeviceBuffer& buffer = *array.memory->buffer;
  made->managed.tensor = {buffer.data(),
                          {nb::device::cuda::value, buffer.device_index()},
                          static_cast<std::int32_t>(shape.size()),
                          dtype_of(array.layout.type),
                          shape.data(),
                          made->strides.data()};
  made->managed.context = made.get();
  made->managed.deleter = [](Managed* managed) { delete static_cast<Export*>(managed->context); };
  // A consumer renames the capsule, and calls the deleter itself.
  PyObject* capsule = PyCapsule_New(&made->managed, Managed::kName, [](PyObject* dying) {
    if (PyCapsule_IsValid(dying, Managed::kName) == 0) return;
    auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(dying, Managed::kName));
    managed->deleter(managed);
  });
  if (capsule == nullptr) throw nb::python_error();
  std::ignore = made.release();
  return nb::steal(capsule);
}

}  // namespace

nb::dlpack::dtype dtype_of(ElementType type) {
  using enum nb::dlpack::dtype_code;
  const nb::dlpack::dtype_code code = type == ElementType::boolean ? Bool
                                      : type <= ElementType::u64   ? UInt
                                      : type <= ElementType::i64   ? Int
                                      : is_complex(type)           ? Complex
                                                                   : Float;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(type)), 1};
}

nb::object capsule_of(const GpuArray& array, bool has_version) {
  return has_version ? capsule_as<VersionedTensor>(array) : capsule_as<ManagedTensor>(array);
}

nb::tuple open_capsule(const nb::handle& capsule) {
  using Opened = nb::ndarray<nb::ro>;
  const auto array = nb::cast<Opened>(capsule, false);
  int type = 0;
  while (dtype_of(static_cast<ElementType>(type)) != array.dtype()) {
    if (++type > static_cast<int>(ElementType::c128))
      fail(ErrorCode::unsupported,
           "the array has a type that NumPy lacks, such as bfloat16; convert it to float32");
  }
  const Shape shape(array.shape_ptr(), array.shape_ptr() + array.ndim());
  Shape strides(array.stride_ptr(), array.stride_ptr() + array.ndim());
  for (std::int64_t& stride : strides) stride *= static_cast<std::int64_t>(array.itemsize());
  const nb::capsule owner(new Opened(array),
                          [](void* opened) noexcept { delete static_cast<Opened*>(opened); });
  return nb::make_tuple(
      nb::make_tuple(reinterpret_cast<std::uintptr_t>(array.data()), type, nb::tuple(nb::cast(shape))),
      nb::tuple(nb::cast(strides)), owner);
}

}  // namespace warpline::python

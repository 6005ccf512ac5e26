#include "engine/array_operation.h"
#include "python/src/arrays.h"
#include "python/src/fork_guard.h"
#include "python/src/options.h"
#include "runtime/resources.h"

namespace warpline::python {
namespace {

/// The package names a second array as if it were a file, so that the step's options are checked as usual.
StepOptions without_operand_path(StepOptions step) {
  std::visit(
      [](auto& own) {
        if constexpr (requires { own.with; }) own.with.clear();
        if constexpr (requires { own.reference; }) own.reference.clear();
      },
      step);
  return step;
}

class BoundOperation {
 public:
  BoundOperation(const BoundStep& step, bool has_second, bool is_image, const BatchOptions& options)
      : operation_(without_operand_path(step.options), has_second, options.max_pixels,
                   options.threads > 0 ? options.threads : available_resources().threads),
        is_image_(is_image) {}

  nb::list result_forms(const View& input, const std::optional<View>& second) const {
    const Activity activity(false);
    nb::list forms;
    for (const Layout& layout : operation_.result_layouts(
             view_from(input, is_image_).layout,
             second ? std::optional(view_from(*second, is_image_).layout) : std::nullopt))
      forms.append(nb::make_tuple(static_cast<int>(layout.type), nb::tuple(nb::cast(layout.shape))));
    return forms;
  }

  /// Returns the arrays or their shapes, the preview and the record.
  nb::tuple run(const BoundStream* stream, const View& input, const std::optional<View>& second,
                const std::vector<std::uintptr_t>& addresses) const {
    const Activity activity(stream != nullptr);
    ArrayOperation::Results results;
    {
      const nb::gil_scoped_release release;
      const ArrayView first = view_from(input, is_image_);
      const auto operand = second ? std::optional(view_from(*second, is_image_)) : std::nullopt;
      std::vector<void*> places(addresses.size());
      std::ranges::transform(addresses, places.begin(), pointer_to);
      results = stream != nullptr ? operation_.run_on(stream->get(), first, operand, places)
                                  : operation_.run_on_host(first, operand);
    }
    const HostOutputs& made = results.made;
    if (made.failure && !results.arrays.empty()) throw InputError(*made.failure);
    nb::list arrays;
    for (const Payload& array : results.arrays)
      arrays.append(stream != nullptr ? nb::tuple(nb::cast(array.layout.shape)) : object_of(array));
    return nb::make_tuple(arrays, made.preview ? object_of(*made.preview) : nb::none(), made.record);
  }

 private:
  ArrayOperation operation_;
  bool is_image_;
};

}  // namespace

void bind_operations(nb::module_& module) {
  nb::class_<BoundOperation>(module, "Operation")
      .def("__init__",
           [](BoundOperation* self, const BoundStep& step, bool has_second, bool is_image,
              const Texts& texts) {
             new (self) BoundOperation(step, has_second, is_image, batch_options_from(texts));
           })
      .def("result_forms", &BoundOperation::result_forms, nb::arg("input"), nb::arg("second").none())
      .def("run", &BoundOperation::run, nb::arg("stream").none(), nb::arg("input"), nb::arg("second").none(),
           nb::arg("addresses"));
}

}  // namespace warpline::python

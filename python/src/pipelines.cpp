#include "core/byte_order.h"
#include "engine/pipeline.h"
#include "planning/batch_values.h"
#include "python/src/arrays.h"
#include "python/src/fork_guard.h"
#include "python/src/options.h"

namespace warpline::python {
namespace {

struct BoundDataset {
  std::shared_ptr<Dataset> items = std::make_shared<Dataset>();

  void add_held(const std::string& name, Held held) const {
    items->push_back({.name = name, .held = std::make_shared<const Held>(std::move(held))});
  }
};

struct BoundPipeline {
  std::shared_ptr<const Pipeline> pipeline;
  bool uses_gpu;
};

/// The activity lasts as long as the run's threads.
struct ActiveRun {
  Activity activity;
  PipelineRun run;

  ActiveRun(const BoundPipeline& of, const BoundDataset& dataset, const PipelineRun::Request& request)
      : activity(of.uses_gpu), run(of.pipeline, dataset.items, request) {}
};

struct BoundRun {
  std::shared_ptr<ActiveRun> active;

  void close() {
    std::shared_ptr<ActiveRun> ending = std::move(active);
    const nb::gil_scoped_release release;
    ending.reset();
  }
};

Payload borrowed_array(const ArrayView& view) {
  return {view.layout, Buffer::borrow(view.data, view.layout.bytes())};
}

template <typename T>
nb::object column_of(const std::vector<T>& rows, ElementType type, Shape shape) {
  shape.insert(shape.begin(), std::ssize(rows));
  return object_of({{type, std::move(shape)}, Buffer(copy_of(bytes_of(std::span(rows))))});
}

nb::object take_batch(const BoundRun& self) {
  const Activity activity(false);
  // Another thread may close the run while this one waits.
  const std::shared_ptr<ActiveRun> active = self.active;
  if (!active) return nb::none();
  wait_interruptibly([&](std::chrono::milliseconds patience) { return active->run.wait(patience); });
  const std::optional<Batch> batch = active->run.take();
  if (!batch) return nb::none();
  if (batch->error) std::rethrow_exception(batch->error);
  nb::list arrays;
  for (const Payload& array : batch->arrays) arrays.append(object_of(array));
  nb::list remarks;
  for (const auto& [item, code, text] : batch->remarks)
    remarks.append(nb::make_tuple(item, code ? str_of(name_of(*code)) : nb::none(), str_of(text)));
  return nb::make_tuple(arrays, column_of(batch->items, ElementType::i64, {}),
                        column_of(batch->boxes, ElementType::i64, {4}),
                        column_of(batch->flipped, ElementType::boolean, {}), remarks, batch->end_place);
}

void bind_dataset(nb::module_& module) {
  nb::class_<BoundDataset>(module, "Dataset")
      .def(nb::init<>())
      .def("add_file",
           [](const BoundDataset& self, const nb::bytes& path) { self.items->push_back({text_from(path)}); })
      .def("add_member",
           [](const BoundDataset& self, const nb::bytes& archive, const nb::bytes& name, std::uint64_t start,
              std::uint64_t size) {
             self.items->push_back(
                 {text_from(archive) + "/" + text_from(name), Item::Stretch{archive.size(), start, size}});
           })
      .def("add_bytes",
           [](const BoundDataset& self, const std::string& name, const View& bytes) {
             self.add_held(name, {InputFile(borrowed_array(view_from(bytes)).data)});
           })
      .def("add_array",
           [](const BoundDataset& self, const std::string& name, const View& array, bool is_image) {
             self.add_held(
                 name, {.content = InputFile(Buffer()), .array = borrowed_array(view_from(array, is_image))});
           })
      .def("add_gpu_array",
           [](const BoundDataset& self, const std::string& name, const GpuArray& array, bool is_image) {
             const Payload held{
                 .layout = layout_from(static_cast<int>(array.layout.type), array.layout.shape, is_image),
                 .on_device = array.memory->buffer};
             self.add_held(name, {.content = InputFile(Buffer()), .array = held});
           });
}

void make_pipeline(BoundPipeline* self, const std::vector<BoundStep>& steps,
                   const std::vector<std::optional<View>>& operands, const Texts& texts, bool loads_8_bits,
                   bool is_loader, const std::optional<nb::bytes>& device_memory) {
  Pipeline::Setup setup{
      steps_from(steps), batch_options_from(texts), {.loads_8_bits = loads_8_bits}, is_loader};
  for (const std::optional<View>& operand : operands) {
    std::optional<Payload>& copy = setup.in_memory.operands.emplace_back();
    if (!operand) continue;
    const Payload given = borrowed_array(view_from(*operand));
    copy = {given.layout, Buffer(copy_of(given.data.view()))};
  }
  if (device_memory) setup.device_bytes = read_bytes({"device_memory", text_from(*device_memory)});
  const bool uses_gpu = setup.options.device.kind == DeviceChoice::Kind::cuda;
  const Activity activity(uses_gpu);
  const nb::gil_scoped_release release;
  new (self) BoundPipeline{make_for_this_process<Pipeline>(std::move(setup)), uses_gpu};
}

}  // namespace

void bind_pipelines(nb::module_& module) {
  bind_dataset(module);
  nb::class_<EpochOptions>(module, "Epoch")
      .def(nb::init<std::uint64_t, std::uint64_t, bool, std::size_t, std::size_t, std::size_t, bool>(),
           nb::arg("seed") = 0, nb::arg("epoch") = 0, nb::arg("shuffle") = false, nb::arg("rank") = 0,
           nb::arg("world_size") = 1, nb::arg("batch_size") = 1, nb::arg("drop_last") = false)
      .def("places",
           [](const EpochOptions& self, std::size_t items) { return Epoch::places_for(items, self); });
  nb::class_<BoundPipeline>(module, "Pipeline")
      .def("__init__", make_pipeline, nb::arg("steps"), nb::arg("operands"), nb::arg("texts"),
           nb::arg("loads_8_bits"), nb::arg("is_loader"), nb::arg("device_memory").none());
  nb::class_<BoundRun>(module, "Run")
      .def(
          "__init__",
          [](BoundRun* self, const BoundPipeline& pipeline, const BoundDataset& dataset,
             const EpochOptions& epoch, std::size_t first_place, bool stacks, bool stops_at_failure) {
            const PipelineRun::Request request{epoch, first_place, stacks, stops_at_failure};
            new (self) BoundRun{make_for_this_process<ActiveRun>(pipeline, dataset, request)};
          },
          nb::arg("pipeline"), nb::arg("dataset"), nb::arg("epoch"), nb::arg("first_place"),
          nb::arg("stacks"), nb::arg("stops_at_failure"))
      .def("take", take_batch)
      .def("close", &BoundRun::close);
}

}  // namespace warpline::python

#include "engine/pipeline.h"

#include <algorithm>

#include "engine/sample_workload.h"
#include "runtime/resources.h"
#include "runtime/scheduler.h"

namespace warpline {

Pipeline::Pipeline(Setup setup)
    : setup_(std::move(setup)),
      chain_(setup_.steps, setup_.options, &setup_.in_memory),
      outputs_(Outputs::in_memory(setup_.options, chain_)) {
  const BatchOptions& options = setup_.options;
  const Resources resources = available_resources();
  machine_bytes_ = resources.memory_bytes;
  threads_ = options.threads > 0 ? options.threads : resources.threads;
  // Several ranks may share the machine, and each has a model beside its loader.
  memory_bytes_ = options.memory > 0 ? options.memory : machine_bytes_ / (setup_.is_loader ? 8 : 2);
  if (options.device.kind != DeviceChoice::Kind::cuda) {
    if (setup_.is_loader) loader_memory_ = std::make_shared<Arena>(Arena::for_pixels(memory_bytes_));
    return;
  }
  device_ = setup_.is_loader ? start_cuda_device(options.device.index, memory_bytes_)
                             : shared_cuda_device(options.device.index);
  device_bytes_ = setup_.device_bytes > 0 ? setup_.device_bytes : device_->usable_bytes() / 8;
  stream_ = open_stream(device_, std::nullopt);
}

Payload Pipeline::join(Layout layout, std::span<const Payload* const> parts) const {
  // The bytes of a file come to the host from any device.
  if (device_ && setup_.options.format.value_or(Format::npy) == Format::npy)
    return join_on_device(std::move(layout), parts);
  Buffer whole = (loader_memory_ ? *loader_memory_ : heap()).allocate(layout.bytes());
  if (loader_memory_) {
    // The members go in reverse order, so the arena outlives its buffer.
    const auto owner = std::make_shared<std::pair<std::shared_ptr<Arena>, Buffer>>(loader_memory_, whole);
    whole = {{owner, whole.data()}, whole.size()};
  }
  std::uint8_t* next = whole.data();
  for (const Payload* part : parts) next = std::copy_n(part->data.data(), part->layout.bytes(), next);
  return {std::move(layout), whole};
}

// The lanes have waited for the parts, and this waits for the copies, so no event need order them.
Payload Pipeline::join_on_device(Layout layout, std::span<const Payload* const> parts) const {
  const std::lock_guard lock(stream_mutex_);
  std::shared_ptr<const DeviceBuffer> whole = stream_->allocate(layout.bytes());
  auto* next = static_cast<std::uint8_t*>(whole->data());
  std::vector<math::StridedCopy> copies;
  for (const Payload* part : parts) {
    if (part->on_device) {
      copies.push_back(plan_strided_copy(part->layout, {part->device_data()}, {next}));
    } else {
      stream_->upload(next, part->data.view());
    }
    next += part->layout.bytes();
  }
  stream_->copy(copies);
  stream_->wait();
  return {.layout = std::move(layout), .on_device = std::move(whole)};
}

PipelineRun::PipelineRun(std::shared_ptr<const Pipeline> pipeline, std::shared_ptr<const Dataset> dataset,
                         const Request& request)
    : pipeline_(std::move(pipeline)),
      dataset_(std::move(dataset)),
      epoch_(dataset_->size(), request.epoch),
      host_memory_(Arena::for_pixels(pipeline_->memory_bytes_)),
      reader_(*dataset_, epoch_, request.first_place),
      writer_(*dataset_, epoch_, request.first_place, reader_, batching_for(request)),
      thread_([this] { work(); }) {}

PipelineRun::~PipelineRun() {
  is_stopping_ = true;
  reader_.stop();
}

BatchingOptions PipelineRun::batching_for(const Request& request) const {
  // A GPU decodes progressive JPEGs and PNGs slowly but by the thousand, and the rows behind them must wait.
  constexpr std::size_t kRowsAheadOnDevice = 8192;
  const Pipeline& pipeline = *pipeline_;
  return {.stacks = request.stacks,
          .stops_at_failure = request.stops_at_failure,
          .most_rows_ahead = pipeline.device_
                                 ? kRowsAheadOnDevice
                                 : 2 * request.epoch.batch_size + std::size_t{16} * pipeline.threads_,
          .most_bytes_ahead = (pipeline.device_ ? pipeline.device_bytes_ : pipeline.memory_bytes_) / 4,
          .join = [&pipeline](Layout layout, std::span<const Payload* const> parts) {
            return pipeline.join(std::move(layout), parts);
          }};
}

void PipelineRun::work() {
  const Pipeline& pipeline = *pipeline_;
  const auto threads = static_cast<int>(std::clamp<std::size_t>(epoch_.places(), 1, pipeline.threads_));
  const RunPlan run{
      pipeline.setup_.options,     pipeline.chain_,        pipeline.outputs_,      nullptr, threads,
      pipeline.threads_ / threads, pipeline.memory_bytes_, pipeline.machine_bytes_};
  ScheduleOptions schedule{.threads = threads,
                           .memory_bytes = pipeline.memory_bytes_,
                           .host_memory = &host_memory_,
                           .device_bytes = pipeline.device_bytes_ / 4 * 3,
                           .stop = &is_stopping_,
                           .required_device = pipeline.device_};
  // One sample has no others to wait for.
  if (epoch_.places() == 1) schedule.feed.quick.batch_items = schedule.feed.slow.batch_items = 1;
  try {
    SampleWorkload workload(run, reader_, writer_);
    Timeline timeline(false);
    if (const auto loss = run_schedule(workload, schedule, timeline).device_error) throw DeviceError(*loss);
  } catch (...) {
    error_ = std::current_exception();
  }
  writer_.conclude();
}

std::optional<Batch> PipelineRun::take() {
  std::optional<Batch> batch = writer_.take();
  if (!batch && error_) std::rethrow_exception(error_);
  return batch;
}

}  // namespace warpline

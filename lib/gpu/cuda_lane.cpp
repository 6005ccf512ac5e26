#include "gpu/cuda_lane.h"

#include "gpu/program_batch.h"

namespace warpline::gpu {

CudaLane::CudaLane(CudaDevice& device, int number, Timeline& timeline)
    : stream_(device), number_(number), timeline_(timeline) {}

void CudaLane::process(std::span<Task* const> offered) {
  std::vector<Task*> batch;
  for (Task* task : offered) {
    try {
      check_runnable(stream_.device(), task->program);
      batch.push_back(task);
    } catch (const InputError& error) {
      task->status = Task::Status::failed;
      task->error = error;
    }
  }
  try {
    run(batch);
  } catch (const std::bad_alloc&) {
    stream_.end_batch(false);
    throw DeviceOutOfMemory("out of host memory for the results");
  } catch (...) {
    stream_.end_batch(false);
    throw;
  }
  stream_.end_batch(true);
  for (Task* task : batch) task->status = Task::Status::done;
}

void CudaLane::run(std::span<Task* const> batch) {
  // All memory is found first: pinning more takes milliseconds, which would count as the device's time.
  ProgramBatch programs;
  for (Task* task : batch) {
    programs.add(stream_, task->program, task->input.data.data());
    task->results.clear();
    for (const Slot slot : task->program.results()) {
      const Layout layout = task->program.layout(slot);
      task->results.push_back({layout, stream_.device().staging().allocate(layout.bytes())});
    }
  }

  marks_[0].record(stream_.get());
  programs.upload(stream_);
  marks_[1].record(stream_.get());
  std::vector<std::size_t> busy_phases;
  for (std::size_t phase = 0; phase < programs.phase_count(); ++phase) {
    if (!programs.launch(stream_, phase)) continue;
    if (phase_ends_.size() == busy_phases.size()) phase_ends_.emplace_back();
    phase_ends_[busy_phases.size()].record(stream_.get());
    busy_phases.push_back(phase);
  }
  marks_[2].record(stream_.get());
  for (std::size_t i = 0; i < batch.size(); ++i) {
    auto result = batch[i]->results.begin();
    for (const Slot slot : batch[i]->program.results()) {
      const DeviceArray& value = programs.value(i, slot);
      result->layout = value.layout;
      stream_.download((result++)->data.data(), value.data, value.layout.bytes());
    }
  }
  marks_[3].record(stream_.get());
  marks_[3].wait();
  record_times(batch.size());
  record_phases(busy_phases);
}

void CudaLane::record_phases(std::span<const std::size_t> phases) {
  std::vector<double> seconds(phases.empty() ? 0 : phases.back() + 1);
  for (std::size_t i = 0; i < phases.size(); ++i)
    seconds[phases[i]] = phase_ends_[i].seconds_since(i == 0 ? marks_[1] : phase_ends_[i - 1]);
  timeline_.record_phases(seconds, true);
}

void CudaLane::record_times(std::size_t items) {
  constexpr std::array kDeviceStages = {Stage::upload, Stage::compute, Stage::download};
  const CudaDevice::BatchStamp stamp = stream_.device().stamp_batch(marks_[0], timeline_);
  for (std::size_t i = 0; i < kDeviceStages.size(); ++i) {
    timeline_.record({kDeviceStages[i], stamp.start + marks_[i].seconds_since(marks_[0]),
                      stamp.start + marks_[i + 1].seconds_since(marks_[0]), true, number_, stamp.number,
                      items});
  }
}

}  // namespace warpline::gpu

#include "runtime/cuda/cuda_lane.h"

namespace warpline::gpu {

CudaLane::CudaLane(CudaDevice& device, int number, Timeline& timeline)
    : stream_(device), number_(number), timeline_(timeline) {}

void CudaLane::process(std::span<Task* const> offered) {
  std::vector<Task*> batch;
  for (Task* task : offered) {
    if (task->input.on_device && task->input.on_device->device_index() != stream_.device().index()) {
      task->status = Task::Status::needs_host;
      continue;
    }
    try {
      stream_.device().check_launchable(task->program);
      batch.push_back(task);
    } catch (const InputError& error) {
      task->status = Task::Status::failed;
      task->error = error;
    }
  }
  try {
    run(batch);
  } catch (const std::bad_alloc&) {
    discard(batch);
    throw DeviceOutOfMemory("out of host memory for the results");
  } catch (...) {
    discard(batch);
    throw;
  }
  stream_.end_batch(true);
}

void CudaLane::discard(std::span<Task* const> tasks) noexcept {
  stream_.end_batch(false);
  for (Task* task : tasks) task->results.clear();
}

void CudaLane::run(std::span<Task* const> tasks) {
  TaskBatch batch(stream_, stream_.device().staging(), tasks);
  marks_[0].record(stream_.get());
  batch.upload();
  marks_[1].record(stream_.get());
  const bool has_decoded = batch.decode();
  marks_[2].record(stream_.get());
  const std::vector<std::size_t> busy_phases = compute(batch);
  marks_[3].record(stream_.get());
  const bool has_encoded = batch.encode();
  marks_[4].record(stream_.get());
  batch.download();
  marks_[5].record(stream_.get());
  marks_[5].wait();
  // The program of a slow task is a part of decoding, and none of its phases is a step of the run.
  const bool is_slow = !tasks.empty() && tasks.front()->is_slow();
  record_times(tasks.size(), {Stage::upload, has_decoded ? std::optional(Stage::decode) : std::nullopt,
                              is_slow ? Stage::decode : Stage::compute,
                              has_encoded ? std::optional(Stage::encode) : std::nullopt, Stage::download});
  if (!is_slow) record_phases(busy_phases);
  batch.conclude();
}

std::vector<std::size_t> CudaLane::compute(TaskBatch& batch) {
  std::vector<std::size_t> busy_phases;
  for (std::size_t phase = 0; phase < batch.phase_count(); ++phase) {
    if (!batch.compute(phase)) continue;
    if (phase_ends_.size() == busy_phases.size()) phase_ends_.emplace_back();
    phase_ends_[busy_phases.size()].record(stream_.get());
    busy_phases.push_back(phase);
  }
  return busy_phases;
}

void CudaLane::record_phases(std::span<const std::size_t> phases) {
  std::vector<double> seconds(phases.empty() ? 0 : phases.back() + 1);
  for (std::size_t i = 0; i < phases.size(); ++i)
    seconds[phases[i]] = phase_ends_[i].seconds_since(i == 0 ? marks_[2] : phase_ends_[i - 1]);
  timeline_.record_phases(seconds, true);
}

void CudaLane::record_times(std::size_t items, const Stages& stages) {
  const CudaDevice::BatchStamp stamp = stream_.device().stamp_batch(marks_[0], timeline_);
  for (std::size_t i = 0; i < stages.size(); ++i) {
    const std::optional<Stage> stage = stages[i];
    if (!stage) continue;
    timeline_.record({*stage, stamp.start + marks_[i].seconds_since(marks_[0]),
                      stamp.start + marks_[i + 1].seconds_since(marks_[0]), true, number_, stamp.number,
                      items});
  }
}

}  // namespace warpline::gpu

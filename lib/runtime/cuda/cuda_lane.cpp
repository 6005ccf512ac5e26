#include "runtime/cuda/cuda_lane.h"

#include "codecs/jpeg/jpeg_launcher.h"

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
}

void CudaLane::run(std::span<Task* const> batch) {
  // Memory is found first: pinning more takes milliseconds, which would count as the device's time.
  ProgramBatch programs;
  JpegDecoding decoding;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    Task& task = *batch[i];
    programs.add(stream_, task.program, task.input.encoded ? nullptr : task.input.data.data());
    if (task.input.encoded) decoding.add(stream_, task.input, programs.value(i, Program::kInput).data);
    task.results.assign(task.program.results().size(), {});
    for (std::size_t r = 0; r < task.results.size(); ++r) {
      if (task.program.jpeg_coding(r)) continue;
      task.results[r].data =
          stream_.device().staging().allocate(task.program.layout(task.program.results()[r]).bytes());
    }
  }
  const auto for_each_result = [&](auto visit) {
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const Program& program = batch[i]->program;
      for (std::size_t r = 0; r < program.results().size(); ++r)
        visit(programs.value(i, program.results()[r]), program.jpeg_coding(r), batch[i]->results[r]);
    }
  };

  marks_[0].record(stream_.get());
  programs.upload(stream_);
  decoding.upload(stream_);
  marks_[1].record(stream_.get());
  decoding.launch(stream_);
  marks_[2].record(stream_.get());
  const std::vector<std::size_t> busy_phases = compute(programs);
  marks_[3].record(stream_.get());
  JpegEncoding encoding;
  for_each_result([&](const DeviceArray& value, const auto& coding, Payload& result) {
    if (coding) encoding.add(stream_, value.layout, value.data, coding, result);
  });
  encoding.launch(stream_);
  marks_[4].record(stream_.get());
  encoding.download(stream_);
  for_each_result([&](const DeviceArray& value, const auto& coding, Payload& result) {
    result.layout = value.layout;
    if (!coding) stream_.download(result.data.data(), value.data, value.layout.bytes());
  });
  marks_[5].record(stream_.get());
  marks_[5].wait();
  record_times(batch.size(), !decoding.is_empty(), !encoding.is_empty());
  record_phases(busy_phases);

  std::size_t file = 0;
  for (Task* task : batch) {
    const bool is_irregular = task->input.encoded && !decoding.is_regular(file++);
    task->status = is_irregular ? Task::Status::needs_host : Task::Status::done;
    if (is_irregular) task->results.clear();
  }
}

std::vector<std::size_t> CudaLane::compute(ProgramBatch& programs) {
  std::vector<std::size_t> busy_phases;
  for (std::size_t phase = 0; phase < programs.phase_count(); ++phase) {
    if (!programs.launch(stream_, phase)) continue;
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

void CudaLane::record_times(std::size_t items, bool has_decoded, bool has_encoded) {
  const CudaDevice::BatchStamp stamp = stream_.device().stamp_batch(marks_[0], timeline_);
  for (std::size_t i = 0; i < kDeviceStages.size(); ++i) {
    if ((kDeviceStages[i] == Stage::decode && !has_decoded) ||
        (kDeviceStages[i] == Stage::encode && !has_encoded))
      continue;
    timeline_.record({kDeviceStages[i], stamp.start + marks_[i].seconds_since(marks_[0]),
                      stamp.start + marks_[i + 1].seconds_since(marks_[0]), true, number_, stamp.number,
                      items});
  }
}

}  // namespace warpline::gpu

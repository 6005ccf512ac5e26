#include "runtime/task_batch.h"

#include <algorithm>

namespace warpline {

template <typename Batch, typename CodecAction>
Batch& TaskBatch::join(std::vector<CodecGroup<Batch>>& groups, const CodecAction& action, Task& task) {
  const std::type_index type = typeid(action);
  auto group = std::ranges::find(groups, type, &CodecGroup<Batch>::type);
  if (group == groups.end()) group = groups.insert(group, {type, stream_.new_batch(action), {}});
  group->tasks.push_back(&task);
  return *group->batch;
}

template <typename Visit>
void TaskBatch::for_each_result(Visit visit) {
  for (std::size_t item = 0; item < tasks_.size(); ++item) {
    Task& task = *tasks_[item];
    for (std::size_t r = 0; r < task.results.size(); ++r)
      visit(task, task.program.delivery(r), programs_.value(item, task.program.results()[r]),
            task.results[r]);
  }
}

TaskBatch::TaskBatch(DeviceStream& stream, Allocator& staging, std::span<Task* const> tasks)
    : stream_(stream), tasks_(tasks) {
  allocate_results_on_device();
  for (std::size_t item = 0; item < tasks.size(); ++item) {
    Task& task = *tasks[item];
    const Program& program = task.program;
    programs_.add(stream, program, task.decoder ? nullptr : task.input.data.data(), place_on_device(task));
    if (task.decoder)
      join(decoders_, *task.decoder, task).add(*task.decoder, programs_.value(item, Program::kInput));
    for (std::size_t r = 0; r < task.results.size(); ++r) {
      if (program.delivery(r).is_download())
        task.results[r].data = staging.allocate(programs_.value(item, program.results()[r]).layout.bytes());
    }
  }
}

void TaskBatch::allocate_results_on_device() {
  constexpr std::size_t kAlignment = 256;
  std::vector<Payload*> sharing;
  std::size_t shared_bytes = 0;
  for (Task* task : tasks_) {
    const Program& program = task->program;
    task->results.assign(program.results().size(), {});
    for (std::size_t r = 0; r < task->results.size(); ++r) {
      const Program::Delivery& delivery = program.delivery(r);
      if (delivery.encoder || !delivery.stays_on_device) continue;
      const std::size_t bytes = program.layout(program.results()[r]).bytes();
      if (delivery.shares_buffer) {
        sharing.emplace_back(&task->results[r])->device_offset = shared_bytes;
        shared_bytes += round_up(bytes, kAlignment);
      } else {
        task->results[r].on_device = stream_.allocate_owned(bytes);
      }
    }
  }
  const auto shared = sharing.empty() ? nullptr : stream_.allocate_owned(shared_bytes);
  for (Payload* result : sharing) result->on_device = shared;
}

ProgramBatch::Places TaskBatch::place_on_device(Task& task) {
  const Program& program = task.program;
  ProgramBatch::Places places;
  if (!task.decoder && task.input.on_device) {
    stream_.acquire(*task.input.on_device);
    places.emplace(Program::kInput, task.input.on_device->data());
  }
  for (std::size_t r = 0; r < task.results.size(); ++r) {
    if (!task.results[r].on_device) continue;
    const Slot slot = program.results()[r];
    // An action writes straight to the result. Any other value is copied there by `download`.
    if (slot != Program::kInput &&
        std::ranges::count(program.operands(), slot, &Program::OperandSlot::slot) == 0)
      places.emplace(slot, task.results[r].device_data());
  }
  return places;
}

void TaskBatch::upload() {
  programs_.upload(stream_);
  for (const auto& group : decoders_) group.batch->upload();
}

bool TaskBatch::decode() {
  for (const auto& group : decoders_) group.batch->launch();
  return !decoders_.empty();
}

bool TaskBatch::encode() {
  // The items join only now, because an action may have shrunk their layouts.
  for_each_result(
      [&](Task& task, const Program::Delivery& delivery, const DeviceArray& value, Payload& result) {
        if (!delivery.encoder) return;
        result.encoded = true;
        join(encoders_, *delivery.encoder, task).add(*delivery.encoder, value, result.data);
      });
  for (const auto& group : encoders_) group.batch->launch();
  return !encoders_.empty();
}

void TaskBatch::download() {
  for (const auto& group : encoders_) group.batch->download();
  for_each_result(
      [&](Task& /*task*/, const Program::Delivery& delivery, const DeviceArray& value, Payload& result) {
        result.layout = value.layout;
        if (delivery.is_download()) {
          stream_.download(result.data.data(), value.data, value.layout.bytes());
        } else if (result.on_device && result.device_data() != value.data) {
          stream_.copy_on_device(result.device_data(), value.data, value.layout.bytes());
        }
      });
  stream_.mark_ready();
}

void TaskBatch::conclude() {
  for (std::size_t item = 0; item < tasks_.size(); ++item) {
    const std::optional<InputError>& failure = programs_.failure(item);
    tasks_[item]->status = failure ? Task::Status::failed : Task::Status::done;
    tasks_[item]->error = failure;
  }
  const auto take_verdicts = [](const auto& groups) {
    for (const auto& group : groups) {
      for (std::size_t item = 0; item < group.tasks.size(); ++item) {
        if (!group.batch->needs_host(item)) continue;
        group.tasks[item]->status = Task::Status::needs_host;
        group.tasks[item]->results.clear();
        group.tasks[item]->error.reset();
      }
    }
  };
  take_verdicts(decoders_);
  take_verdicts(encoders_);
}

}  // namespace warpline

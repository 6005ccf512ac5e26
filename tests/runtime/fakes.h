#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstring>
#include <functional>
#include <mutex>
#include <thread>

#include "core/error.h"
#include "runtime/scheduler.h"

// A workload and a device of no substance, for the scheduler. Piece p of input i decodes to bytes of the
// value i + p, and computing adds 1.

namespace warpline::test {

/// Lets one thread wait for another's progress. A wait that is never met times out, and the test then fails.
class Counter {
 public:
  void add(int amount = 1) {
    const std::lock_guard lock(mutex_);
    value_ += amount;
    peak_ = std::max(peak_, value_);
    changed_.notify_all();
  }

  bool wait_for_peak(int value) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, std::chrono::seconds(20), [&] { return peak_ >= value; });
  }

  int peak() {
    const std::lock_guard lock(mutex_);
    return peak_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int value_ = 0;
  int peak_ = 0;
};

struct FakeDecode final : DecodeAction {
  explicit FakeDecode(std::size_t number) : value(number) {}
  std::size_t upload_bytes() const override { return 1; }
  std::unique_ptr<DecodeBatch> new_batch(gpu::Stream& /*stream*/) const override { return nullptr; }
  std::uint8_t value;
};

struct AddOne final : Action {
  void launch(gpu::Stream& /*stream*/, Calls<Action> /*calls*/) const override {}
  void check_launchable(const gpu::CudaDevice& /*device*/) const override {}
  void run(const HostCall& call) const override {
    for (std::size_t i = 0; i < call.input.data.size(); ++i)
      call.outputs[0].data.data()[i] = call.input.data.data()[i] + 1;
  }
};

class FakeWorkload final : public Workload {
 public:
  static constexpr int kPieceBytes = 100;
  using Key = std::pair<std::size_t, std::size_t>;

  explicit FakeWorkload(std::size_t inputs) : outcomes(inputs), finish_calls(inputs) {}

  bool has(std::size_t index) override { return index < outcomes.size(); }
  bool is_ordered() const override { return ordered; }
  std::unique_ptr<Job> open(std::size_t index) override { return std::make_unique<FakeJob>(*this, index); }

  void finish(std::size_t index, std::unique_ptr<Job> /*job*/, const Outcome& outcome) override {
    outcomes[index] = outcome;
    ++finish_calls[index];
  }

  std::size_t committed() const { return std::ranges::count(outcomes, true, &Outcome::committed); }

  bool ordered = false;
  bool has_decoder = false;
  std::size_t pieces = 1;
  /// Called in every stage on the host; may throw or wait.
  std::function<void(Stage, Key)> hook = [](Stage, Key) {};

  std::vector<Outcome> outcomes;
  std::vector<int> finish_calls;
  std::vector<Key> writes;
  /// Decoded and not yet written.
  Counter in_flight;
  std::atomic<int> host_decodes = 0;

 private:
  class FakeJob final : public Job {
   public:
    FakeJob(FakeWorkload& workload, std::size_t index) : workload_(workload), index_(index) {}

    std::size_t bytes_to_load() const override { return 0; }

    Pieces load(Allocator& /*memory*/) override {
      workload_.hook(Stage::read, {index_, 0});
      return {workload_.pieces, kPieceBytes};
    }

    Program plan(std::size_t /*piece*/) const override {
      Program program(layout());
      program.keep(program.add(std::make_shared<AddOne>(), Program::kInput, {layout()}));
      return program;
    }

    std::shared_ptr<const DecodeAction> decode_action(std::size_t piece) const override {
      return workload_.has_decoder ? std::make_shared<FakeDecode>(index_ + piece) : nullptr;
    }

    void decode(std::size_t piece, const Payload& destination) override {
      workload_.hook(Stage::decode, {index_, piece});
      std::memset(destination.data.data(), static_cast<int>(index_ + piece), destination.data.size());
      ++workload_.host_decodes;
      workload_.in_flight.add();
    }

    void encode(std::size_t piece, std::vector<Payload>& /*results*/) override {
      workload_.hook(Stage::encode, {index_, piece});
    }

    void write(std::size_t piece, const std::vector<Payload>& results) override {
      workload_.hook(Stage::write, {index_, piece});
      const auto expected = static_cast<std::uint8_t>(index_ + piece + 1);
      if (std::ranges::count(results.at(0).data.view(), expected) != kPieceBytes)
        fail(ErrorCode::mismatch, "wrong bytes");
      workload_.in_flight.add(-1);
      const std::lock_guard lock(workload_.mutex_);
      workload_.writes.emplace_back(index_, piece);
    }

    void commit() override {}

   private:
    static Layout layout() { return {ElementType::u8, {kPieceBytes}}; }

    FakeWorkload& workload_;
    std::size_t index_;
  };

  std::mutex mutex_;
};

inline int value_of(const Task& task) {
  return task.decoder ? static_cast<const FakeDecode&>(*task.decoder).value : *task.input.data.data();
}

class FakeDevice final : public Device, public Allocator {
 public:
  std::string name() const override { return "fake"; }
  Allocator& staging() override { return *this; }
  std::uint64_t peak_bytes() const override { return 0; }
  std::unique_ptr<Lane> open_lane(int /*number*/, Timeline& /*timeline*/) override {
    return std::make_unique<FakeLane>(*this);
  }

  /// Freed memory is spoiled, not returned, so that freeing too early shows as wrong bytes.
  Buffer allocate(std::size_t bytes) override {
    const std::lock_guard lock(mutex_);
    std::uint8_t* data = memory_.emplace_back(bytes).data();
    return {{data, [bytes](std::uint8_t* freed) { std::memset(freed, 0xEE, bytes); }}, bytes};
  }

  /// Called before a batch is computed; may throw, wait, or settle tasks itself.
  std::function<void(std::span<Task* const>)> hook = [](std::span<Task* const>) {};

 private:
  class FakeLane final : public Lane {
   public:
    explicit FakeLane(FakeDevice& device) : device_(device) {}

    void process(std::span<Task* const> batch) override {
      device_.hook(batch);
      for (Task* task : batch) {
        if (task->status != Task::Status::pending) continue;
        Payload input = task->input;
        if (task->decoder)
          input = {task->program.layout(0), Buffer(Bytes(task->program.layout(0).bytes(), value_of(*task)))};
        task->results = task->program.run(input, device_);
        task->status = Task::Status::done;
      }
    }

   private:
    FakeDevice& device_;
  };

  std::mutex mutex_;
  std::deque<Bytes> memory_;
};

}  // namespace warpline::test

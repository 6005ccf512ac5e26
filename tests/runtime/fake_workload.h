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
#include "tests/runtime/fake_device.h"
#include "tests/support/catch.h"

// A workload of no substance, for the scheduler. Piece p of input i decodes to bytes of the value i + p, and
// computing adds 1.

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

class FakeWorkload : public Workload {
 public:
  static constexpr int kPieceBytes = 100;
  using Key = std::pair<std::size_t, std::size_t>;

  /// What an input offers to a device.
  enum class Offer { nothing, decoder, irregular_decoder, serial_stage, device_input };

  explicit FakeWorkload(std::size_t inputs) : outcomes(inputs), finish_calls(inputs) {}

  bool has(std::size_t index) override { return index < outcomes.size(); }
  bool is_ordered() const override { return ordered; }
  std::unique_ptr<Job> open(std::size_t index) override { return std::make_unique<FakeJob>(*this, index); }

  void finish(std::size_t index, std::unique_ptr<Job> /*job*/, const Outcome& outcome) override {
    outcomes[index] = outcome;
    ++finish_calls[index];
    finished.add();
  }

  /// Also checks that every input was finished once.
  ScheduleResult run(const ScheduleOptions& options) {
    Timeline timeline(false);
    ScheduleResult result = run_schedule(*this, options, timeline);
    CHECK(std::ranges::count(finish_calls, 1) == std::ssize(finish_calls));
    return result;
  }

  std::size_t committed() const { return std::ranges::count(outcomes, true, &Outcome::committed); }

  std::optional<ErrorCode> code_of(std::size_t index) const {
    const std::optional<InputError>& error = outcomes[index].error;
    return error ? std::optional(error->code()) : std::nullopt;
  }

  bool ordered = false;
  std::size_t pieces = 1;
  /// Each input holds this much from its loading to its end.
  std::size_t file_bytes = 0;
  std::function<Offer(std::size_t index)> offer = [](std::size_t) { return Offer::nothing; };
  std::function<ElementType(std::size_t index)> type = [](std::size_t) { return ElementType::u8; };
  /// These are the inputs' elements for `Offer::device_input`.
  std::vector<std::shared_ptr<const DeviceBuffer>> device_inputs;
  /// If this is set, results are asked to stay on the device, and those that do are put here by input.
  std::vector<std::shared_ptr<const DeviceBuffer>>* device_results = nullptr;
  /// It is called in every stage on the host, and may throw or wait.
  std::function<void(Stage, Key)> hook = [](Stage, Key) {};

  std::vector<Outcome> outcomes;
  std::vector<int> finish_calls;
  std::vector<Key> writes;
  Counter finished;
  /// Counts the pieces that are planned and not yet written. One that is planned again counts again.
  Counter in_flight;
  std::atomic<int> host_decodes = 0;

 private:
  /// Its serial stage takes one byte to one byte, which stays on the device.
  static std::shared_ptr<const SerialStage> serial_stage_for(std::size_t value) {
    const Layout byte{ElementType::u8, {1}};
    Program program(byte);
    program.leave_on_device(program.keep(program.add(std::make_shared<Add<3>>(), Program::kInput, {byte})));
    const auto next = [](std::vector<Payload> results) {
      auto rest = std::make_shared<FakeDecode>(0);
      rest->state = results.at(0).on_device;
      return rest;
    };
    const Payload input{byte, Buffer(Bytes{static_cast<std::uint8_t>(value - 3)})};
    return std::make_shared<SerialStage>(SerialStage{std::chrono::milliseconds(60), program, input, next});
  }

  class FakeJob final : public Job {
   public:
    FakeJob(FakeWorkload& workload, std::size_t index) : workload_(workload), index_(index) {}

    std::size_t bytes_to_load() const override { return workload_.file_bytes; }

    Pieces load(Allocator& /*memory*/) override {
      workload_.hook(Stage::read, {index_, 0});
      return {workload_.pieces, kPieceBytes};
    }

    Program plan(std::size_t /*piece*/) const override {
      workload_.in_flight.add();
      Program program(layout());
      program.keep(program.add(std::make_shared<Add<1>>(), Program::kInput, {layout()}));
      if (workload_.device_results != nullptr) program.leave_on_device(0);
      return program;
    }

    std::shared_ptr<const DecodeAction> decode_action(std::size_t piece) const override {
      const Offer offered = workload_.offer(index_);
      if (offered == Offer::nothing || offered == Offer::device_input) return nullptr;
      const auto action = std::make_shared<FakeDecode>(index_ + piece);
      action->is_irregular = offered == Offer::irregular_decoder;
      if (offered == Offer::serial_stage) action->stage = serial_stage_for(index_ + piece);
      return action;
    }

    std::shared_ptr<const DeviceBuffer> device_input(std::size_t /*piece*/) const override {
      return workload_.offer(index_) == Offer::device_input ? workload_.device_inputs.at(index_) : nullptr;
    }

    void decode(std::size_t piece, const Payload& destination) override {
      workload_.hook(Stage::decode, {index_, piece});
      std::memset(destination.data.data(), static_cast<int>(index_ + piece), destination.data.size());
      ++workload_.host_decodes;
    }

    void encode(std::size_t piece, std::vector<Payload>& /*results*/) override {
      workload_.hook(Stage::encode, {index_, piece});
    }

    void write(std::size_t piece, const std::vector<Payload>& results) override {
      workload_.hook(Stage::write, {index_, piece});
      Buffer bytes = results.at(0).data;
      if (const auto& on_device = results[0].on_device) {
        workload_.device_results->at(index_) = on_device;
        bytes = heap().allocate(on_device->size());
        on_device->copy_to_host(bytes.data());
      }
      if (std::ranges::count(bytes.view(), static_cast<std::uint8_t>(index_ + piece + 1)) != kPieceBytes)
        fail(ErrorCode::mismatch, "wrong bytes");
      workload_.in_flight.add(-1);
      const std::lock_guard lock(workload_.mutex_);
      workload_.writes.emplace_back(index_, piece);
    }

    void commit() override {}

   private:
    Layout layout() const {
      const ElementType element = workload_.type(index_);
      return {element, {kPieceBytes / static_cast<std::int64_t>(size_of(element))}};
    }

    FakeWorkload& workload_;
    std::size_t index_;
  };

  std::mutex mutex_;
};

using Key = FakeWorkload::Key;
using Offer = FakeWorkload::Offer;
using Batch = std::span<Task* const>;

/// Gives limits under which a batch leaves only when it is full, so that tests know its size. A batch that is
/// never filled leaves late, and the test then fails by its counts.
inline BatchLimits full_batches(int lanes, std::size_t items) {
  return {lanes, kMiB * kMiB, items, std::chrono::seconds(20)};
}

/// Gives limits under which a batch takes whatever is waiting.
inline BatchLimits eager_batches(int lanes, std::size_t items) {
  return {lanes, kMiB * kMiB, items, {}};
}

}  // namespace warpline::test

#include "tests/runtime/fakes.h"
#include "tests/support/catch.h"
#include "tests/support/pictures.h"

namespace warpline::test {
namespace {

using Key = FakeWorkload::Key;
using Batch = std::span<Task* const>;

ScheduleResult run(FakeWorkload& workload, const ScheduleOptions& options) {
  Timeline timeline(false);
  ScheduleResult result = run_schedule(workload, options, timeline);
  CHECK(std::ranges::count(workload.finish_calls, 1) == std::ssize(workload.finish_calls));
  return result;
}

std::optional<ErrorCode> code_of(const Outcome& outcome) {
  return outcome.error ? std::optional(outcome.error->code()) : std::nullopt;
}

}  // namespace

TEST_CASE("under any mix of limits and failures, good inputs are written whole and in order") {
  Random random(4);
  for (int round = 0; round < 150; ++round) {
    FakeWorkload workload(between(random, 0, 30));
    workload.ordered = random() % 2 == 0;
    workload.pieces = between(random, 1, 5);
    const Key bad(between(random, 0, 30), 0);
    const std::size_t bad_piece = random() % workload.pieces;
    const Stage bad_stage = one_of(random, {Stage::read, Stage::decode, Stage::encode, Stage::write});
    workload.hook = [&](Stage stage, Key key) {
      if ((key.first + key.second) % 7 == 0) std::this_thread::sleep_for(std::chrono::microseconds(50));
      if (stage == bad_stage && key.first == bad.first && (stage == Stage::read || key.second == bad_piece))
        fail(ErrorCode::damaged, "bad");
    };
    ScheduleOptions options{.threads = between(random, 1, 6),
                            .memory_bytes = one_of<std::size_t>(random, {1, 250, 1000, SIZE_MAX})};
    options.feed = {
        .lanes = between(random, 1, 3), .batch_items = one_of<std::size_t>(random, {1, 4}), .linger = {}};
    if (round % 3 == 1) options.required_device = std::make_shared<FakeDevice>();
    if (round % 3 == 2) options.optional_device = [] { return std::make_shared<FakeDevice>(); };
    run(workload, options);

    INFO("round " << round);
    for (std::size_t index = 0; index < workload.outcomes.size(); ++index) {
      REQUIRE(workload.outcomes[index].committed == (index != bad.first));
      REQUIRE(code_of(workload.outcomes[index]) ==
              (index == bad.first ? std::optional(ErrorCode::damaged) : std::nullopt));
    }
    if (!workload.ordered) std::ranges::stable_sort(workload.writes, {}, &Key::first);
    std::erase_if(workload.writes, [&](Key key) { return key.first == bad.first; });
    REQUIRE(workload.writes.size() == workload.committed() * workload.pieces);
    REQUIRE(std::ranges::is_sorted(workload.writes));
  }
}

TEST_CASE("memory bounds the pieces in flight, and what is too large runs alone") {
  const int room = GENERATE(0, 1, 3);
  FakeWorkload workload(40);
  workload.pieces = 3;
  run(workload, {.threads = 8,
                 .memory_bytes = std::size_t{FakeWorkload::kPieceBytes} * room + 1,
                 .required_device = std::make_shared<FakeDevice>()});
  CHECK(workload.committed() == 40);
  CHECK(workload.in_flight.peak() <= std::max(room, 1));
}

TEST_CASE("three batches are on the device while a fourth is decoded") {
  FakeWorkload workload(20);
  const auto device = std::make_shared<FakeDevice>();
  Counter entered;
  std::atomic<bool> overlapped = true;
  device->hook = [&](Batch) {
    entered.add();
    if (!entered.wait_for_peak(3) || !workload.in_flight.wait_for_peak(4)) overlapped = false;
  };
  run(workload, {.threads = 1, .required_device = device, .feed = {.batch_items = 1}});
  CHECK(overlapped);
  CHECK(workload.committed() == 20);
}

TEST_CASE("items share batches, and a slow device holds the decoders back") {
  FakeWorkload workload(200);
  const auto device = std::make_shared<FakeDevice>();
  device->hook = [](Batch) { std::this_thread::sleep_for(std::chrono::milliseconds(2)); };
  const ScheduleResult result =
      run(workload, {.threads = 2,
                     .required_device = device,
                     .feed = {.lanes = 1, .batch_items = 4, .linger = std::chrono::seconds(1)}});
  CHECK(result.device_items == 200);
  CHECK(result.device_batches == 50);
  // Two batches queued, one on the device, one on its way back, and an item in each worker's hands.
  CHECK(workload.in_flight.peak() <= 4 * 4 + 2);
}

TEST_CASE("a device that runs out of memory gets smaller batches") {
  FakeWorkload workload(50);
  const auto device = std::make_shared<FakeDevice>();
  device->hook = [](Batch batch) {
    const bool has_huge_item =
        std::ranges::any_of(batch, [](Task* task) { return *task->input.data.data() == 7; });
    if (batch.size() > 2 || has_huge_item) throw DeviceOutOfMemory("full");
  };
  run(workload, {.threads = 4, .required_device = device});
  CHECK(workload.committed() == 49);
  CHECK(code_of(workload.outcomes[7]) == ErrorCode::too_large);
}

TEST_CASE("a lost device ends the run if it is required, and else leaves the rest to the host") {
  FakeWorkload workload(300);
  const auto device = std::make_shared<FakeDevice>();
  std::atomic<int> batches = 0;
  device->hook = [&](Batch) {
    if (++batches > 2) throw DeviceError("gone");
  };
  ScheduleOptions options{.threads = 3, .feed = {.batch_items = 2}};

  SECTION("required") {
    options.required_device = device;
    CHECK(run(workload, options).device_error.has_value());
    CHECK(workload.committed() <= 4);
  }
  SECTION("optional") {
    options.optional_device = [&] { return std::shared_ptr<Device>(device); };
    workload.hook = [&](Stage, Key) {
      if (batches <= 2) std::this_thread::sleep_for(std::chrono::milliseconds(5));
    };
    CHECK(run(workload, options).device_error.has_value());
    CHECK(workload.committed() == 300);
  }
  CHECK(std::ranges::none_of(workload.outcomes,
                             [](const Outcome& outcome) { return outcome.error.has_value(); }));
}

TEST_CASE("the host works while an optional device starts, and goes on if it cannot") {
  FakeWorkload workload(10);
  Counter written;
  workload.hook = [&](Stage stage, Key) { written.add(stage == Stage::write ? 1 : 0); };
  const auto start = [&]() -> std::shared_ptr<Device> {
    throw DeviceError(written.wait_for_peak(10) ? "late" : "blocking");
  };
  const ScheduleResult result = run(workload, {.optional_device = start});
  CHECK(workload.committed() == 10);
  CHECK(std::string(result.device_error.value_or(DeviceError("none")).what()) == "late");
}

TEST_CASE("a device decodes what it can, hands back what it cannot, and fails items alone") {
  FakeWorkload workload(30);
  const auto device = std::make_shared<FakeDevice>();
  workload.has_decoder = true;
  device->hook = [](Batch batch) {
    for (Task* task : batch) {
      const int index = value_of(*task);
      if (task->decoder && index % 3 == 0) task->status = Task::Status::needs_host;
      if (index != 10) continue;
      task->status = Task::Status::failed;
      task->error = InputError(ErrorCode::unreliable, "no fit");
    }
  };
  CHECK(run(workload, {.threads = 3, .required_device = device}).device_items == 29);
  CHECK(workload.host_decodes == 10);
  CHECK(workload.committed() == 29);
  CHECK(code_of(workload.outcomes[10]) == ErrorCode::unreliable);
}

TEST_CASE("failing fast, or a stop, leaves the later inputs skipped") {
  FakeWorkload workload(50);
  std::atomic<bool> stop = false;
  const bool by_failure = GENERATE(true, false);
  workload.hook = [&](Stage stage, Key key) {
    if (stage != Stage::decode || key.first != 5) return;
    if (by_failure) fail(ErrorCode::damaged, "bad");
    stop = true;
  };
  run(workload, {.fail_fast = true, .stop = &stop});
  CHECK(workload.committed() == 5);
  CHECK(workload.outcomes[5].error.has_value() == by_failure);
}

}  // namespace warpline::test

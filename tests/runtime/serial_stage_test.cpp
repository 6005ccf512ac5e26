#include "tests/runtime/fake_workload.h"

namespace warpline::test {
namespace {

Offer always_serial(std::size_t /*index*/) {
  return Offer::serial_stage;
}

int count_of(Batch batch) {
  return static_cast<int>(batch.size());
}

}  // namespace

TEST_CASE("quick inputs all finish while a thousand slow ones, which hold little memory, are in flight") {
  FakeWorkload workload(3000);
  workload.file_bytes = 5;
  workload.offer = [](std::size_t index) { return index % 3 == 0 ? Offer::serial_stage : Offer::decoder; };
  const auto device = std::make_shared<FakeDevice>();
  std::atomic<bool> have_quick_finished = true;
  std::atomic<bool> are_kinds_apart = true;
  device->hook = [&](Batch batch) {
    const bool is_slow = batch.front()->is_slow();
    if (std::ranges::count(batch, is_slow, &Task::is_slow) != std::ssize(batch)) are_kinds_apart = false;
    if (is_slow && !workload.finished.wait_for_peak(2000)) have_quick_finished = false;
  };
  // The memory would hold the pixels of a hundred inputs. Slow batches leave full, since small ones would
  // leave so many inputs waiting that workers decode some.
  const ScheduleResult result = workload.run({.threads = 4,
                                              .memory_bytes = std::size_t{100} * FakeWorkload::kPieceBytes,
                                              .required_device = device,
                                              .feed = {.slow = full_batches(3, 250)}});
  CHECK(have_quick_finished);
  CHECK(are_kinds_apart);
  CHECK(workload.committed() == 3000);
  CHECK(workload.host_decodes == 0);
  CHECK(workload.in_flight.peak() <= 100);
  CHECK(result.device_items == 3000);
  CHECK(device->memory.used == 0);
}

TEST_CASE("slow inputs all finish while a thousand quick ones are in flight") {
  FakeWorkload workload(2000);
  workload.offer = [](std::size_t index) { return index < 1000 ? Offer::nothing : Offer::serial_stage; };
  const auto device = std::make_shared<FakeDevice>();
  std::atomic<int> held = 0;
  std::vector<int> slow_batches;
  device->hook = [&](Batch batch) {
    if (batch.front()->is_slow()) return slow_batches.push_back(count_of(batch));
    if (!batch.front()->decoder && workload.finished.wait_for_peak(1000)) held += count_of(batch);
  };
  // Four lanes are held, and the fifth finishes decoding the slow inputs.
  workload.run({.required_device = device, .feed = {full_batches(5, 250), full_batches(1, 1000)}});
  CHECK(held == 1000);
  CHECK(slow_batches == std::vector{1000});
  CHECK(workload.committed() == 2000);
}

TEST_CASE("an ordered run works far ahead of a slow input, and still writes in order") {
  FakeWorkload workload(3000);
  workload.ordered = true;
  workload.offer = [](std::size_t index) { return index % 3 == 0 ? Offer::serial_stage : Offer::decoder; };
  Counter encoded;
  workload.hook = [&](Stage stage, Key) { encoded.add(stage == Stage::encode ? 1 : 0); };
  const auto device = std::make_shared<FakeDevice>();
  std::atomic<bool> has_run_ahead = true;
  device->hook = [&](Batch batch) {
    if (batch.front()->is_slow() && !encoded.wait_for_peak(2000)) has_run_ahead = false;
  };
  workload.run({.threads = 4, .required_device = device});
  CHECK(has_run_ahead);
  CHECK(workload.committed() == 3000);
  CHECK(std::ranges::is_sorted(workload.writes));
}

TEST_CASE("reading stops when slow inputs fill their queue, the host's memory or half of the device's") {
  FakeWorkload workload(400);
  Counter started;
  workload.offer = [&](std::size_t /*index*/) {
    started.add();
    return Offer::serial_stage;
  };
  Counter read;
  workload.hook = [&](Stage stage, Key) { read.add(stage == Stage::read ? 1 : 0); };
  const auto device = std::make_shared<FakeDevice>();
  ScheduleOptions options{.required_device = device, .feed = {.quick = eager_batches(1, 1)}};
  int most = 0;
  SECTION("the queue") {
    options.feed.slow = full_batches(1, 10);
    // One batch is on the device, and two are waiting.
    most = 30;
  }
  SECTION("the host") {
    workload.file_bytes = 10;
    options.memory_bytes = 1000;
    // Three quarters of the memory hold 65 files and a piece.
    most = 65;
  }
  SECTION("the device") {
    // A stage takes 2 bytes, and the input that passes the limit is the last.
    device->memory.capacity = 300;
    most = 76;
  }
  // A stop at the first slow batch keeps later inputs from being read, so the count is that of the backlog.
  std::atomic<bool> stop = false;
  options.stop = &stop;
  std::atomic<bool> was_reached = true;
  device->hook = [&](Batch) {
    if (!started.wait_for_peak(most)) was_reached = false;
    stop = true;
  };
  workload.run(options);
  CHECK(was_reached);
  CHECK(started.peak() == most);
  CHECK(read.peak() <= most + 1);
  CHECK(device->memory.used == 0);
}

TEST_CASE("some workers decode slow inputs while the device is behind with them") {
  FakeWorkload workload(400);
  workload.offer = always_serial;
  const auto device = std::make_shared<FakeDevice>();
  std::atomic<bool> has_host_gone_on = true;
  device->hook = [&](Batch batch) {
    if (batch.front()->is_slow() && !workload.finished.wait_for_peak(100)) has_host_gone_on = false;
  };
  workload.run({.threads = 4, .required_device = device, .feed = {.slow = eager_batches(1, 10)}});
  CHECK(has_host_gone_on);
  CHECK(workload.committed() == 400);
  CHECK(workload.host_decodes >= 100);
  CHECK(workload.host_decodes <= 380);
}

TEST_CASE("slow batches that do not fit are halved, and the quick ones keep their size") {
  FakeWorkload workload(32);
  workload.offer = always_serial;
  const auto device = std::make_shared<FakeDevice>();
  std::vector<int> slow;
  std::vector<int> quick;
  device->hook = [&](Batch batch) {
    (batch.front()->is_slow() ? slow : quick).push_back(count_of(batch));
    if (batch.front()->is_slow() && batch.size() > 8) throw DeviceOutOfMemory("full");
  };
  workload.run({.required_device = device, .feed = {full_batches(1, 16), full_batches(1, 32)}});
  CHECK(slow == std::vector{32, 16, 8, 8, 16, 8, 8});
  CHECK(quick == std::vector{16, 16});
  CHECK(workload.committed() == 32);
  CHECK(workload.host_decodes == 0);
}

TEST_CASE("the host decodes what a serial stage hands back, within the memory") {
  FakeWorkload workload(200);
  workload.offer = always_serial;
  const auto device = std::make_shared<FakeDevice>();
  const auto verdict = GENERATE(Task::Status::needs_host, Task::Status::failed, Task::Status::pending);
  device->hook = [&](Batch batch) {
    if (!batch.front()->is_slow()) return;
    if (verdict == Task::Status::pending) throw DeviceOutOfMemory("full");
    for (Task* task : batch) {
      task->status = verdict;
      if (verdict == Task::Status::failed) task->error = InputError(ErrorCode::unsupported, "no library");
    }
  };
  const ScheduleResult result = workload.run(
      {.threads = 4, .memory_bytes = std::size_t{8} * FakeWorkload::kPieceBytes, .required_device = device});
  CHECK(workload.committed() == 200);
  CHECK(workload.host_decodes == 200);
  CHECK(workload.in_flight.peak() <= 8);
  CHECK(result.device_items == 200);
}

TEST_CASE("an input that fits a required device does not fail for what serial stages hold there") {
  std::atomic<int> refusals = 0;
  for (unsigned variant = 0; variant < 8; ++variant) {
    FakeWorkload workload(300);
    workload.ordered = variant % 2 == 0;
    workload.offer = [](std::size_t index) { return index % 10 == 9 ? Offer::nothing : Offer::serial_stage; };
    const auto device = std::make_shared<FakeDevice>();
    // The inputs that the host decodes need the whole device.
    device->hook = [&](Batch batch) {
      if (batch.front()->is_slow() || batch.front()->decoder || device->memory.used == 0) return;
      ++refusals;
      throw DeviceOutOfMemory("full");
    };
    const std::size_t pieces_in_memory = variant / 2 % 2 == 0 ? 3 : 100;
    workload.run({.threads = variant < 4 ? 1 : 4,
                  .memory_bytes = pieces_in_memory * FakeWorkload::kPieceBytes,
                  .required_device = device,
                  .feed = {.quick = eager_batches(1, 1), .slow = eager_batches(1, 20)}});
    CAPTURE(variant);
    CHECK(workload.committed() == 300);
  }
  CHECK(refusals > 0);
}

TEST_CASE("a serial stage that needs over half of the device is left to the host") {
  FakeWorkload workload(5);
  workload.offer = always_serial;
  const auto device = std::make_shared<FakeDevice>();
  device->memory.capacity = 3;
  std::atomic<bool> has_seen_slow = false;
  device->hook = [&](Batch batch) {
    if (batch.front()->is_slow()) has_seen_slow = true;
  };
  workload.run({.required_device = device, .host_takes_refused = true});
  CHECK_FALSE(has_seen_slow);
  CHECK(workload.committed() == 5);
}

TEST_CASE("a device that is lost under slow inputs fails none of them") {
  FakeWorkload workload(300);
  workload.offer = always_serial;
  const auto device = std::make_shared<FakeDevice>();
  // The device is lost in the serial stage, or after it with the stage's results in its memory.
  const bool is_lost_in_stage = GENERATE(true, false);
  device->hook = [&](Batch batch) {
    if (batch.front()->is_slow() == is_lost_in_stage) throw DeviceError("gone");
  };
  SECTION("required") {
    CHECK(workload.run({.threads = 3, .required_device = device}).device_error.has_value());
    CHECK(workload.committed() == 0);
  }
  SECTION("optional") {
    // The second worker starts only once the device is attached, so the first waits for it.
    Counter read;
    workload.hook = [&](Stage stage, Key) {
      if (stage != Stage::read) return;
      read.add();
      read.wait_for_peak(2);
    };
    const auto start = [&] { return std::shared_ptr<Device>(device); };
    CHECK(workload.run({.threads = 2, .optional_device = start}).device_error.has_value());
    CHECK(workload.committed() == 300);
    CHECK(workload.host_decodes == 300);
  }
  CHECK(std::ranges::none_of(workload.outcomes,
                             [](const Outcome& outcome) { return outcome.error.has_value(); }));
  CHECK(device->memory.used == 0);
}

}  // namespace warpline::test

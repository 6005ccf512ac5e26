#include "runtime/work_board.h"
#include "tests/runtime/fake_workload.h"
#include "tests/support/pictures.h"

namespace warpline::test {

TEST_CASE("under any mix of limits and failures, good inputs are written whole and in order") {
  Random random(4);
  for (int round = 0; round < 300; ++round) {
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
    const auto any_limits = [&] {
      return eager_batches(between(random, 1, 3), one_of<std::size_t>(random, {1, 4}));
    };
    options.feed = {any_limits(), any_limits()};
    workload.file_bytes = one_of<std::size_t>(random, {0, 30});
    std::vector<Offer> offers(workload.outcomes.size());
    for (Offer& offer : offers)
      offer = one_of(random, {Offer::nothing, Offer::decoder, Offer::irregular_decoder, Offer::serial_stage});
    // Only the host's decoder finds damage.
    workload.offer = [&](std::size_t index) {
      return bad_stage == Stage::decode && index == bad.first ? Offer::irregular_decoder : offers[index];
    };
    if (round % 3 == 1) options.required_device = std::make_shared<FakeDevice>();
    if (round % 3 == 2) options.optional_device = [] { return std::make_shared<FakeDevice>(); };
    workload.run(options);

    INFO("round " << round);
    for (std::size_t index = 0; index < workload.outcomes.size(); ++index) {
      REQUIRE(workload.outcomes[index].committed == (index != bad.first));
      REQUIRE(workload.code_of(index) ==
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
  workload.run({.threads = 8,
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
  workload.run({.threads = 1, .required_device = device, .feed = {.quick = eager_batches(4, 1)}});
  CHECK(overlapped);
  CHECK(workload.committed() == 20);
}

TEST_CASE("items share batches, and a slow device holds the decoders back") {
  FakeWorkload workload(200);
  const auto device = std::make_shared<FakeDevice>();
  device->hook = [](Batch) { std::this_thread::sleep_for(std::chrono::milliseconds(2)); };
  const ScheduleResult result =
      workload.run({.threads = 2, .required_device = device, .feed = {.quick = full_batches(1, 4)}});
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
  workload.run({.threads = 4, .required_device = device});
  CHECK(workload.committed() == 49);
  CHECK(workload.code_of(7) == ErrorCode::too_large);
}

TEST_CASE("a batch that does not fit is halved until it does") {
  FakeWorkload workload(16);
  const auto device = std::make_shared<FakeDevice>();
  device->memory.capacity = std::size_t{4} * FakeWorkload::kPieceBytes;
  std::vector<std::size_t> sizes;
  device->hook = [&](Batch batch) { sizes.push_back(batch.size()); };
  const ScheduleResult result =
      workload.run({.required_device = device, .feed = {.quick = full_batches(1, 16)}});
  CHECK(sizes == std::vector<std::size_t>{16, 8, 4, 4, 8, 4, 4});
  CHECK(result.device_batches == 4);
  CHECK(workload.committed() == 16);
  CHECK(device->memory.used == 0);
}

TEST_CASE("a lost device ends the run if it is required, and else leaves the rest to the host") {
  FakeWorkload workload(300);
  const auto device = std::make_shared<FakeDevice>();
  std::atomic<int> batches = 0;
  device->hook = [&](Batch) {
    if (++batches > 2) throw DeviceError("gone");
  };
  ScheduleOptions options{.threads = 3, .feed = {.quick = eager_batches(4, 2)}};

  SECTION("required") {
    options.required_device = device;
    CHECK(workload.run(options).device_error.has_value());
    CHECK(workload.committed() <= 4);
  }
  SECTION("optional") {
    options.optional_device = [&] { return std::shared_ptr<Device>(device); };
    workload.hook = [&](Stage, Key) {
      if (batches <= 2) std::this_thread::sleep_for(std::chrono::milliseconds(5));
    };
    CHECK(workload.run(options).device_error.has_value());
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
  const ScheduleResult result = workload.run({.optional_device = start});
  CHECK(workload.committed() == 10);
  CHECK(std::string(result.device_error.value_or(DeviceError("none")).what()) == "late");
}

TEST_CASE("floats go to a device only if it is required, since timing must not decide their values") {
  FakeWorkload workload(200);
  workload.type = [](std::size_t index) { return index % 2 == 0 ? ElementType::f32 : ElementType::u8; };
  const auto device = std::make_shared<FakeDevice>();
  std::atomic<int> floats = 0;
  std::atomic<int> others = 0;
  device->hook = [&](Batch batch) {
    for (Task* task : batch) ++(is_float(task->input.layout.type) ? floats : others);
  };
  workload.hook = [&](Stage, Key) {
    if (others == 0) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  };
  ScheduleOptions options{.threads = 2};
  const bool is_required = GENERATE(false, true);
  if (is_required) options.required_device = device;
  if (!is_required) options.optional_device = [&] { return std::shared_ptr<Device>(device); };
  workload.run(options);
  CHECK(workload.committed() == 200);
  CHECK(others > 0);
  CHECK(floats == (is_required ? 100 : 0));
}

TEST_CASE("a device decodes what it can, hands back what it cannot, and fails items alone") {
  FakeWorkload workload(30);
  const auto device = std::make_shared<FakeDevice>();
  workload.offer = [](std::size_t index) {
    return index % 3 == 0 ? Offer::irregular_decoder : Offer::decoder;
  };
  device->hook = [](Batch batch) {
    for (Task* task : batch) {
      if (!task->decoder || static_cast<const FakeDecode&>(*task->decoder).value != 10) continue;
      task->status = Task::Status::failed;
      task->error = InputError(ErrorCode::unreliable, "no fit");
    }
  };
  CHECK(workload.run({.threads = 3, .required_device = device}).device_items == 29);
  CHECK(workload.host_decodes == 10);
  CHECK(workload.committed() == 29);
  CHECK(workload.code_of(10) == ErrorCode::unreliable);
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
  workload.run({.fail_fast = true, .stop = &stop});
  CHECK(workload.committed() == 5);
  CHECK(workload.outcomes[5].error.has_value() == by_failure);
}

TEST_CASE("results stay on the device after a run, and another run takes its inputs from there") {
  const auto device = std::make_shared<FakeDevice>();
  std::vector<std::shared_ptr<const DeviceBuffer>> results(20);
  FakeWorkload first(20);
  first.device_results = &results;
  first.run({.threads = 3, .required_device = device});
  CHECK(first.committed() == 20);
  CHECK(device->memory.used == std::size_t{20} * FakeWorkload::kPieceBytes);

  // The result of input i holds what input i + 1 decodes to.
  FakeWorkload second(21);
  second.device_inputs = {nullptr};
  second.device_inputs.insert(second.device_inputs.end(), results.begin(), results.end());
  second.offer = [](std::size_t index) { return index > 0 ? Offer::device_input : Offer::nothing; };
  const bool is_refused = GENERATE(false, true);
  device->hook = [&](Batch batch) {
    for (Task* task : batch) {
      if (is_refused && task->input.on_device) task->status = Task::Status::needs_host;
    }
  };
  second.run({.threads = 3, .required_device = device});
  CHECK(second.committed() == 21);
  CHECK(second.host_decodes == (is_refused ? 21 : 1));

  results.clear();
  second.device_inputs.clear();
  CHECK(device->memory.used == 0);
}

TEST_CASE("the count of a stream's inputs is learnt at its end, and those before are written meanwhile") {
  // The stream's end arrives only once its inputs are done. One worker waits for it, and the rest are
  // refused.
  struct Stream final : FakeWorkload {
    using FakeWorkload::FakeWorkload;

    bool has(std::size_t index) override {
      const int count = static_cast<int>(outcomes.size());
      if (index == outcomes.size()) was_done_before_end = finished.wait_for_peak(count);
      const std::lock_guard lock(mutex);
      asked.push_back(index);
      return index < outcomes.size();
    }

    std::mutex mutex;
    std::vector<std::size_t> asked;
    bool was_done_before_end = false;
  };
  Stream workload(GENERATE(0, 1, 50));
  workload.ordered = GENERATE(false, true);
  workload.run({.threads = 4, .required_device = std::make_shared<FakeDevice>()});
  CHECK(workload.was_done_before_end);
  CHECK(workload.committed() == workload.outcomes.size());
  std::ranges::sort(workload.asked);
  CHECK(workload.asked.back() + 1 == workload.asked.size());
  CHECK(workload.asked.size() <= workload.outcomes.size() + 4);
}

TEST_CASE("while a workload is backlogged no input is opened, and those that are open go on together") {
  struct Bounded final : FakeWorkload {
    using FakeWorkload::FakeWorkload;

    bool is_backlogged() const override { return open_now >= 3; }
    std::unique_ptr<Job> open(std::size_t index) override {
      ++open_now;
      opened.add();
      return FakeWorkload::open(index);
    }
    void finish(std::size_t index, std::unique_ptr<Job> job, const Outcome& outcome) override {
      opened.add(-1);
      --open_now;
      FakeWorkload::finish(index, std::move(job), outcome);
    }

    std::atomic<int> open_now = 0;
    Counter opened;
  };
  Bounded workload(60);
  workload.ordered = GENERATE(false, true);
  const int threads = GENERATE(1, 4);
  const auto device = std::make_shared<FakeDevice>();
  std::atomic<bool> have_overlapped = true;
  device->hook = [&](Batch) {
    if (!workload.in_flight.wait_for_peak(3)) have_overlapped = false;
  };
  workload.run({.threads = threads, .required_device = device});
  CHECK(workload.committed() == 60);
  CHECK(have_overlapped);
  // Each other worker may have been sent to open an input just before the backlog began.
  CHECK(workload.opened.peak() <= 3 + threads - 1);
}

TEST_CASE("an input that passes its turn lets the next be written before it is closed") {
  const auto never = [] { return false; };
  WorkBoard board(SIZE_MAX, true, 256, {never, never, never});
  std::vector<std::unique_ptr<Piece>> pieces;
  for (int count = 0; count < 3; ++count) {
    const auto input = std::make_shared<OpenSample>();
    input->index = std::get<WorkBoard::Open>(board.take()).index;
    input->pieces = Job::Pieces{1, 1};
    pieces.push_back(std::get<std::unique_ptr<Piece>>(board.take(input)));
  }
  const std::shared_ptr<OpenSample> first = pieces[0]->owner;
  CHECK(board.await_turn(std::move(pieces[2])) == nullptr);
  CHECK(board.await_turn(std::move(pieces[1])) == nullptr);
  CHECK(board.await_turn(std::move(pieces[0])) != nullptr);

  board.pass_turn(*first);
  CHECK(std::get<std::unique_ptr<Piece>>(board.take())->owner->index == 1);
  // Closing does not pass the turn on a second time, so the third input still waits.
  CHECK(board.retire(first));
  board.close(*first);
  CHECK(std::get<WorkBoard::Open>(board.take()).index == 3);
}

}  // namespace warpline::test

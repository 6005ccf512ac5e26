#include "tests/runtime/fake_device.h"
#include "tests/support/catch.h"

namespace warpline::test {
namespace {

/// Makes a task whose program takes `size` bytes of `value` through the actions, and keeps the last slot.
template <typename... Actions>
Task task_of(std::int64_t size, std::uint8_t value) {
  const Layout layout{ElementType::u8, {size}};
  Task task;
  task.input = {layout, Buffer(Bytes(size, value))};
  task.program = Program(layout);
  Slot slot = Program::kInput;
  ((slot = task.program.add(std::make_shared<Actions>(), slot, {layout})), ...);
  task.program.keep(slot);
  return task;
}

Bytes bytes_in(const Payload& payload) {
  if (!payload.on_device) return {payload.data.view().begin(), payload.data.view().end()};
  Bytes bytes(payload.on_device->size());
  payload.on_device->copy_to_host(bytes.data());
  return bytes;
}

void run_on(FakeStream& stream, const std::vector<Task*>& tasks) {
  TaskBatch batch(stream, heap(), tasks);
  queue_stages(batch);
  stream.wait();
  batch.conclude();
  stream.end_batch();
}

using Sizes = std::vector<std::size_t>;

}  // namespace

TEST_CASE("like actions share a launch whatever their sizes, once the items with more to do have caught up") {
  FakeMemory memory;
  FakeStream stream(memory);
  Task plain = task_of<Add<1>, Add<2>>(3, 10);
  Task longer = task_of<Add<4>, Add<1>, Add<2>>(50, 20);
  Task shorter = task_of<Add<2>>(7, 30);
  run_on(stream, {&plain, &longer, &shorter});
  CHECK(stream.launches == Sizes{1, 2, 3});
  CHECK(bytes_in(plain.results.at(0)) == Bytes(3, 13));
  CHECK(bytes_in(longer.results.at(0)) == Bytes(50, 27));
  CHECK(bytes_in(shorter.results.at(0)) == Bytes(7, 32));
  // Every action worked in place.
  CHECK(memory.peak == 60);
  CHECK(memory.used == 0);
}

TEST_CASE("an operand that items share is uploaded once") {
  FakeMemory memory;
  FakeStream stream(memory);
  const auto shared = std::make_shared<Buffer>(Bytes(40, 9));
  for (int batch = 0; batch < 2; ++batch) {
    std::vector<Task> tasks(2, task_of<Add<1>>(1, 0));
    for (Task& task : tasks) {
      const auto read = [&](Allocator&) { return Operand::Value{*shared, shared}; };
      task.program.keep(task.program.add_operand({{ElementType::u8, {40}}, read}));
      task.program.read_operands(heap());
    }
    run_on(stream, {&tasks.front(), &tasks.back()});
    for (const Task& task : tasks) CHECK(bytes_in(task.results.at(1)) == Bytes(40, 9));
  }
  CHECK(stream.uploaded_bytes == 40 + 4);
}

TEST_CASE("codecs share launches, keep the pixels off the bus, and give a verdict for each item") {
  FakeMemory memory;
  FakeStream stream(memory);
  std::vector<Task> tasks(5, task_of<Add<1>>(100, 7));
  std::vector<Task*> batch;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const auto decoder = std::make_shared<FakeDecode>(10 * i);
    const auto encoder = std::make_shared<FakeEncode>();
    decoder->is_irregular = i == 2;
    encoder->is_irregular = i == 3;
    if (i != 0) tasks[i].decoder = decoder;
    if (i != 1) tasks[i].program.encode_on_device(0, encoder);
    batch.push_back(&tasks[i]);
  }
  run_on(stream, batch);
  CHECK(stream.launches == Sizes{4, 5, 4});
  CHECK(stream.uploaded_bytes == 100);
  CHECK(stream.downloaded_bytes == 100 + 4);
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const bool is_irregular = i == 2 || i == 3;
    CHECK(tasks[i].status == (is_irregular ? Task::Status::needs_host : Task::Status::done));
    REQUIRE(tasks[i].results.empty() == is_irregular);
    if (!is_irregular) CHECK(tasks[i].results[0].encoded == (i != 1));
  }
  CHECK(bytes_in(tasks[0].results[0]) == Bytes{8});
  CHECK(bytes_in(tasks[1].results[0]) == Bytes(100, 11));
  CHECK(bytes_in(tasks[4].results[0]) == Bytes{41});
}

TEST_CASE("results that stay on the device outlive their batch, be they an input or kept twice") {
  FakeMemory memory;
  FakeStream stream(memory);
  Task task = task_of<Add<1>>(10, 5);
  task.program.keep(task.program.results()[0]);
  task.program.keep(Program::kInput);
  for (std::size_t result = 0; result < 3; ++result) task.program.leave_on_device(result);
  run_on(stream, {&task});
  CHECK(stream.downloaded_bytes == 0);
  CHECK(bytes_in(task.results.at(0)) == Bytes(10, 6));
  CHECK(bytes_in(task.results.at(1)) == Bytes(10, 6));
  CHECK(bytes_in(task.results.at(2)) == Bytes(10, 5));
  CHECK(memory.used == 30);
  task.results.clear();
  CHECK(memory.used == 0);
}

TEST_CASE("results may share one buffer on the device") {
  FakeMemory memory;
  FakeStream stream(memory);
  Task first = task_of<Add<1>>(300, 5);
  Task second = task_of<>(10, 7);
  for (Task* task : {&first, &second}) task->program.leave_on_device(0, true);
  run_on(stream, {&first, &second});
  CHECK(first.results.at(0).on_device == second.results.at(0).on_device);
  const auto own_bytes = [](const Payload& result) {
    const auto* start = static_cast<const std::uint8_t*>(result.device_data());
    return Bytes(start, start + result.layout.bytes());
  };
  CHECK(own_bytes(first.results[0]) == Bytes(300, 6));
  CHECK(own_bytes(second.results[0]) == Bytes(10, 7));
  CHECK(second.results[0].device_offset % 16 == 0);
}

TEST_CASE("an input on the device is read after its event, and is left unchanged") {
  FakeMemory memory;
  FakeStream producing(memory);
  FakeStream consuming(memory);
  Task producer = task_of<Add<1>>(10, 5);
  producer.program.leave_on_device(0);
  const std::vector tasks = {&producer};
  TaskBatch unwaited(producing, heap(), tasks);
  queue_stages(unwaited);

  Task consumer = task_of<Add<2>, Add<4>>(10, 0);
  consumer.input = producer.results.at(0);
  run_on(consuming, {&consumer});
  CHECK(bytes_in(consumer.results.at(0)) == Bytes(10, 12));
  CHECK(bytes_in(consumer.input) == Bytes(10, 6));
  CHECK(consuming.uploaded_bytes == 0);
}

}  // namespace warpline::test

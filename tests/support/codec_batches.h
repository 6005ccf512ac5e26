#pragma once

#include "codecs/formats.h"
#include "tests/support/batches.h"
#include "tests/support/stages.h"

namespace warpline::test {

/// Holds the GPU's codec of one format against the host's.
template <typename Plan>
struct CodecCheck {
  Format format;
  Opener open;
  std::optional<Bytes> (*decoded_in_stages)(const OpenFile&);
  Batches batches = {};

  /// In one batch: a file must be taken exactly if the stages take it on the host, and then have the host's
  /// pixels and be encoded to the host's bytes. Returns how many were taken.
  int operator()(const std::vector<Bytes>& files, const EncodeOptions& options = {}) {
    std::vector<OpenFile> offered;
    std::vector<Task> tasks;
    for (const Bytes& bytes : files) {
      try {
        if (const OpenFile file = opened(open, bytes); file.action)
          tasks.push_back(copying_task(offered.emplace_back(file), options));
      } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the headers were refused
      }
    }
    run_some_serial_parts(tasks);
    batches.process(tasks);
    int taken = 0;
    for (std::size_t i = 0; i < tasks.size(); ++i) {
      const Task& task = tasks[i];
      INFO(to_string(offered[i].layout.shape) << " from " << offered[i].data.size() << " bytes");
      if (task.status != Task::Status::done) {
        CHECK(task.status == Task::Status::needs_host);
        CHECK(!decoded_in_stages(offered[i]));
        continue;
      }
      const ByteView pixels = task.results[0].data.view();
      CHECK((decoded_by_host(offered[i]) == Bytes(pixels.begin(), pixels.end())));
      CHECK(task.results[1].encoded);
      CHECK((encode_result(format, task.results[1], options) ==
             encode_result(format, task.results[0], options)));
      ++taken;
    }
    return taken;
  }

 private:
  /// Gives back the file's pixels as they are, and encoded.
  Task copying_task(const OpenFile& file, const EncodeOptions& options) const {
    Task task;
    task.decoder = file.action;
    task.program = Program(file.layout);
    task.program.keep(Program::kInput);
    task.program.encode_on_device(task.program.keep(Program::kInput),
                                  encode_action(format, file.layout, options));
    return task;
  }

  /// Every other file that has a serial part runs it in a batch before, as a large file does.
  void run_some_serial_parts(std::vector<Task>& tasks) {
    std::vector<Task> slow;
    std::vector<std::pair<Task*, std::shared_ptr<const SerialStage>>> waiting;
    for (std::size_t i = 0; i < tasks.size(); i += 2) {
      const auto* const action = dynamic_cast<const TwoPartDecodeAction<Plan>*>(tasks[i].decoder.get());
      if (action == nullptr) continue;
      const SerialStage& stage = *waiting.emplace_back(&tasks[i], action->serial_part()).second;
      slow.emplace_back().program = stage.program;
      slow.back().input = stage.input;
    }
    batches.process(slow);
    for (std::size_t i = 0; i < slow.size(); ++i) {
      REQUIRE(slow[i].status == Task::Status::done);
      waiting[i].first->decoder = waiting[i].second->next(std::move(slow[i].results));
    }
  }
};

}  // namespace warpline::test

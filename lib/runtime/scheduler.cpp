#include "runtime/scheduler.h"

#include <latch>
#include <thread>

#include "core/arena.h"
#include "core/error.h"
#include "core/layout.h"
#include "runtime/work_board.h"

namespace warpline {
namespace {

/// The workers: each takes whatever the board offers, and carries it as far as it can. On the host that
/// is from decode to write, while the pixels are in its cache.
class Scheduler {
 public:
  Scheduler(Workload& workload, const ScheduleOptions& options, Timeline& timeline)
      : workload_(workload),
        options_(options),
        timeline_(timeline),
        host_memory_(
            {.keep_bytes = options.memory_bytes, .smallest_request = kMiB / 8, .on_map = {}, .on_unmap = {}}),
        board_(options.memory_bytes, workload.is_ordered(),
               [this] { return workload_.is_backlogged() || (is_attached_ && feeder_->is_backlogged()); }) {}

  ScheduleResult run() {
    if (options_.required_device) attach(options_.required_device);
    {
      std::vector<std::jthread> threads;
      try {
        if (options_.optional_device) {
          threads.emplace_back([this] { start_optional_device(); });
        } else {
          has_tried_device_.count_down();
        }
        for (int track = 1; track < options_.threads; ++track) {
          threads.emplace_back([this, track] {
            // With every core busy, a GPU takes longer to start than the extra work is worth.
            if (2 * track >= options_.threads) has_tried_device_.wait();
            work(track);
          });
        }
      } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads do the same work
      }
      work(0);
    }
    if (!feeder_) return {.device_name = {}, .device_error = start_error_};
    return {feeder_->items_done() > 0 ? device_->name() : "", feeder_->batches_done(), feeder_->items_done(),
            device_->peak_bytes(), feeder_->loss()};
  }

 private:
  void attach(std::shared_ptr<Device> device) {
    device_ = std::move(device);
    const auto on_return = [this](DeviceFeeder::Tasks tasks) {
      for (auto& task : tasks) board_.resume(std::unique_ptr<Piece>(static_cast<Piece*>(task.release())));
    };
    feeder_ = std::make_unique<DeviceFeeder>(*device_, options_.feed, timeline_,
                                             DeviceFeeder::Listener{[this] { board_.wake(); }, on_return});
    is_attached_ = true;
  }

  void start_optional_device() {
    try {
      if (auto device = options_.optional_device()) attach(std::move(device));
    } catch (const std::exception& error) {
      start_error_ = DeviceError(error.what());
    }
    has_tried_device_.count_down();
  }

  bool uses_device() const { return options_.required_device || (is_attached_ && !feeder_->loss()); }

  void work(int track) {
    for (;;) {
      WorkBoard::Work work = board_.take();
      if (const auto* next = std::get_if<WorkBoard::Open>(&work)) {
        open(next->index, track);
      } else if (auto* input = std::get_if<WorkBoard::Load>(&work)) {
        load(std::move(*input), track);
      } else if (auto* piece = std::get_if<std::unique_ptr<Piece>>(&work)) {
        advance(std::move(*piece), track);
      } else {
        return;
      }
    }
  }

  /// Runs and times one stage, unless the input has failed or the run is stopping. True if it succeeded.
  template <typename Function>
  bool attempt(Stage stage, OpenInput& input, int track, Function function) {
    if (input.is_abandoned) return false;
    if (input.index >= stop_from_ || (options_.stop != nullptr && *options_.stop) ||
        (options_.abort != nullptr && *options_.abort)) {
      board_.abandon(input, std::nullopt);
      return false;
    }
    const double start = timeline_.now();
    try {
      function();
    } catch (const std::exception&) {
      fail_input(input, current_input_error());
    }
    timeline_.record(
        {.stage = stage, .start = start, .end = timeline_.now(), .track = track, .id = input.index});
    return !input.is_abandoned;
  }

  void fail_input(OpenInput& input, const InputError& error) {
    if (options_.fail_fast) stop_from(input.index + 1);
    board_.abandon(input, error);
  }

  void stop_from(std::size_t index) {
    for (std::size_t seen = stop_from_; index < seen && !stop_from_.compare_exchange_weak(seen, index);) {
    }
  }

  void open(std::size_t index, int track) {
    if (!workload_.has(index)) return board_.end_before(index);
    auto input = std::make_shared<OpenInput>();
    input->index = index;
    const bool opened = attempt(Stage::read, *input, track, [&] { input->job = workload_.open(index); });
    opened && input->job ? board_.park(std::move(input)) : finish(*input, false);
  }

  void load(std::shared_ptr<OpenInput> input, int track) {
    // A device may take the file as it is.
    Allocator& memory = uses_device() ? device_->staging() : host_memory_;
    const bool loaded =
        attempt(Stage::read, *input, track, [&] { input->pieces = input->job->load(memory); });
    loaded ? board_.park(std::move(input)) : finish(*input, false);
  }

  void advance(std::unique_ptr<Piece> piece, int track) {
    if (piece->next != Piece::Next::write) {
      const bool goes_to_device =
          piece->next == Piece::Next::decode ? prepare(*piece, track) : collect(*piece, track);
      if (goes_to_device) {
        piece->next = Piece::Next::collect;
        piece->status = Task::Status::pending;
        return feeder_->submit(std::move(piece));
      }
      piece->decoder = nullptr;
      piece->input = {};
      attempt(Stage::encode, *piece->owner, track,
              [&] { piece->owner->job->encode(piece->number, piece->results); });
      piece->next = Piece::Next::write;
      piece = board_.await_turn(std::move(piece));
    }
    if (piece) write(std::move(piece), track);
  }

  /// Gets a piece its input. True if the device is to compute it; else the host has.
  bool prepare(Piece& piece, int track) {
    Job& job = *piece.owner->job;
    bool on_device = uses_device();
    const bool is_ready = attempt(Stage::decode, *piece.owner, track, [&] {
      piece.program = job.plan(piece.number);
      const Layout layout = piece.program.layout(Program::kInput);
      // Floats may differ between devices, so timing must not decide which of them computes those.
      if (!options_.required_device && is_float(layout.type)) on_device = false;
      Allocator& memory = on_device ? device_->staging() : host_memory_;
      piece.program.read_operands(memory);
      piece.decoder = nullptr;
      // A piece that the device has handed back is not offered to it in the same form again.
      if (on_device && piece.next == Piece::Next::decode) {
        piece.decoder = job.decode_action(piece.number);
        if (!piece.decoder) piece.input.on_device = job.device_input(piece.number);
        if (piece.input.on_device) piece.input.layout = layout;
        if (piece.decoder || piece.input.on_device) return;
      }
      piece.input = {layout, memory.allocate(layout.bytes())};
      job.decode(piece.number, piece.input);
    });
    if (!on_device) compute_on_host(piece, track);
    return on_device && is_ready;
  }

  /// Deals with a piece that the device gave back. True if it is to go there again.
  bool collect(Piece& piece, int track) {
    if (piece.status == Task::Status::done) return false;
    const bool must_use_device = options_.required_device && !options_.host_takes_refused;
    if (const auto error = std::exchange(piece.error, std::nullopt); error && must_use_device) {
      fail_input(*piece.owner, *error);
    } else if (options_.required_device && feeder_->loss()) {
      stop_from(0);
    } else if (piece.decoder || piece.input.on_device) {
      return prepare(piece, track);
    } else if (must_use_device && piece.status == Task::Status::pending) {
      fail_input(*piece.owner, {ErrorCode::too_large,
                                message("does not fit the memory of {}; try `device` cpu", device_->name())});
    } else {
      compute_on_host(piece, track);
    }
    return false;
  }

  void compute_on_host(Piece& piece, int track) {
    attempt(Stage::compute, *piece.owner, track, [&] {
      std::vector<double> phase_seconds(piece.program.phase_count());
      piece.results = piece.program.run(std::move(piece.input), host_memory_, phase_seconds);
      timeline_.record_phases(phase_seconds, false);
    });
  }

  void write(std::unique_ptr<Piece> piece, int track) {
    const std::shared_ptr<OpenInput> input = piece->owner;
    const bool is_last = input->pieces && piece->number + 1 == input->pieces->count;
    const bool written = attempt(Stage::write, *input, track, [&] {
      input->job->write(piece->number, piece->results);
      if (!is_last) return;
      board_.pass_turn(*input);
      input->job->commit();
    });
    piece.reset();
    if (board_.retire(input)) finish(*input, written && is_last);
  }

  void finish(OpenInput& input, bool committed) {
    workload_.finish(input.index, std::move(input.job),
                     {committed, input.error, input.is_abandoned && !input.error});
    board_.close(input);
  }

  Workload& workload_;
  const ScheduleOptions& options_;
  Timeline& timeline_;
  Arena host_memory_;
  /// Inputs from this index on are not to be worked on.
  std::atomic<std::size_t> stop_from_ = SIZE_MAX;
  /// Publishes `device_` and `feeder_`, which never change afterwards.
  std::atomic<bool> is_attached_ = false;
  std::shared_ptr<Device> device_;
  WorkBoard board_;
  std::unique_ptr<DeviceFeeder> feeder_;
  std::optional<DeviceError> start_error_;
  std::latch has_tried_device_{1};
};

}  // namespace

ScheduleResult run_schedule(Workload& workload, const ScheduleOptions& options, Timeline& timeline) {
  return Scheduler(workload, options, timeline).run();
}

}  // namespace warpline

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
        own_memory_(Arena::for_pixels(options.memory_bytes)),
        host_memory_(options.host_memory != nullptr ? *options.host_memory : own_memory_),
        board_(options.memory_bytes, workload.is_ordered(), options.most_awaiting_turn,
               {.stops_opening = [this] { return workload_.is_backlogged(); },
                .stops_new_work = [this] { return is_device_backlogged(); },
                .stops_suspended_work = [this] { return feeder_->has_quick_backlog(); },
                .stops_crowded_out = [this] { return serial_bytes_ > 0; }}) {}

  ScheduleResult run() {
    if (options_.required_device) attach(options_.required_device);
    workload_.set_waker([this] { board_.wake(); });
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
    workload_.set_waker({});
    if (!feeder_) return {.device_name = {}, .device_error = start_error_};
    return {device_items_ > 0 ? device_->name() : "", feeder_->batches_done(), device_items_,
            device_->peak_bytes(), feeder_->loss()};
  }

 private:
  void attach(std::shared_ptr<Device> device) {
    device_ = std::move(device);
    const auto on_return = [this](DeviceFeeder::Tasks tasks) {
      std::vector<std::unique_ptr<Piece>> pieces;
      for (auto& task : tasks) pieces.emplace_back(static_cast<Piece*>(task.release()));
      board_.take_back(std::move(pieces));
    };
    // What serial stages leave on the device is freed only by quick batches, so those need room beside it.
    const std::uint64_t usable = std::min(device_->usable_bytes(), options_.device_bytes);
    most_serial_bytes_ = usable / 2;
    feeder_ = std::make_unique<DeviceFeeder>(*device_, options_.feed.within(usable), timeline_,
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

  bool must_use_device() const { return options_.required_device && !options_.host_takes_refused; }

  bool has_lost_required_device() const { return options_.required_device && feeder_->loss(); }

  bool are_serial_stages_backlogged() const {
    return feeder_->has_slow_backlog() || serial_bytes_ > most_serial_bytes_;
  }

  /// While the device is behind with its serial stages, this many workers decode such pieces themselves. The
  /// others stay free to feed it.
  int most_host_decoders() const { return options_.threads * 3 / 4; }

  /// The kind of the next sample is not known before it is read, so a backlog of either kind stops reading.
  bool is_device_backlogged() const {
    return is_attached_ && (feeder_->has_quick_backlog() ||
                            (are_serial_stages_backlogged() && host_decoders_ >= most_host_decoders()));
  }

  /// Returns true if the caller is to decode a slow piece, and then to take itself from `host_decoders_`.
  bool take_for_host(const SerialStage& stage) {
    // As the device's memory fills, the host takes the stages that need most of it, and leaves it the others.
    constexpr std::size_t kRoomFactor = 8;
    if (!feeder_->has_slow_backlog() &&
        serial_bytes_ + kRoomFactor * stage.program.footprint() <= most_serial_bytes_)
      return false;
    for (int count = host_decoders_; count < most_host_decoders();) {
      if (host_decoders_.compare_exchange_weak(count, count + 1)) return true;
    }
    return false;
  }

  void work(int track) {
    for (std::shared_ptr<OpenSample> to_park;;) {
      WorkBoard::Work work = board_.take(std::exchange(to_park, nullptr));
      if (const auto* next = std::get_if<WorkBoard::Open>(&work)) {
        to_park = open(next->index, track);
      } else if (auto* sample = std::get_if<WorkBoard::Load>(&work)) {
        to_park = load(std::move(*sample), track);
      } else if (auto* piece = std::get_if<std::unique_ptr<Piece>>(&work)) {
        advance(std::move(*piece), track);
      } else {
        return;
      }
    }
  }

  /// Runs and times one stage, unless the sample has failed or the run is stopping. True if it succeeded.
  template <typename Function>
  bool attempt(Stage stage, OpenSample& sample, int track, Function function) {
    if (sample.is_abandoned) return false;
    if (sample.index >= stop_from_ || (options_.stop != nullptr && *options_.stop) ||
        (options_.abort != nullptr && *options_.abort)) {
      board_.abandon(sample, std::nullopt);
      return false;
    }
    const double start = timeline_.now();
    try {
      function();
    } catch (const std::exception&) {
      fail_sample(sample, current_input_error());
    }
    timeline_.record(
        {.stage = stage, .start = start, .end = timeline_.now(), .track = track, .id = sample.index});
    return !sample.is_abandoned;
  }

  void fail_sample(OpenSample& sample, const InputError& error) {
    if (options_.fail_fast) stop_from(sample.index + 1);
    board_.abandon(sample, error);
  }

  void stop_from(std::size_t index) {
    for (std::size_t seen = stop_from_; index < seen && !stop_from_.compare_exchange_weak(seen, index);) {
    }
  }

  /// This and `load` return the sample if it goes on, and else finish it.
  std::shared_ptr<OpenSample> open(std::size_t index, int track) {
    if (!workload_.has(index)) {
      board_.end_before(index);
      return nullptr;
    }
    auto sample = std::make_shared<OpenSample>();
    sample->index = index;
    const bool opened = attempt(Stage::read, *sample, track, [&] { sample->job = workload_.open(index); });
    if (opened && sample->job) return sample;
    finish(*sample, false);
    return nullptr;
  }

  std::shared_ptr<OpenSample> load(std::shared_ptr<OpenSample> sample, int track) {
    // A device may take the file as it is.
    Allocator& memory = uses_device() ? device_->staging() : host_memory_;
    const bool loaded =
        attempt(Stage::read, *sample, track, [&] { sample->pieces = sample->job->load(memory); });
    if (loaded) return sample;
    finish(*sample, false);
    return nullptr;
  }

  void advance(std::unique_ptr<Piece> piece, int track) {
    if (piece->next == Piece::Next::try_again) return submit(std::move(piece));
    if (is_crowded_out(*piece)) {
      piece->next = Piece::Next::try_again;
      piece->was_crowded_out = true;
      ++crowded_out_;
      return board_.await_room(std::move(piece));
    }
    if (piece->next != Piece::Next::write) {
      if (std::exchange(piece->was_crowded_out, false)) --crowded_out_;
      if (piece->next == Piece::Next::collect ? collect(*piece, track) : prepare(*piece, track))
        return submit(std::move(piece));
      drop_decoder(*piece);
      piece->input = {};
      attempt(Stage::encode, *piece->owner, track,
              [&] { piece->owner->job->encode(piece->number, piece->results); });
      piece->next = Piece::Next::write;
      piece = board_.await_turn(std::move(piece));
    }
    if (piece) write(std::move(piece), track);
  }

  /// A piece that only the device may compute must not fail because other pieces' serial stages took its
  /// room.
  bool is_crowded_out(const Piece& piece) const {
    return piece.next == Piece::Next::collect && piece.status == Task::Status::pending && !piece.decoder &&
           !piece.was_crowded_out && must_use_device() && feeder_->has_slow_lanes();
  }

  void submit(std::unique_ptr<Piece> piece) {
    piece->status = Task::Status::pending;
    piece->next = piece->is_slow() ? Piece::Next::finish_decoding : Piece::Next::collect;
    if (piece->is_slow()) board_.suspend(*piece);
    feeder_->submit(std::move(piece));
  }

  /// Gives a piece its program and input. Returns true if the device is to run that; else the host has.
  bool prepare(Piece& piece, int track) {
    if (piece.next == Piece::Next::finish_decoding && has_lost_required_device()) stop_from(0);
    Job& job = *piece.owner->job;
    bool on_device = uses_device();
    bool is_host_decoder = false;
    const bool is_ready = attempt(Stage::decode, *piece.owner, track, [&] {
      piece.decoder = next_decoder(piece, on_device);
      if (auto stage = piece.decoder ? piece.decoder->serial_stage() : nullptr) {
        is_host_decoder = take_for_host(*stage);
        if (!is_host_decoder && begin_serial_stage(piece, std::move(stage))) return;
        piece.decoder = nullptr;
      }
      piece.program = job.plan(piece.number);
      const Layout layout = piece.program.layout(Program::kInput);
      // Floats may differ between devices, so timing must not decide which of them computes those.
      if (!options_.required_device && is_float(layout.type)) on_device = false;
      if (!on_device || !piece.decoder) drop_decoder(piece);
      Allocator& memory = on_device ? device_->staging() : host_memory_;
      piece.program.read_operands(memory);
      if (piece.decoder) return;
      if (on_device && piece.next == Piece::Next::decode) {
        piece.input = {.layout = layout, .on_device = job.device_input(piece.number)};
        if (piece.input.on_device) return;
      }
      piece.input = {layout, memory.allocate(layout.bytes())};
      job.decode(piece.number, piece.input);
    });
    if (is_host_decoder) --host_decoders_;
    if (!on_device) compute_on_host(piece, track);
    return on_device && is_ready;
  }

  /// Gives the action with which the device is to decode the piece, or to go on after a serial stage. A piece
  /// that the device has handed back is not offered to it in the same form again.
  static std::shared_ptr<const DecodeAction> next_decoder(Piece& piece, bool on_device) {
    if (piece.next == Piece::Next::collect) return nullptr;
    if (piece.next == Piece::Next::decode)
      return on_device ? piece.owner->job->decode_action(piece.number) : nullptr;
    const std::shared_ptr<const SerialStage> stage = std::exchange(piece.serial_stage, nullptr);
    std::vector<Payload> results = std::exchange(piece.results, {});
    piece.latency = {};
    piece.input = {};
    piece.error.reset();
    return on_device && piece.status == Task::Status::done ? stage->next(std::move(results)) : nullptr;
  }

  /// Makes the piece a slow task. Returns false if the device cannot take that stage.
  bool begin_serial_stage(Piece& piece, std::shared_ptr<const SerialStage> stage) {
    const std::size_t bytes = stage->program.footprint();
    if (bytes > most_serial_bytes_ || !feeder_->takes_slow_tasks()) return false;
    // The bytes are counted first, so that a piece that has been crowded out either sees them or is seen
    // here.
    piece.serial_bytes += bytes;
    serial_bytes_ += bytes;
    if (crowded_out_ > 0) return false;
    piece.program = stage->program;
    piece.program.read_operands(device_->staging());
    piece.input = stage->input;
    piece.decoder = nullptr;
    piece.latency = std::max(stage->latency, std::chrono::microseconds(1));
    piece.serial_stage = std::move(stage);
    return true;
  }

  /// Frees what the device holds for decoding the piece.
  void drop_decoder(Piece& piece) {
    piece.decoder = nullptr;
    if (piece.serial_stage) piece.results.clear();
    piece.serial_stage = nullptr;
    if (piece.serial_bytes > 0) serial_bytes_ -= std::exchange(piece.serial_bytes, 0);
  }

  /// Deals with a piece that the device gave back. Returns true if it is to go there again.
  bool collect(Piece& piece, int track) {
    if (piece.status == Task::Status::done) {
      ++device_items_;
      return false;
    }
    if (const auto error = std::exchange(piece.error, std::nullopt); error && must_use_device()) {
      fail_sample(*piece.owner, *error);
    } else if (has_lost_required_device()) {
      stop_from(0);
    } else if (piece.decoder || piece.input.on_device) {
      return prepare(piece, track);
    } else if (must_use_device() && piece.status == Task::Status::pending) {
      fail_sample(*piece.owner,
                  {ErrorCode::too_large,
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
    const std::shared_ptr<OpenSample> sample = piece->owner;
    const bool is_last = sample->pieces && piece->number + 1 == sample->pieces->count;
    const bool written = attempt(Stage::write, *sample, track, [&] {
      sample->job->write(piece->number, piece->results);
      if (!is_last) return;
      board_.pass_turn(*sample);
      sample->job->commit();
    });
    piece.reset();
    if (board_.retire(sample)) finish(*sample, written && is_last);
  }

  void finish(OpenSample& sample, bool committed) {
    workload_.finish(sample.index, std::move(sample.job),
                     {committed, sample.error, sample.is_abandoned && !sample.error});
    board_.close(sample);
  }

  Workload& workload_;
  const ScheduleOptions& options_;
  Timeline& timeline_;
  Arena own_memory_;
  Allocator& host_memory_;
  /// Samples from this index on are not to be worked on.
  std::atomic<std::size_t> stop_from_ = SIZE_MAX;
  /// Publishes `device_`, `feeder_` and `most_serial_bytes_`, which never change afterwards.
  std::atomic<bool> is_attached_ = false;
  std::shared_ptr<Device> device_;
  std::atomic<std::size_t> device_items_ = 0;
  /// This is the sum of the pieces' `serial_bytes`. Past its limit the serial stages count as backlogged.
  std::atomic<std::size_t> serial_bytes_ = 0;
  std::size_t most_serial_bytes_ = 0;
  std::atomic<int> host_decoders_ = 0;
  /// No serial stage starts while any piece that was crowded out has yet to come back from its second try.
  std::atomic<int> crowded_out_ = 0;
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

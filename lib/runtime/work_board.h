#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <variant>

#include "core/adaptive_mutex.h"
#include "graph/serial_stage.h"
#include "runtime/device.h"
#include "runtime/workload.h"

namespace warpline {

/// A sample between being opened and being finished.
struct OpenSample {
  std::size_t index = 0;
  std::unique_ptr<Job> job;
  /// Unset until the job is loaded.
  std::optional<Job::Pieces> pieces;

  std::atomic<bool> is_abandoned = false;

  // The board's lock guards the rest.
  std::size_t loaded_bytes = 0;
  std::size_t pieces_started = 0;
  std::size_t pieces_written = 0;
  bool has_passed_turn = false;
  std::optional<InputError> error;
};

/// One piece of a sample, from the grant of its memory until it is written.
struct Piece final : Task {
  enum class Next { decode, finish_decoding, collect, try_again, write };

  std::shared_ptr<OpenSample> owner;
  std::size_t number = 0;
  Next next = Next::decode;
  /// It is set from the start of that stage until `finish_decoding`.
  std::shared_ptr<const SerialStage> serial_stage;
  /// Counts the device memory that its serial stages hold, until it is decoded.
  std::size_t serial_bytes = 0;
  /// It did not fit on the device beside what serial stages held there, and gets a second try.
  bool was_crowded_out = false;
};

/// Decides what each worker does next, so that memory stays bounded, writes come in order and the run
/// never stalls. It does none of the work. Finishing comes before starting, and older samples come first.
class WorkBoard {
 public:
  struct Done {};
  struct Open {
    std::size_t index;
  };
  using Load = std::shared_ptr<OpenSample>;
  /// Whoever holds work (a worker, or the device) must hand it back through one of the calls below.
  using Work = std::variant<Done, Open, Load, std::unique_ptr<Piece>>;

  /// These are called under the board's lock. Call `wake` when one may have turned false.
  struct Backlogs {
    /// While this holds, no sample is opened.
    std::function<bool()> stops_opening;
    /// While this holds, no sample is opened or loaded, and no piece is started.
    std::function<bool()> stops_new_work;
    /// While this holds, no suspended piece goes on.
    std::function<bool()> stops_suspended_work;
    /// While this holds, no piece that awaits room goes on.
    std::function<bool()> stops_crowded_out = {};
  };

  WorkBoard(std::size_t memory_bytes, bool is_ordered, std::size_t most_awaiting_turn, Backlogs backlogs);

  /// Blocks until there is something to do. `to_park` is a sample that the caller has opened or loaded, and
  /// that now waits for the memory of its next stage. One lock covers both, so the caller usually goes on
  /// with it, while it is in that core's cache.
  Work take(std::shared_ptr<OpenSample> to_park = nullptr);
  void wake();

  /// Hands back an `Open` for a sample that does not exist.
  void end_before(std::size_t index);
  /// Takes the pieces that a device has given back, which then wait for workers. A suspended one first waits
  /// for its memory again, ahead of all new work.
  void take_back(std::vector<std::unique_ptr<Piece>> pieces);
  /// Takes back the memory of a piece that will need none for a long time. The caller keeps the piece.
  void suspend(const Piece& piece);
  /// Keeps the piece until the device has room for it. No new work starts meanwhile.
  void await_room(std::unique_ptr<Piece> piece);
  /// Gives the piece back if it is its turn to be written; else keeps it until then.
  std::unique_ptr<Piece> await_turn(std::unique_ptr<Piece> piece);
  /// In an ordered run, this tells that the sample has written all its pieces, so the next one may.
  void pass_turn(OpenSample& sample);
  /// The piece has had its turn, and its memory is free. True if it was the sample's last: then `close` it.
  bool retire(const std::shared_ptr<OpenSample>& sample);
  /// The sample has ended, and its memory is free.
  void close(OpenSample& sample);

  /// Starts no more of the sample's pieces, and keeps its first error. Only a holder of its work may call
  /// this.
  void abandon(OpenSample& sample, const std::optional<InputError>& error);

 private:
  /// The key holds the numbers of the sample and the piece.
  using PiecesByAge = std::map<std::pair<std::size_t, std::size_t>, std::unique_ptr<Piece>>;

  std::optional<Work> find_work();
  bool may_start() const;
  bool may_admit() const;
  Work admit();
  bool may_admit_suspended() const;
  Work admit_suspended();
  void pass_turn_locked(OpenSample& sample);
  void release_turn(std::size_t index, std::size_t number);

  const std::size_t memory_bytes_;
  const bool is_ordered_;
  const std::size_t most_awaiting_turn_;
  const Backlogs backlogs_;

  AdaptiveMutex mutex_;
  std::condition_variable changed_;
  /// Unknown until a sample is found to be missing.
  std::size_t sample_count_ = SIZE_MAX;
  std::size_t next_sample_ = 0;
  std::size_t closed_ = 0;
  std::size_t used_bytes_ = 0;
  /// Work that is under way, and so will free memory or a turn without any more being started.
  std::size_t active_ = 0;
  std::map<std::size_t, std::shared_ptr<OpenSample>> parked_;
  std::deque<std::unique_ptr<Piece>> resumable_;
  std::deque<std::unique_ptr<Piece>> awaiting_room_;
  PiecesByAge awaiting_turn_;
  /// Counts the pieces that have no memory, whether they are still away or in `returned_`.
  std::size_t suspended_ = 0;
  PiecesByAge returned_;
  /// In an ordered run: the oldest sample that has not passed its turn on, and those after it that have.
  std::size_t turn_ = 0;
  std::set<std::size_t> passed_early_;
};

}  // namespace warpline

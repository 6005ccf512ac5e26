#pragma once

#include <atomic>
#include <mutex>

#include "data/reorder_buffer.h"
#include "data/tar/tar_assembly.h"

namespace warpline {

/// Writes results into archives: all into one, or those of each archive into one of its own. Samples finish
/// in any order, and wait here for their turn, so that no worker waits for another.
class TarWriter final : public Writer {
 public:
  /// `files` takes the inputs whose results go into no archive. The arguments must outlive this.
  TarWriter(const Destination& destination, const std::vector<Input>& inputs, Writer& files,
            std::uint64_t most_waiting_bytes)
      : to_(destination), inputs_(inputs), files_(files), most_waiting_bytes_(most_waiting_bytes) {}

  bool is_backlogged() const override { return waiting_bytes_ > most_waiting_bytes_; }
  bool has_failed() const override { return has_failed_; }
  std::unique_ptr<Sink> open(const Sample& sample) override;
  void finish(const Sample& sample, Ending ending) override;
  void conclude() override;

 private:
  bool gathers() const { return to_.outputs.target() != Outputs::Target::folder; }
  bool takes(const Sample& sample) const { return gathers() || inputs_[sample.origin].is_archive; }
  TarItem item_of(const Sample& sample, Ending& ending) const;
  void assemble(std::unique_ptr<TarItem> item);

  const Destination& to_;
  const std::vector<Input>& inputs_;
  Writer& files_;
  std::uint64_t most_waiting_bytes_;
  std::atomic<std::uint64_t> waiting_bytes_ = 0;
  std::atomic<bool> has_failed_ = false;

  AdaptiveMutex mutex_;
  /// A sample that `files_` took has no item.
  ReorderBuffer<std::unique_ptr<TarItem>> waiting_;
  /// These wait for any thread to free them.
  std::vector<std::unique_ptr<TarItem>> spent_;
  // Only the thread that drains `waiting_` uses the rest.
  std::uint64_t unfreed_bytes_ = 0;
  std::optional<TarAssembly> assembly_;
};

}  // namespace warpline

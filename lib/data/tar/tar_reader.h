#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "core/adaptive_mutex.h"
#include "data/reader.h"
#include "data/tar/tar_scanner.h"
#include "planning/chain.h"

namespace warpline {

/// The `chosen` inputs in order, where an archive gives a sample for each member and then one for its end.
class TarReader final : public Reader {
 public:
  /// The arguments must outlive it.
  TarReader(const std::vector<Input>& inputs, const Indices& chosen, const Chain& chain,
            std::span<const std::string> exclude, std::size_t spool_bytes);

  bool has(std::size_t number) override;
  Sample get(std::size_t number) override;
  void release(std::size_t number) override;
  void stop() override { is_stopping_ = true; }

 private:
  struct Entry {
    Sample sample;
    /// A member, or for the end of an archive in a file that file as it was opened.
    Member member;
  };

  void read_ahead(const std::stop_token& stop);
  bool read_next();
  std::unique_ptr<Entry> read_entry();
  std::unique_ptr<Entry> read_member(const Input& archive);
  void open_archive(const Input& archive);
  bool is_data(const Member& member) const;
  bool is_left_out(const TarScanner::Found& found);
  void attach_transform(Input& input);

  const std::vector<Input>& inputs_;
  const Indices& chosen_;
  const StepTraits& first_step_;
  /// If it is set, a picture that has no box in it is left out.
  const BoxTable* boxes_;
  /// Members that match are companions, whatever they hold.
  std::span<const std::string> exclude_;
  bool reads_transforms_;
  /// An archive's transform files speak of the results that are replaced, and so are not copied.
  bool drops_transforms_;
  std::size_t spool_bytes_;
  std::atomic<bool> is_stopping_ = false;

  /// Where there is no `scout_`, this guards the members down to the next lock.
  std::mutex reading_;
  std::size_t next_input_ = 0;
  std::optional<TarScanner> scanner_;
  /// It is unset before the archive's first picture, and empty once one has had a box. Else it names the
  /// first.
  std::optional<std::string> first_boxless_;
  /// The transform files of the archive by name, and in a pipe the names that were looked for in vain.
  std::map<std::string, InputFile, std::less<>> transforms_;
  std::set<std::string, std::less<>> missed_transforms_;

  AdaptiveMutex window_mutex_;
  /// The samples from number `first_` on. One that has been released is null.
  std::deque<std::unique_ptr<Entry>> window_;
  std::size_t first_ = 0;
  std::atomic<std::size_t> count_ = 0;
  /// Whether reading never waits, so that it may run ahead of the need.
  bool may_read_ahead_;
  /// About this many samples have been asked for.
  std::size_t asked_ = 0;
  bool has_ended_ = false;
  /// The scout frees what it has made. If the workers did, it would spend half its time waiting in `malloc`.
  std::vector<std::unique_ptr<Entry>> released_;
  std::condition_variable_any is_wanted_;
  std::condition_variable_any has_grown_;
  /// It reads the headers in good time, so that the workers need not wait for them or for each other.
  std::jthread scout_;
};

}  // namespace warpline

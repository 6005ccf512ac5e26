#pragma once

#include <deque>
#include <memory_resource>
#include <unordered_map>

#include "data/files/file_writer.h"
#include "data/spool_sink.h"
#include "data/tar/tar_file.h"

namespace warpline {

/// A finished sample on its way into an archive.
struct TarItem {
  Sample::Kind kind = Sample::Kind::data;
  bool is_member = false;
  /// Its name in the archive that it came from.
  std::string member_name;
  /// The hash of its `sample_key`.
  std::uint64_t key = 0;
  /// Set for a companion that is a hard link. Its file is used only if that target is not written.
  std::string link_target;
  std::vector<SpoolSink::File> files;
  /// There is one for each file.
  std::vector<Bytes> headers;
  /// A companion with no file is added as this has it.
  Bytes bare_header;
  InputResult result;
  /// The run stopped before the sample was done, so the archive is not to be kept.
  bool is_cut_short = false;
  /// This is set for the end of an archive, in a run that can be resumed.
  std::optional<Sources> sources;

  std::uint64_t bytes() const;
};

/// Puts one archive together from items that come in their order, and tells of them once it is complete. A
/// member that fails takes the others of its WebDataset sample with it. It is for one thread at a time.
class TarAssembly {
 public:
  TarAssembly(const Destination& destination, std::string path) : to_(destination), path_(std::move(path)) {}

  void add(std::unique_ptr<TarItem> owned) noexcept;
  /// Gives up the items that have been written. To free one takes longer than to write it, so the caller
  /// leaves that to another thread.
  std::vector<std::unique_ptr<TarItem>> take_spent() { return std::exchange(spent_, {}); }
  /// Nothing more is coming for now.
  void pause() noexcept;
  bool has_failed() const { return failure_.has_value(); }
  /// Keeps the archive if it is whole, and tells of all its inputs.
  void conclude();

 private:
  /// What became of one of the run's inputs.
  struct Origin {
    /// The results of its members, or its own.
    std::vector<InputResult> results;
    /// Set once an archive has ended.
    std::optional<InputResult> archive;
    std::optional<Sources> sources;
  };
  /// The place of a member that has been written, in case its sample fails later.
  struct Placed {
    std::uint64_t key;
    std::uint64_t start;
    std::uint64_t end;
    std::size_t result;
  };
  struct Pending {
    std::unique_ptr<TarItem> item;
    std::size_t result;
  };

  template <typename Write>
  void guard(Write write);
  void add_member(std::unique_ptr<TarItem> owned);
  void end_archive(TarItem& item);
  void claim_names(TarItem& item);
  void write_pending();
  void write(const TarItem& item);
  void leave_out(std::size_t result, const std::string& culprit);
  void tell(Origin& origin, bool is_kept);

  const Destination& to_;
  std::string path_;
  std::optional<TarFile> file_;
  std::optional<InputError> failure_;
  bool is_cut_short_ = false;
  /// There is an input that makes the archive worth writing.
  bool has_content_ = false;
  std::vector<Origin> origins_;
  std::vector<std::unique_ptr<TarItem>> spent_;
  std::pmr::monotonic_buffer_resource names_memory_;
  /// For each name that is taken, the input that took it. Both are hashes.
  std::pmr::unordered_map<std::uint64_t, std::uint64_t> names_{&names_memory_};

  // The rest is about the archive that is being read.
  bool is_in_archive_ = false;
  std::uint64_t archive_start_ = 0;
  /// The members so far of the latest sample, which wait to see whether the others are good.
  std::vector<Pending> pending_;
  std::uint64_t pending_bytes_ = 0;
  std::deque<Placed> placed_;
  /// This maps the key of each failed sample to the member that failed.
  std::unordered_map<std::uint64_t, std::string> culprits_;
};

}  // namespace warpline

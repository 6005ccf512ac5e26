#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "codecs/source.h"
#include "codecs/table/matches.h"
#include "data/files/outputs.h"
#include "data/resume/resume.h"
#include "data/sink.h"
#include "planning/embedded.h"
#include "planning/file_program.h"
#include "runtime/workload.h"

namespace warpline {

/// What all the jobs of a run share.
struct RunPlan {
  const BatchOptions& options;
  const Chain& chain;
  const Outputs& outputs;
  /// Null without `--resume`.
  const Resume* resume;
  RulesFor rules_for;
  int threads;
  /// More than 1 where there are fewer inputs than threads.
  int threads_per_input;
  /// The bound on bytes in flight, which one input alone may pass.
  std::uint64_t memory_bytes;
  /// What the machine allows, which no input may pass.
  std::uint64_t machine_bytes;
};

/// One input file, from reading it to handing its results to a sink.
class FileJob final : public Job {
 public:
  /// What there is to tell of the input once it has ended.
  struct Notes {
    Sink::Receipt receipt;
    std::vector<std::string> warnings;
    /// Under `--resume`.
    Resume::Sources sources;
    std::uint64_t input_pixels = 0;
    bool dropped_profile = false;
    CodecCounts decoded;
    CodecCounts encoded;
  };

  FileJob(const RunPlan& run, const Input& input, std::unique_ptr<Sink> sink);

  std::size_t bytes_to_load() const override { return file_bytes_; }
  Pieces load(Allocator& memory) override;
  Program plan(std::size_t piece) const override;
  std::shared_ptr<const DecodeAction> decode_action(std::size_t piece) const override;
  void decode(std::size_t piece, const Payload& destination) override;
  void encode(std::size_t piece, std::vector<Payload>& results) override;
  void write(std::size_t piece, const std::vector<Payload>& results) override;
  void commit() override;

  Notes take_notes() { return std::move(notes_); }

 private:
  void read_header();
  void digest_sources(const std::optional<TransformNote>& transform);
  void open_operands();
  void plan_whole();
  bool can_keep_palette() const;
  std::size_t memory_for(const Program& program) const;
  void offer_encoding();
  void close_decoder();
  bool can_cut() const;
  bool any_cut_operand(const std::function<bool(const OperandFile&)>& holds) const;
  Pieces cut_into_pieces();
  RowRange range_of(std::size_t piece) const;
  Layout whole_layout(std::size_t output, const Payload& piece) const;
  std::optional<std::string> transform_text(const Layout& whole) const;
  void check_levels(const std::vector<Payload>& results);
  void warn(const std::string& warning);
  void check_fits_machine(std::size_t bytes) const;

  const RunPlan& run_;
  const Input& input_;
  std::unique_ptr<Sink> sink_;
  /// Until it is loaded.
  std::optional<std::variant<Source, MatchSource>> source_;
  std::size_t file_bytes_;
  Source::Loaded loaded_;
  FileFacts file_;
  /// One for each step, or null.
  std::vector<std::shared_ptr<OperandFile>> operands_;
  Embedded embedded_;
  FileProgram whole_;
  std::optional<LevelCheck> level_check_;
  /// The nodata that the input must not hold, since a step `needs_all_samples`.
  std::optional<double> forbidden_nodata_;
  /// In the file, of `file_.decoded`.
  std::int64_t first_row_ = 0;
  std::int64_t rows_per_piece_ = 1;
  std::size_t piece_count_ = 1;
  std::atomic<std::size_t> pieces_decoded_ = 0;
  std::atomic<std::size_t> pieces_checked_ = 0;
  std::optional<std::string> record_;
  /// What the record tells, which fails the input once that is written.
  std::optional<InputError> failure_;
  std::mutex warnings_mutex_;
  Notes notes_;
};

}  // namespace warpline

#pragma once

#include <atomic>
#include <memory>

#include "engine/level_checks.h"
#include "engine/sample_state.h"
#include "planning/embedded.h"
#include "planning/file_program.h"

namespace warpline {

/// One picture or array of a sample, from its header to its decoded elements and the program for them. A
/// large array is cut into pieces along its first axis, on which threads may work at once. Any call may throw
/// InputError.
class Frame {
 public:
  struct Request {
    /// They agree on whether they name HDR, and on whether they hold this frame's palette.
    std::vector<Format> formats;
    int threads = 1;
    /// It is one of several that are taken from its file, and is then never cut.
    bool has_siblings = false;
    /// This is false in an animation, whose frames must all have one layout.
    bool may_keep_palette = true;
  };

  /// Plans the file's frame `number`. `sample` and `checks` must outlive it.
  Frame(SampleState& sample, LevelChecks& checks, std::unique_ptr<Decoder> decoder, Request request,
        std::int64_t number = 0);

  const FileFacts& facts() const { return file_; }
  /// The plan for the frame as a whole, even if it is cut.
  const FileProgram& planned() const { return whole_; }
  Layout layout_of(const FileOutput& output) const {
    return whole_.program.layout(whole_.program.results()[output.result]);
  }
  /// There is one for each of the request's formats.
  std::vector<Embedded>& embedded() { return embedded_; }
  double milliseconds() const { return milliseconds_; }
  /// Lets a device encode that output, if its format can, or keep it, if it is an array for the caller's
  /// memory.
  void offer_encoding(const FileOutput& output);

  std::size_t piece_count() const { return piece_count_; }
  /// The most memory that one piece needs, from decoding to writing.
  std::size_t piece_bytes() const { return piece_bytes_; }
  /// The piece's stretch of the decoded frame's first axis.
  RowRange range_of(std::size_t piece) const;
  Program plan(std::size_t piece) const;
  /// Whether the decoder's elements may reach the program without passing the host.
  bool may_skip_host() const;
  std::shared_ptr<const DecodeAction> decode_action() const;
  void decode(std::size_t piece, const Payload& destination);
  /// Takes the program's results for a piece, before they are encoded.
  void computed(std::span<const Payload> results);

 private:
  void read_header();
  void keep_palette();
  void cut_into_pieces();
  bool can_cut() const;
  bool any_cut_operand(const std::function<bool(const OperandFile&)>& holds) const;
  std::size_t memory_for(const Program& program) const;
  const Embedded& embedded_for(Format format) const;
  void close_decoder(CodecCounts counts);

  SampleState& sample_;
  const RunPlan& run_;
  LevelChecks& checks_;
  /// It is dropped once the frame is decoded, and the file's bytes with it.
  std::unique_ptr<Decoder> decoder_;
  FileFacts file_;
  std::vector<Embedded> embedded_;
  double milliseconds_ = 0;
  FileProgram whole_;
  /// The nodata that the input must not hold, since a step `needs_all_samples`.
  std::optional<double> forbidden_nodata_;
  /// The row of the file at which `file_.decoded` starts.
  std::int64_t first_row_ = 0;
  std::int64_t rows_per_piece_ = 1;
  std::size_t piece_count_ = 1;
  std::size_t piece_bytes_ = 0;
  std::atomic<std::size_t> pieces_decoded_ = 0;
};

}  // namespace warpline

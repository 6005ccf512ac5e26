#pragma once

#include <variant>

#include "codecs/source.h"
#include "codecs/table/matches.h"
#include "engine/pass.h"
#include "runtime/workload.h"

namespace warpline {

/// One sample of a reader, from its bytes to the sink that a writer gave for it. Its pieces are those of its
/// passes, one pass after another.
class SampleJob final : public Job {
 public:
  /// `run` and `input` must outlive it.
  SampleJob(const RunPlan& run, const Input& input, std::unique_ptr<Sink> sink, Draws draws = Draws(0));

  std::size_t bytes_to_load() const override { return file_bytes_; }
  Pieces load(Allocator& memory) override;
  Program plan(std::size_t piece) const override;
  std::shared_ptr<const DecodeAction> decode_action(std::size_t piece) const override;
  std::shared_ptr<const DeviceBuffer> device_input(std::size_t piece) const override;
  void decode(std::size_t piece, const Payload& destination) override;
  void encode(std::size_t piece, std::vector<Payload>& results) override;
  void write(std::size_t piece, const std::vector<Payload>& results) override;
  void commit() override;

  /// After `load`, and in place of any work, this tells where the output pictures would lie.
  Placements planned_placements();
  /// Gives up the sink, with what there is to tell of the sample.
  Ending take_ending();

 private:
  void open_operands();
  void give_boxes();
  void give_draws();
  void digest_sources(const Source::Loaded& loaded);
  void check_fits_machine(std::size_t bytes) const;
  /// Returns the pass that has the piece, and the piece's number there.
  std::pair<Pass&, std::size_t> locate(std::size_t piece) const;

  SampleState sample_;
  std::unique_ptr<Sink> sink_;
  Delivery delivery_;
  Draws draws_;
  /// It is set until the file is loaded.
  std::optional<std::variant<Source, MatchSource>> source_;
  std::size_t file_bytes_;
  std::vector<std::unique_ptr<Pass>> passes_;
  std::size_t piece_count_ = 0;
  /// The parcels of the pieces that are encoded and not yet written.
  std::map<std::size_t, Parcel> parcels_;
  std::mutex mutex_;
};

}  // namespace warpline

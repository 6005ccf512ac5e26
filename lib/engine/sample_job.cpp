#include "engine/sample_job.h"

#include "core/error.h"
#include "data/files/transform_files.h"
#include "ops/crop/crop_step.h"

namespace warpline {
namespace {

std::variant<Source, MatchSource> open_source(const Input& input, const Link& first) {
  if (first.traits.input.kind == InputKind::table) return MatchSource(input.open(), first.columns);
  return input.source();
}

}  // namespace

SampleJob::SampleJob(const RunPlan& run, const Input& input, std::unique_ptr<Sink> sink, Draws draws)
    : sample_(run, input),
      sink_(std::move(sink)),
      delivery_(run.outputs, input, *sink_),
      draws_(draws),
      source_(open_source(input, run.chain.front())),
      file_bytes_(std::visit([](const auto& source) { return source.bytes_to_load(); }, *source_)) {
  check_fits_machine(file_bytes_);
}

Job::Pieces SampleJob::load(Allocator& memory) {
  const RunPlan& run = sample_.run;
  if (const auto* file = std::get_if<Source>(&source_.value())) sample_.format = file->format();
  Source::Loaded loaded =
      std::visit([&](auto& source) { return std::move(source).load(memory); }, source_.value());
  source_.reset();
  open_operands();
  give_boxes();
  give_draws();
  if (run.options.describe_results) sample_.note([](Ending& ending) { ending.placements.emplace(); });
  // A stray file must not change what a caller's pipeline does, so only runs on files look for one.
  if (run.outputs.target() != Outputs::Target::memory)
    sample_.transform = transform_behind(run.chain, sample_.input);
  if (run.resume != nullptr && !sample_.input.is_member()) digest_sources(loaded);

  const bool keeps_hdr = loaded.decoder->header().hdr && run.options.colors == Colors::keep;
  std::size_t piece_bytes = 0;
  for (Pass::Group& group : Pass::groups_for(sample_, *loaded.decoder)) {
    const bool is_first = passes_.empty();
    const Pass& pass = *passes_.emplace_back(std::make_unique<Pass>(
        sample_, is_first ? std::move(loaded.decoder) : loaded.reopen(), std::move(group), is_first));
    piece_count_ += pass.piece_count();
    piece_bytes = std::max(piece_bytes, pass.piece_bytes());
  }
  sample_.note([this](Ending& ending) { ending.input_pixels = passes_.front()->input_pixels(); });
  for (const Format format : run.outputs.formats_of(sample_.input)) {
    if (const FormatFacts& facts = facts_of(format);
        run.options.depth == 16 && !facts.holds_16_bits && !(keeps_hdr && facts.names_hdr))
      sample_.warn(message("written with 8 bits, since {} holds no more{}; `format` png keeps 16", facts.name,
                           facts.names_hdr ? " unless PQ or HLG is kept" : ""));
  }
  check_fits_machine(file_bytes_ + piece_bytes);
  if (file_bytes_ + piece_bytes > run.memory_bytes)
    sample_.warn(message("needs {} MiB, more than `memory` allows, so it runs alone",
                         divide_up(file_bytes_ + piece_bytes, kMiB)));
  return {piece_count_, piece_bytes};
}

void SampleJob::open_operands() {
  const Chain& chain = sample_.run.chain;
  for (std::size_t i = 0; i < chain.size(); ++i) {
    for (const OperandSource& source : chain[i].operands) {
      const std::shared_ptr<OperandFile> file = source.open_for(sample_.input.relative());
      sample_.operands.push_back({i, file, source.file() != nullptr});
      if (!source.file()) file->blame([&] { chain[i].step->check_operand(file->name(), file->layout()); });
      sample_.arguments.resize(i + 1);
      sample_.arguments[i].operands.set(file->name(), file->whole());
    }
  }
}

void SampleJob::give_boxes() {
  const Chain& chain = sample_.run.chain;
  for (std::size_t i = 0; i < chain.size(); ++i) {
    if (!chain[i].boxes) continue;
    const ListedBoxes boxes = chain[i].boxes->boxes_of(sample_.input.relative());
    sample_.arguments.resize(chain.size());
    sample_.arguments[i] = {.parameters = boxes, .parts = boxes.size()};
  }
}

// Only the random steps are counted, so that adding any other step leaves their draws as they are.
void SampleJob::give_draws() {
  const Chain& chain = sample_.run.chain;
  for (std::size_t i = 0, count = 0; i < chain.size(); ++i) {
    if (!chain[i].traits.is_random) continue;
    sample_.arguments.resize(chain.size());
    sample_.arguments[i].parameters = draws_.branch(count++);
  }
}

void SampleJob::digest_sources(const Source::Loaded& loaded) {
  std::vector<Digest> files = {loaded.digest()};
  for (const SampleState::OpenOperand& operand : sample_.operands) {
    if (!operand.is_shared) operand.file->blame([&] { files.push_back(operand.file->digest()); });
  }
  const Storage& storage = loaded.decoder->header().storage;
  const Sources sources{
      sample_.run.resume->digest_of_sources(sample_.input, std::move(files), sample_.transform),
      storage.is_lossless_webp || storage.is_compressed_tiff};
  sample_.note([&](Ending& ending) { ending.sources = sources; });
}

void SampleJob::check_fits_machine(std::size_t bytes) const {
  if (const std::uint64_t most = sample_.run.machine_bytes; bytes > most)
    fail(ErrorCode::too_large, "needs {} MiB of memory, and this process may use {}", bytes / kMiB,
         most / kMiB);
}

std::pair<Pass&, std::size_t> SampleJob::locate(std::size_t piece) const {
  auto pass = passes_.begin();
  for (; piece >= (*pass)->piece_count(); ++pass) piece -= (*pass)->piece_count();
  return {**pass, piece};
}

Program SampleJob::plan(std::size_t piece) const {
  const auto [pass, number] = locate(piece);
  return pass.plan(number);
}

std::shared_ptr<const DecodeAction> SampleJob::decode_action(std::size_t piece) const {
  const auto [pass, number] = locate(piece);
  return pass.decode_action(number);
}

std::shared_ptr<const DeviceBuffer> SampleJob::device_input(std::size_t piece) const {
  const Held* held = sample_.input.held.get();
  return held != nullptr && held->array && locate(piece).first.may_skip_host(0) ? held->array->on_device
                                                                                : nullptr;
}

void SampleJob::decode(std::size_t piece, const Payload& destination) {
  const auto [pass, number] = locate(piece);
  pass.decode(number, destination);
}

void SampleJob::encode(std::size_t piece, std::vector<Payload>& results) {
  const auto [pass, number] = locate(piece);
  Parcel parcel = pass.encode(number, results);
  results.clear();
  const std::lock_guard lock(mutex_);
  parcels_.emplace(piece, std::move(parcel));
}

void SampleJob::write(std::size_t piece, const std::vector<Payload>& /*results*/) {
  std::unique_lock lock(mutex_);
  const auto parcel = parcels_.extract(piece);
  lock.unlock();
  delivery_.hand_over(parcel.mapped());
  if (piece + 1 == piece_count_) sink_->seal();
}

void SampleJob::commit() {
  Sink::Receipt receipt;
  sink_->commit(receipt);
  for (const std::string& warning : receipt.warnings) sample_.warn(warning);
  sample_.note([&](Ending& ending) { ending.receipt = std::move(receipt); });
  for (const SampleState::OpenOperand& operand : sample_.operands) {
    for (const std::string& warning : operand.file->warnings()) sample_.warn(warning);
  }
  for (const auto& pass : passes_) {
    if (const std::optional<InputError> failure = pass->conclude()) throw InputError(*failure);
  }
}

Placements SampleJob::planned_placements() {
  for (const auto& pass : passes_) pass->note_placements();
  return sample_.take_ending().placements.value_or(Placements());
}

Ending SampleJob::take_ending() {
  Ending ending = sample_.take_ending();
  ending.sink = std::move(sink_);
  return ending;
}

}  // namespace warpline

#include "engine/file_job.h"

#include <algorithm>
#include <climits>

#include "codecs/color/color_decoder.h"
#include "core/error.h"
#include "data/files/transform_file.h"
#include "ops/convert/nodata.h"
#include "planning/loading.h"
#include "planning/storing.h"

namespace warpline {
namespace {

std::variant<Source, MatchSource> open_source(const std::string& path, const StepTraits& first_step) {
  if (first_step.table_columns) return MatchSource(InputFile(path), *first_step.table_columns);
  return Source(InputFile(path));
}

/// The axis stays, so that steps which name axes find those of the expanded picture.
Layout with_index_channel(Layout layout) {
  layout.shape.back() = 1;
  return layout;
}

}  // namespace

FileJob::FileJob(const RunPlan& run, const Input& input, std::unique_ptr<Sink> sink)
    : run_(run),
      input_(input),
      sink_(std::move(sink)),
      source_(open_source(input.path, run.chain.front().traits)),
      file_bytes_(std::visit([](const auto& source) { return source.bytes_to_load(); }, *source_)) {
  file_.format = run.outputs.format_of(input);
  file_.threads = run.threads_per_input;
  check_fits_machine(file_bytes_);
}

Job::Pieces FileJob::load(Allocator& memory) {
  if (source_) loaded_ = std::visit([&](auto& source) { return std::move(source).load(memory); }, *source_);
  source_.reset();
  loaded_.decoder =
      with_colors(std::move(loaded_.decoder), run_.options.colors, facts_of(file_.format).names_hdr);
  read_header();
  open_operands();
  const std::optional<TransformNote> transform = transform_behind(run_.chain, input_);
  if (transform) file_.annotations.transforms = {*transform};
  plan_whole();
  if (run_.resume != nullptr) digest_sources(transform);
  offer_encoding();
  if (const FormatFacts& format = facts_of(file_.format); run_.options.depth == 16 && !format.holds_16_bits) {
    warn(message("written with 8 bits, since {} holds no more; `format` png keeps 16", format.name));
  }
  const Pieces pieces = cut_into_pieces();
  check_fits_machine(file_bytes_ + pieces.bytes_each);
  if (file_bytes_ + pieces.bytes_each > run_.memory_bytes) {
    warn(message("needs {} MiB, more than `memory` allows, so it runs alone",
                 divide_up(file_bytes_ + pieces.bytes_each, kMiB)));
  }
  return pieces;
}

void FileJob::read_header() {
  Decoder& decoder = *loaded_.decoder;
  const Header& header = decoder.header();
  if (header.layout.is_image) prepare_image(decoder, run_.options);
  file_.orientation = run_.options.orient ? header.orientation : 1;
  file_.annotations = loaded_annotations(header, file_.orientation, run_.options);
  if (std::ranges::any_of(run_.chain, [](const Link& link) { return link.traits.needs_all_samples; }))
    forbidden_nodata_ = std::exchange(file_.annotations.nodata, std::nullopt);
  file_.color_tables = header.color_tables;
  embedded_ = Embedded(decoder, facts_of(file_.format), run_.options, notes_.warnings);
  const Link& first = run_.chain.front();
  const Shape& shape = header.layout.shape;
  if (is_picture(header.layout)) notes_.input_pixels = product(shape) / (shape.size() > 2 ? shape.back() : 1);
  if (header.layout.is_image || (is_picture(header.layout) && !first.traits.reads_any_array)) {
    const Size stored = pictures_of(header.layout).size();
    check_pixel_limit(stored, run_.options.max_pixels, "the image");
    const Size upright = turned(stored, file_.orientation);
    if (const auto least = first.step->draft_size(upright)) {
      decoder.reduce(turned(*least, file_.orientation));
      file_.full_size = upright;
    }
  }
  file_.decoded = header.layout;
  if (const auto rows = header.layout.is_image ? std::nullopt : first.step->rows_needed(header.layout)) {
    file_.decoded = with_rows(header.layout, *rows);
    file_.has_needed_rows_only = true;
    first_row_ = rows->first;
  }
}

void FileJob::open_operands() {
  for (const Link& link : run_.chain) {
    const auto& file = operands_.emplace_back(link.with ? link.with->open_for(input_) : nullptr);
    if (link.with && !link.with->file()) file->blame([&] { link.step->check_operand(file->layout()); });
    file_.operands.push_back(file ? std::optional(file->whole()) : std::nullopt);
  }
}

void FileJob::plan_whole() {
  if (can_keep_palette()) {
    const Header& header = loaded_.decoder->header();
    loaded_.decoder->read_indices();
    file_.decoded = with_index_channel(file_.decoded);
    file_.color_tables = nullptr;
    file_.annotations.palette = header.annotations.palette;
    file_.annotations.nodata = header.annotations.nodata;
  }
  whole_ = plan_file(file_, run_.chain, run_.options);
  if (whole_.check) level_check_.emplace(*whole_.check);
}

// Only a plan shows whether the steps do no more than move this picture's pixels.
bool FileJob::can_keep_palette() const {
  const std::shared_ptr<const Palette>& palette = loaded_.decoder->header().palette;
  if (!palette || run_.options.channels != Channels::keep || pictures_of(file_.decoded).channels < 3 ||
      !holds_palette(facts_of(file_.format), *palette))
    return false;
  FileFacts indexed = file_;
  indexed.decoded = with_index_channel(file_.decoded);
  indexed.color_tables = nullptr;
  indexed.annotations.palette = palette;
  try {
    const FileProgram trial = plan_file(indexed, run_.chain, run_.options);
    return trial.program.layout(trial.program.results().front()).type == ElementType::u8;
  } catch (const InputError&) {
    return false;
  }
}

void FileJob::digest_sources(const std::optional<TransformNote>& transform) {
  std::vector<Digest> files = {loaded_.digest()};
  for (std::size_t i = 0; i < operands_.size(); ++i) {
    const std::optional<OperandSource>& with = run_.chain[i].with;
    if (with && !with->file()) operands_[i]->blame([&] { files.push_back(operands_[i]->digest()); });
  }
  const Storage& storage = loaded_.decoder->header().storage;
  notes_.sources = {run_.resume->digest_of_sources(std::move(files), transform),
                    storage.is_lossless_webp || storage.is_compressed_tiff};
}

// The program's values, and beside them the codecs' own memory and what a preview is made from.
std::size_t FileJob::memory_for(const Program& program) const {
  const EncodeOptions encoding = embedded_.options();
  std::size_t bytes = program.footprint() + loaded_.decoder->scratch_bytes();
  for (std::size_t i = 0; i < program.results().size(); ++i) {
    const Layout result = program.layout(program.results()[i]);
    if (i < whole_.output_count) bytes += encoding_bytes(file_.format, result, encoding);
    if (run_.outputs.has_preview()) bytes += 3 * result.bytes();
  }
  return bytes;
}

void FileJob::offer_encoding() {
  const bool previews_outputs = run_.outputs.has_preview() && !whole_.record;
  if (previews_outputs) return;
  const EncodeOptions options = embedded_.options();
  Program& program = whole_.program;
  for (std::size_t i = 0; i < whole_.output_count; ++i)
    program.encode_on_device(i, encode_action(file_.format, program.layout(program.results()[i]), options));
}

bool FileJob::can_cut() const {
  return !file_.decoded.is_image && file_.format == Format::npy && !run_.outputs.has_preview() &&
         !whole_.record && std::ranges::count(whole_.cuts, Cut::never) == 0 &&
         !any_cut_operand([](const OperandFile& file) { return file.layout().is_image; });
}

bool FileJob::any_cut_operand(const std::function<bool(const OperandFile&)>& holds) const {
  for (std::size_t i = 0; i < operands_.size(); ++i) {
    if (whole_.cuts[i] == Cut::input_and_operand && holds(*operands_[i])) return true;
  }
  return false;
}

Job::Pieces FileJob::cut_into_pieces() {
  const std::int64_t rows = all_rows(file_.decoded).count;
  const std::size_t whole_bytes = memory_for(whole_.program);
  rows_per_piece_ = rows;
  // Small enough that every thread can have one, and that the pieces stay in the CPU's caches.
  constexpr std::uint64_t kUsualPieceBytes = 8 * kMiB;
  const std::uint64_t piece_bytes =
      loaded_.decoder->scans_whole_file() || any_cut_operand(&OperandFile::scans_whole_file)
          ? run_.memory_bytes / 4
          : std::min(kUsualPieceBytes, run_.memory_bytes / (std::uint64_t{2} * run_.threads));
  if (rows <= 1 || whole_bytes <= piece_bytes || !can_cut()) return {1, whole_bytes};
  rows_per_piece_ = std::max<std::int64_t>(
      static_cast<std::int64_t>(piece_bytes / divide_up<std::size_t>(whole_bytes, rows)), 1);
  piece_count_ = divide_up(rows, rows_per_piece_);
  return {piece_count_, memory_for(plan(0))};
}

void FileJob::check_fits_machine(std::size_t bytes) const {
  if (bytes > run_.machine_bytes) {
    fail(ErrorCode::too_large, "needs {} MiB of memory, and this process may use {}", bytes / kMiB,
         run_.machine_bytes / kMiB);
  }
}

RowRange FileJob::range_of(std::size_t piece) const {
  const std::int64_t first = static_cast<std::int64_t>(piece) * rows_per_piece_;
  return {first, std::min(rows_per_piece_, all_rows(file_.decoded).count - first)};
}

Program FileJob::plan(std::size_t piece) const {
  if (piece_count_ == 1) return whole_.program;
  FileFacts part = file_;
  part.threads = std::max(file_.threads / static_cast<int>(std::min<std::size_t>(piece_count_, INT_MAX)), 1);
  part.decoded = with_rows(part.decoded, range_of(piece));
  for (std::size_t i = 0; i < operands_.size(); ++i) {
    if (whole_.cuts[i] == Cut::input_and_operand) part.operands[i] = operands_[i]->rows(range_of(piece));
  }
  return plan_file(part, run_.chain, run_.options).program;
}

std::shared_ptr<const DecodeAction> FileJob::decode_action(std::size_t /*piece*/) const {
  return loaded_.decoder->decode_action();
}

void FileJob::decode(std::size_t piece, const Payload& destination) {
  loaded_.decoder->decode({first_row_ + range_of(piece).first, range_of(piece).count},
                          destination.data.data());
  if (forbidden_nodata_ && has_nodata(destination, *forbidden_nodata_)) {
    fail(ErrorCode::mismatch,
         "some of its pixels have no data ({}), and this operation needs them all; fill them first",
         *forbidden_nodata_);
  }
  if (level_check_ && !whole_.judged && !whole_.tally) level_check_->add(destination);
  if (++pieces_decoded_ < piece_count_) return;
  notes_.decoded.on_cpu = 1;
  close_decoder();
}

void FileJob::close_decoder() {
  for (const std::string& warning : loaded_.decoder->warnings()) warn(warning);
  loaded_ = {};
}

// The verdict comes with the last piece to be encoded, and so before the last one is written.
void FileJob::check_levels(const std::vector<Payload>& results) {
  if (whole_.judged) level_check_->add(results[*whole_.judged]);
  if (whole_.tally)
    level_check_->add(*results[*whole_.tally].data.as<math::RoundingStats>(), results.front().layout.bytes());
  const std::optional<std::string> wreck =
      ++pieces_checked_ == piece_count_ ? level_check_->verdict() : std::nullopt;
  if (!wreck) return;
  if (run_.options.depth || run_.options.array.type) return warn(*wreck);
  const std::string keep =
      file_.format == Format::npy ? message("`dtype` f32") : message("`format` tiff or npy");
  fail(ErrorCode::mismatch, "{}; keep them with {}, or allow the loss with `depth` 8 or `depth` 16", *wreck,
       keep);
}

void FileJob::encode(std::size_t piece, std::vector<Payload>& results) {
  if (pieces_decoded_ == 0) {
    notes_.decoded.on_gpu = 1;
    close_decoder();
  }
  if (level_check_) check_levels(results);
  const bool has_preview = run_.outputs.has_preview();
  Record record = whole_.record ? whole_.record(std::span(results).last(whole_.recorded_count)) : Record();
  if (whole_.record) std::tie(record_, failure_) = std::pair(std::move(record.json), record.failure);
  results.resize(failure_ ? 0 : whole_.output_count);
  const Payload preview =
      has_preview && !whole_.record ? run_.chain.back().step->preview(results) : record.preview;
  const Encoder encoder = facts_of(file_.format).encode;
  // Further pieces are parts of an array, which are written as they are.
  for (std::size_t i = 0; i < results.size() && piece == 0; ++i) {
    Payload& result = results[i];
    const EncodeOptions options = embedded_.options_for(result.layout, whole_.annotations[i]);
    notes_.dropped_profile = embedded_.has_dropped_profile();
    if (encoder == nullptr) continue;
    ++(result.encoded ? notes_.encoded.on_gpu : notes_.encoded.on_cpu);
    result = {result.layout, Buffer(encode_result(file_.format, result, options)), true};
  }
  if (has_preview)
    results.push_back({preview.layout, Buffer(facts_of(Format::png).encode(preview, {})), true});
}

Layout FileJob::whole_layout(std::size_t output, const Payload& piece) const {
  Layout layout = piece_count_ == 1 ? piece.layout : whole_.program.layout(whole_.program.results()[output]);
  // In a stack a gray picture gets its axis of channels, or the stack would read as one picture. So do the
  // transforms of one.
  const Yield yield = run_.chain.back().traits.yield;
  const bool is_of_picture = yield == Yield::pictures || (yield == Yield::floats && file_.decoded.is_image);
  if (run_.options.stack && is_of_picture && layout.shape.size() == 2) layout.shape.push_back(1);
  return layout;
}

std::optional<std::string> FileJob::transform_text(const Layout& whole) const {
  if (!whole_.transform || transform_file_written_by(run_.chain) == TransformFile::never) return std::nullopt;
  TransformNote note = *whole_.transform;
  // A stack has one more axis, and an inverse finds H and W by itself only in a batch of pictures.
  if (run_.options.stack && !note.axes.empty()) {
    note.has_default_axes = note.has_default_axes && whole.shape.size() == 3;
    for (int& axis : note.axes) ++axis;
  }
  return note.is_assumed() ? std::nullopt : std::optional(transform_json(note));
}

void FileJob::write(std::size_t piece, const std::vector<Payload>& results) {
  if (piece == 0) {
    Sink::Contents contents{{}, std::move(record_), failure_.has_value()};
    for (std::size_t i = 0; i < results.size(); ++i)
      contents.results.push_back(results[i].encoded ? std::nullopt
                                                    : std::optional(whole_layout(i, results[i])));
    if (!results.empty()) contents.transform = transform_text(whole_layout(0, results[0]));
    sink_->begin(std::move(contents));
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    const ByteView bytes = results[i].data.view();
    sink_->append(i, results[i].encoded ? bytes : bytes.first(results[i].layout.bytes()));
  }
}

void FileJob::commit() {
  sink_->commit(notes_.receipt);
  for (const std::string& warning : notes_.receipt.warnings) warn(warning);
  for (const auto& operand : operands_) {
    if (operand)
      std::ranges::for_each(operand->warnings(), [this](const std::string& warning) { warn(warning); });
  }
  if (failure_) throw InputError(*failure_);
}

void FileJob::warn(const std::string& warning) {
  const std::lock_guard lock(warnings_mutex_);
  if (std::ranges::count(notes_.warnings, warning) == 0) notes_.warnings.push_back(warning);
}

}  // namespace warpline

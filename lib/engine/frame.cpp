#include "engine/frame.h"

#include <algorithm>
#include <climits>

#include "codecs/color/color_decoder.h"
#include "core/error.h"
#include "ops/convert/nodata.h"

namespace warpline {

Frame::Frame(SampleState& sample, LevelChecks& checks, std::unique_ptr<Decoder> decoder, Request request,
             std::int64_t number)
    : sample_(sample),
      run_(sample.run),
      checks_(checks),
      decoder_(
          with_colors(std::move(decoder), run_.options.colors, facts_of(request.formats.front()).names_hdr)) {
  file_.formats = std::move(request.formats);
  file_.threads = request.threads;
  file_.arguments =
      run_.arguments_for ? std::vector{run_.arguments_for(sample.input, number)} : sample.arguments;
  read_header();
  if (request.may_keep_palette) keep_palette();
  whole_ = plan_file(file_, run_.chain);
  rows_per_piece_ = all_rows(file_.decoded).count;
  piece_bytes_ = memory_for(whole_.program);
  if (!request.has_siblings) cut_into_pieces();
}

void Frame::read_header() {
  const BatchOptions& options = run_.options;
  const Header& header = decoder_->header();
  if (header.layout.is_image) prepare_image(*decoder_, options);
  file_.orientation = options.orient ? header.orientation : 1;
  file_.annotations = loaded_annotations(header, file_.orientation, options);
  if (sample_.transform) file_.annotations.transforms = {*sample_.transform};
  if (std::ranges::any_of(run_.chain, [](const Link& link) { return link.traits.input.needs_all_samples; }))
    forbidden_nodata_ = std::exchange(file_.annotations.nodata, std::nullopt);
  file_.color_tables = header.color_tables;
  milliseconds_ = header.milliseconds;
  std::vector<std::string> warnings;
  for (const Format format : file_.formats)
    embedded_.emplace_back(*decoder_, facts_of(format), options, warnings);
  for (const std::string& warning : warnings) sample_.warn(warning);

  const Link& first = run_.chain.front();
  if (header.layout.is_image ||
      (is_picture(header.layout) && first.traits.input.kind == InputKind::picture)) {
    const Size stored = pictures_of(header.layout).size();
    check_pixel_limit(stored, options.max_pixels, "the image");
    const Size upright = turned(stored, file_.orientation);
    if (const auto least = first.step->draft_size(upright)) {
      decoder_->reduce(turned(*least, file_.orientation));
      file_.full_size = upright;
    }
    const StepInput given{.arguments = file_.arguments.empty() ? nullptr : file_.arguments.data()};
    if (const auto box = first.step->box_needed(upright, given);
        box && box->size != upright && decoder_->crop(stored_box(*box, stored, file_.orientation))) {
      file_.full_size = upright;
      file_.has_needed_part_only = true;
    }
  }
  file_.decoded = header.layout;
  file_.splits_batches = run_.outputs.splits_pages() && is_batch(header.layout) && is_picture(header.layout);
  if (const auto rows = header.layout.is_image ? std::nullopt : first.step->rows_needed(header.layout)) {
    file_.decoded = with_rows(header.layout, *rows);
    file_.has_needed_part_only = true;
    first_row_ = rows->first;
  }
}

// Only a plan shows whether the steps do no more than move this picture's pixels.
void Frame::keep_palette() {
  const Header& header = decoder_->header();
  if (!header.palette || run_.options.channels != Channels::keep || pictures_of(file_.decoded).channels < 3 ||
      !holds_palette(facts_of(file_.formats.front()), *header.palette))
    return;
  FileFacts indexed = file_;
  // The axis stays, so that steps which name axes find those of the expanded picture.
  indexed.decoded.shape.back() = 1;
  indexed.color_tables = nullptr;
  indexed.annotations.palette = header.palette;
  try {
    const FileProgram trial = plan_file(indexed, run_.chain);
    if (trial.program.layout(trial.program.results().front()).type != ElementType::u8) return;
  } catch (const InputError&) {
    return;
  }
  decoder_->read_indices();
  file_ = std::move(indexed);
  file_.annotations.nodata = header.annotations.nodata;
}

const Embedded& Frame::embedded_for(Format format) const {
  return embedded_[std::ranges::find(file_.formats, format) - file_.formats.begin()];
}

// The program's values, and beside them the codecs' own memory and what a preview is made from.
std::size_t Frame::memory_for(const Program& program) const {
  std::size_t bytes = program.footprint() + decoder_->scratch_bytes();
  for (const FileOutput& output : whole_.outputs) {
    bytes += encoding_bytes(output.format, program.layout(program.results()[output.result]),
                            embedded_for(output.format).options());
  }
  if (run_.chain.back().traits.has(OutputRole::preview)) {
    for (const Slot result : program.results()) bytes += 3 * program.layout(result).bytes();
  }
  return bytes;
}

void Frame::offer_encoding(const FileOutput& output) {
  if (run_.outputs.target() == Outputs::Target::memory && output.format == Format::npy) {
    // A host stage may read the same result.
    if (!whole_.observations.host_stage) whole_.program.leave_on_device(output.result, true);
    return;
  }
  EncodeOptions options = embedded_for(output.format).options();
  options.annotations = output.annotations;
  whole_.program.encode_on_device(output.result, encode_action(output.format, layout_of(output), options));
}

bool Frame::can_cut() const {
  const auto takes_pieces = [this](const FileOutput& output) {
    return output.format == Format::npy || is_batch(layout_of(output));
  };
  return run_.outputs.target() != Outputs::Target::memory && !file_.decoded.is_image &&
         !whole_.observations.host_stage && std::ranges::all_of(whole_.outputs, takes_pieces) &&
         std::ranges::count(whole_.cuts, Cut::never) == 0 &&
         !any_cut_operand([](const OperandFile& file) { return file.layout().is_image; });
}

bool Frame::any_cut_operand(const std::function<bool(const OperandFile&)>& holds) const {
  return std::ranges::any_of(sample_.operands, [&](const SampleState::OpenOperand& operand) {
    return whole_.cuts[operand.step] == Cut::input_and_operands && holds(*operand.file);
  });
}

void Frame::cut_into_pieces() {
  const std::int64_t rows = rows_per_piece_;
  // A piece is small enough that every thread can have one, and that it stays in the CPU's caches.
  constexpr std::uint64_t kUsualPieceBytes = 8 * kMiB;
  const std::uint64_t wanted_bytes =
      decoder_->scans_whole_file() || any_cut_operand(&OperandFile::scans_whole_file)
          ? run_.memory_bytes / 4
          : std::min(kUsualPieceBytes, run_.memory_bytes / (std::uint64_t{2} * run_.threads));
  if (rows <= 1 || piece_bytes_ <= wanted_bytes || !can_cut()) return;
  rows_per_piece_ = std::max<std::int64_t>(
      static_cast<std::int64_t>(wanted_bytes / divide_up<std::size_t>(piece_bytes_, rows)), 1);
  piece_count_ = divide_up(rows, rows_per_piece_);
  piece_bytes_ = memory_for(plan(0));
}

RowRange Frame::range_of(std::size_t piece) const {
  const std::int64_t first = static_cast<std::int64_t>(piece) * rows_per_piece_;
  return {first, std::min(rows_per_piece_, all_rows(file_.decoded).count - first)};
}

Program Frame::plan(std::size_t piece) const {
  if (piece_count_ == 1) return whole_.program;
  FileFacts part = file_;
  part.threads = std::max(file_.threads / static_cast<int>(std::min<std::size_t>(piece_count_, INT_MAX)), 1);
  part.decoded = with_rows(part.decoded, range_of(piece));
  for (const SampleState::OpenOperand& operand : sample_.operands) {
    if (whole_.cuts[operand.step] == Cut::input_and_operands)
      part.arguments[operand.step].operands.set(operand.file->name(), operand.file->rows(range_of(piece)));
  }
  return plan_file(part, run_.chain).program;
}

// The host must see the elements that it judges, and it alone takes some rows of an array.
bool Frame::may_skip_host() const {
  return !forbidden_nodata_ && first_row_ == 0 &&
         std::ranges::none_of(whole_.checks, &PlannedCheck::judges_input);
}

std::shared_ptr<const DecodeAction> Frame::decode_action() const {
  return may_skip_host() ? decoder_->decode_action() : nullptr;
}

void Frame::decode(std::size_t piece, const Payload& destination) {
  decoder_->decode({first_row_ + range_of(piece).first, range_of(piece).count}, destination.data.data());
  // A decoder may accept indices beyond the file's palette, which an output must not have.
  for (FileOutput& output : whole_.outputs) {
    if (auto& palette = output.annotations.palette)
      palette = Palette::covering(palette, destination.data.view());
  }
  if (forbidden_nodata_ && has_nodata(destination, *forbidden_nodata_)) {
    fail(ErrorCode::mismatch,
         "some of its pixels have no data ({}), and this operation needs them all; fill them first",
         *forbidden_nodata_);
  }
  for (const PlannedCheck& check : whole_.checks) {
    if (check.judges_input()) checks_.get(check).add(destination);
  }
  if (++pieces_decoded_ == piece_count_) close_decoder({.on_cpu = 1});
}

void Frame::computed(std::span<const Payload> results) {
  if (pieces_decoded_ == 0) close_decoder({.on_gpu = 1});
  for (const PlannedCheck& check : whole_.checks) check.add_results(checks_.get(check), results);
}

void Frame::close_decoder(CodecCounts counts) {
  sample_.warn_of(*decoder_);
  sample_.note([&](Ending& ending) { ending.decoded = counts; });
  decoder_.reset();
}

}  // namespace warpline

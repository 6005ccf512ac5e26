#include "engine/packer.h"

#include "core/byte_order.h"
#include "core/error.h"
#include "data/files/transform_file.h"
#include "engine/matrix_file.h"

namespace warpline {
namespace {

/// The element at `row` of a batch's first axis.
Payload row_of(const Payload& batch, std::int64_t row) {
  Layout layout = batch.layout;
  layout.shape.erase(layout.shape.begin());
  const std::size_t bytes = layout.bytes();
  return {std::move(layout), batch.data.part(row * bytes, bytes)};
}

/// In a stack a gray picture gets its axis of channels, or the stack would read as one picture. So do the
/// transforms of one.
Layout as_row(Layout layout, const Frame& frame, OutputRole role) {
  const bool is_of_picture =
      role == OutputRole::picture || (role == OutputRole::floats && frame.facts().decoded.is_image);
  if (is_of_picture && layout.shape.size() == 2) layout.shape.push_back(1);
  return layout;
}

/// The same for a page of a batch, in which the spectrum of a gray page has that axis too, before its pairs.
Layout as_page(Layout layout, const Frame& frame, const FileOutput& output, const StepTraits& step) {
  if (step.input.needs_all_samples && output.name == "pairs" && layout.shape.size() == 3) {
    layout.shape.insert(layout.shape.end() - 1, 1);
    return layout;
  }
  return as_row(std::move(layout), frame, step.role());
}

/// A stack has one more axis than its `row`, and an inverse finds H and W by itself only in a batch of
/// pictures.
void add_leading_axis(TransformNote& note, const Layout& row) {
  if (note.axes.empty()) return;
  note.has_default_axes = note.has_default_axes && row.shape.size() == 3;
  for (int& axis : note.axes) ++axis;
}

void drop_leading_axis(TransformNote& note) {
  if (std::ranges::count(note.axes, 0) > 0)
    fail(ErrorCode::mismatch,
         "the transform runs across the pictures of the batch, so they must stay one array; use `format` "
         "npy, and no {{n}} in `name`");
  for (int& axis : note.axes) --axis;
}

}  // namespace

Packer::Packer(SampleState& sample, Plan plan, const Frame& first)
    : sample_(sample),
      plan_(std::move(plan)),
      joins_frames_(plan_.sequence.count > 1 && !sample.run.outputs.splits_pages()) {
  const std::vector<FileOutput>& outputs = first.planned().outputs;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Packing packing = packing_of(first, outputs[i]);
    if (packing == Packing::whole) continue;
    const FormatFacts& format = facts_of(outputs[i].format);
    const Layout layout = first.layout_of(outputs[i]);
    // Only the names of the input's own pages were checked before the run.
    if (packing == Packing::split && !sample.input.is_member() && layout.shape[0] > sample.input.pages)
      fail(ErrorCode::mismatch, "its result is a batch of {}, and it has only {} for {{n}} in `name`",
           layout.shape[0], sample.input.pages);
    if (packing == Packing::split || format.encode == nullptr) continue;
    const Sequence sequence =
        packing == Packing::joined ? plan_.sequence : Sequence{.count = layout.shape[0]};
    encoders_.resize(outputs.size());
    encoders_[i] = (sequence.kind == Sequence::Kind::animation ? format.open_animation : format.open_pages)(
        sequence, plan_.pixel_bytes);
  }
}

Packer::Packing Packer::packing_of(const Frame& frame, const FileOutput& output) const {
  if (joins_frames_) return Packing::joined;
  const FileFacts& file = frame.facts();
  if (file.decoded.is_image) return Packing::whole;
  const Layout layout = frame.layout_of(output);
  const bool has_row_each = !layout.shape.empty() && all_rows(layout).count == all_rows(file.decoded).count;
  if (file.splits_batches && (is_batch(layout) || (output.format == Format::npy && has_row_each)))
    return Packing::split;
  return output.format != Format::npy && is_batch(layout) && layout.shape[0] > 1 ? Packing::pages
                                                                                 : Packing::whole;
}

void Packer::offer_encoding(Frame& frame) const {
  for (const FileOutput& output : frame.planned().outputs) {
    if (packing_of(frame, output) == Packing::whole) frame.offer_encoding(output);
  }
}

Parcel Packer::pack(Frame& frame, std::int64_t number, std::size_t piece, std::span<const Payload> results) {
  // The pieces of one frame are packed at once, and an Embedded is for one thread.
  std::vector<Embedded> own = frame.piece_count() > 1 ? frame.embedded() : std::vector<Embedded>();
  const Piece packed{frame, number, piece, own.empty() ? frame.embedded() : own};
  HostOutputs made = frame.planned().observations.host_outputs(results);
  if (made.failure) note_failure(number, *made.failure);
  if (made.audit && number == 0) note_audit(std::move(*made.audit));
  if (made.findings.has_value() && number == 0)
    sample_.note([&](Ending& ending) { ending.findings = made.findings; });
  if (piece == 0) note_placements(frame, number);
  if (number == 0 && sample_.run.outputs.target() == Outputs::Target::memory)
    sample_.note([&](Ending& ending) { ending.view = frame.planned().view; });

  Parcel parcel{.page = number};
  const std::vector<FileOutput>& outputs = frame.planned().outputs;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (made.failure) {
      parcel.omitted.push_back(key_of(frame, number, outputs[i]));
    } else {
      pack_output(packed, i, results[outputs[i].result], parcel);
    }
  }
  if (std::ranges::any_of(packed.embedded, &Embedded::has_dropped_profile))
    sample_.note([](Ending& ending) { ending.dropped_profile = true; });
  if (plan_.makes_host_outputs) pack_host_outputs(number, std::move(made), parcel);
  return parcel;
}

void Packer::note_placements(const Frame& frame, std::int64_t number) const {
  if (!sample_.run.options.describe_results || (joins_frames_ && number > 0)) return;
  sample_.note([&](Ending& ending) {
    for (const FileOutput& output : frame.planned().outputs) {
      if (!output.placement) continue;
      OutputKey key = key_of(frame, number, output);
      const std::int64_t files =
          packing_of(frame, output) == Packing::split ? frame.layout_of(output).shape[0] : 1;
      for (std::int64_t i = 0; i < files; ++i, ++key.page) ending.placements.value()[key] = *output.placement;
    }
  });
}

void Packer::note_audit(PictureAudit audit) const {
  audit.format = sample_.format;
  audit.frames *= plan_.sequence.count;
  sample_.note([&](Ending& ending) { ending.audit = std::move(audit); });
}

void Packer::note_failure(std::int64_t number, const InputError& failure) {
  const bool is_one_of_many = plan_.sequence.count > 1;
  const InputError named =
      is_one_of_many ? InputError(failure.code(), fmt::format("page {}: {}", number, failure.what()))
                     : failure;
  // The pictures of a file appear together or not at all, and some may have been written already.
  if (is_one_of_many && !sample_.run.chain.back().traits.arrays().empty()) throw InputError(named);
  const std::lock_guard lock(mutex_);
  if (!failure_ || number < failure_->first) failure_ = {number, named};
}

OutputKey Packer::key_of(const Frame& frame, std::int64_t number, const FileOutput& output) const {
  const std::vector<Format>& formats = frame.facts().formats;
  // A sample that has parts does not split its pages, so one of the two terms is 0.
  return {(joins_frames_ ? 0 : number) + static_cast<std::int64_t>(output.part), OutputKey::Role::result,
          plan_.format_places[std::ranges::find(formats, output.format) - formats.begin()], output.label,
          output.tag};
}

void Packer::pack_output(const Piece& piece, std::size_t index, const Payload& result, Parcel& parcel) {
  const Frame& frame = piece.frame;
  const FileOutput& output = frame.planned().outputs[index];
  const std::vector<Format>& formats = frame.facts().formats;
  Embedded& embedded = piece.embedded[std::ranges::find(formats, output.format) - formats.begin()];
  const Packing packing = packing_of(frame, output);
  OutputKey key = key_of(frame, piece.number, output);

  // `array` is the whole output, if that is an array.
  const auto add = [&](const Payload& part, Layout array, bool is_last) {
    describe_transform(piece, output, key, parcel);
    EncodeOptions options = embedded.options_for(part.layout, output.annotations);
    options.milliseconds = frame.milliseconds();
    if (part.on_device) return parcel.chunks.push_back({key, {}, is_last, std::move(array), nullptr, part});
    if (output.format == Format::npy)
      return parcel.chunks.push_back(
          {key, part.data.part(0, part.layout.bytes()), is_last, std::move(array)});
    SequenceEncoder* sequence = encoders_.empty() ? nullptr : encoders_[index].get();
    Bytes bytes =
        sequence != nullptr ? sequence->encode(part, options) : encode_result(output.format, part, options);
    parcel.chunks.push_back({key, Buffer(std::move(bytes)), is_last, std::nullopt, sequence});
    if (is_last)
      sample_.note([&](Ending& ending) { ++(part.encoded ? ending.encoded.on_gpu : ending.encoded.on_cpu); });
  };

  const OutputRole role = sample_.run.chain.back().traits.role();
  if (packing == Packing::whole) {
    Layout array = frame.piece_count() == 1 ? result.layout : frame.layout_of(output);
    if (sample_.run.options.stack) array = as_row(std::move(array), frame, role);
    add(result, std::move(array), piece.index + 1 == frame.piece_count());
  } else if (packing == Packing::joined) {
    Layout array = as_page(result.layout, frame, output, sample_.run.chain.back().traits);
    array.shape.insert(array.shape.begin(), plan_.sequence.count);
    add(result, std::move(array), piece.number + 1 == plan_.sequence.count);
  } else {
    const std::int64_t first = frame.range_of(piece.index).first;
    const std::int64_t total = frame.layout_of(output).shape[0];
    for (std::int64_t row = 0; row < result.layout.shape[0]; ++row) {
      if (packing == Packing::split) key.page = first + row;
      const Payload picture = row_of(result, row);
      add(picture, picture.layout, packing == Packing::split || first + row + 1 == total);
    }
  }
}

// The note speaks of the axes of the program's result, and the inverse will meet those of the file.
void Packer::describe_transform(const Piece& piece, const FileOutput& output, OutputKey key,
                                Parcel& parcel) const {
  const RunPlan& run = sample_.run;
  if (!run.outputs.may_write_transform() || key.label > 0 || key.tag > 0) return;
  key.role = OutputKey::Role::transform;
  std::optional<TransformNote> note = piece.frame.planned().transform;
  if (!note) {
    parcel.transforms.emplace_back(key, std::nullopt);
    return;
  }
  const Packing packing = packing_of(piece.frame, output);
  const Layout layout = piece.frame.layout_of(output);
  Layout row = as_row(layout, piece.frame, run.chain.back().traits.role());
  if (packing == Packing::split || (output.format != Format::npy && is_batch(layout)))
    drop_leading_axis(*note);
  if (packing == Packing::joined && output.format == Format::npy) {
    add_leading_axis(*note, row);
    row.shape.insert(row.shape.begin(), plan_.sequence.count);
  }
  if (run.options.stack) add_leading_axis(*note, row);
  parcel.transforms.emplace_back(key,
                                 note->is_assumed() ? std::nullopt : std::optional(transform_json(*note)));
}

// Where frames are joined, the first gives the preview, and the records make a JSON list.
void Packer::pack_host_outputs(std::int64_t number, HostOutputs made, Parcel& parcel) const {
  const std::int64_t page = joins_frames_ ? 0 : number;
  if (made.preview && page == number) {
    parcel.chunks.push_back(
        {{page, OutputKey::Role::preview}, Buffer(facts_of(Format::png).encode(*made.preview, {}))});
  }
  if (sample_.run.options.describe_results) {
    sample_.note([&](Ending& ending) {
      Placements& placements = ending.placements.value();
      if (made.preview && page == number)
        placements[{page, OutputKey::Role::preview}] = {pictures_of(made.preview->layout).size()};
      if (made.record && !joins_frames_) follow_record(placements, page, *made.record);
    });
  }
  if (!made.record) return;
  std::string& text = *made.record;
  const bool is_last = !joins_frames_ || number + 1 == plan_.sequence.count;
  if (joins_frames_) {
    text.erase(text.find_last_not_of('\n') + 1);
    text = (number == 0 ? "[" : ", ") + text + (is_last ? "]\n" : "");
  }
  parcel.chunks.push_back({{page, OutputKey::Role::record}, Buffer(copy_of(as_bytes(text))), is_last});
}

}  // namespace warpline

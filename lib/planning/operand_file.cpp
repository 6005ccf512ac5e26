#include "planning/operand_file.h"

#include "codecs/color/color_decoder.h"
#include "core/error.h"
#include "core/paths.h"
#include "ops/convert/nodata.h"
#include "planning/loading.h"

namespace warpline {

OperandFile::OperandFile(const OperandPort& port, std::string path, const BatchOptions& options,
                         bool is_for_all_inputs, std::optional<Source> source)
    : name_(port.name), path_(std::move(path)), is_for_all_inputs_(is_for_all_inputs) {
  blame([&] {
    loaded_ = (source ? std::move(*source) : Source(InputFile(path_))).load(heap());
    // One page would silently stand in for all of them. A reference is one picture by its nature.
    if (port.kind != InputKind::picture && options.frames != Frames::first) {
      const Sequence pages = loaded_.decoder->sequence();
      pages.require_all_frames();
      if (pages.count > 1)
        fail(ErrorCode::mismatch,
             "it has {} pages or frames, and must be one array; convert it and the inputs to .npy batches, "
             "or add `frames` first",
             pages.count);
    }
    loaded_.decoder = with_colors(std::move(loaded_.decoder), options.colors, false);
    const Header& header = loaded_.decoder->header();
    if (header.layout.is_image) prepare_image(*loaded_.decoder, options);
    loading_ = Program(header.layout);
    Slot slot = Program::kInput;
    if (header.layout.is_image) {
      const int orientation = options.orient ? header.orientation : 1;
      const std::optional<double> nodata = header.annotations.nodata;
      slot = Loading(options).plan(loading_, header.color_tables, orientation, header.annotations);
      // NaN marks missing numbers. In a picture that only lends its features it would do more harm.
      if (nodata && port.kind != InputKind::picture) slot = plan_hide_nodata(loading_, slot, *nodata);
      resolution_ = loaded_annotations(header, orientation, options).resolution;
    }
    loading_.keep(slot);
    layout_ = loading_.layout(slot);
  });
}

void OperandFile::blame(const std::function<void()>& work) const {
  try {
    work();
  } catch (const std::exception&) {
    const InputError error = current_input_error();
    fail(error.code(), "{} {}: {}", spell_option(name_), path_, error.what());
  }
}

std::shared_ptr<const Buffer> OperandFile::read_whole() {
  const std::lock_guard lock(mutex_);
  if (error_) throw InputError(*error_);
  if (whole_) return whole_;
  try {
    blame([&] {
      const Layout& stored = loaded_.decoder->header().layout;
      const Payload decoded{stored, heap().allocate(stored.bytes())};
      loaded_.decoder->decode(all_rows(stored), decoded.data.data());
      whole_ = std::make_shared<Buffer>(loading_.run(decoded, heap()).front().data);
    });
  } catch (const InputError& error) {
    error_ = error;
    throw;
  }
  return whole_;
}

std::vector<std::string> OperandFile::warnings() {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> named;
  for (const std::string& warning : loaded_.decoder->warnings())
    named.push_back(fmt::format("{} {}: {}", spell_option(name_), path_, warning));
  return named;
}

Operand OperandFile::whole() {
  return {layout_,
          [self = shared_from_this()](Allocator& /*memory*/) {
            const auto data = self->read_whole();
            return Operand::Value{*data, self->is_for_all_inputs_ ? data : nullptr};
          },
          nullptr, resolution_};
}

Operand OperandFile::rows(RowRange range) {
  const Layout part = with_rows(layout_, range);
  return {part, [self = shared_from_this(), range, bytes = part.bytes()](Allocator& memory) {
            const Buffer data = memory.allocate(bytes);
            self->blame([&] { self->loaded_.decoder->decode(range, data.data()); });
            return Operand::Value{data, nullptr};
          }};
}

OperandSource::OperandSource(const OperandPort& port, const std::string& path, const BatchOptions& options)
    : port_(port), path_(path), options_(options) {
  const auto status = status_of(path);
  if (!status)
    fail(ErrorCode::unreadable, "{} {}: {}; it takes a .npy file, an image or a folder",
         spell_option(port.name), path, errno_text());
  if (!status->is_folder) file_ = std::make_shared<OperandFile>(port, path, options, true);
}

std::vector<std::string> OperandSource::paths_for(std::string_view relative) const {
  if (file_) return {path_};
  const std::string same = as_folder(path_).append(relative);
  if (is_taken(same)) return {same};
  return {same, fmt::format("{}{}.npy", folder_of(same), stem_of(same))};
}

std::string OperandSource::path_for(std::string_view relative) const {
  const std::vector<std::string> paths = paths_for(relative);
  return is_taken(paths.back()) ? paths.back() : paths.front();
}

std::shared_ptr<OperandFile> OperandSource::open_for(std::string_view relative) const {
  return file_ ? file_ : std::make_shared<OperandFile>(port_, path_for(relative), options_, false);
}

}  // namespace warpline

#include "engine/operand_file.h"

#include <algorithm>

#include "core/error.h"
#include "core/paths.h"
#include "ops/gather/gather.h"

namespace warpline {

OperandFile::OperandFile(std::string path, const BatchOptions& options, bool is_for_all_inputs)
    : path_(std::move(path)), is_for_all_inputs_(is_for_all_inputs) {
  blame([&] {
    loaded_ = Source(path_).load(heap());
    const Header& header = loaded_.decoder->header();
    layout_ = header.layout;
    if (!layout_.is_image) return;
    const Size size = pictures_of(layout_).size();
    check_pixel_limit(size, options.max_pixels, "the image");
    if (options.orient) orientation_ = header.orientation;
    layout_ = with_size(layout_, turned(size, orientation_));
  });
}

void OperandFile::blame(const std::function<void()>& work) const {
  try {
    work();
  } catch (const std::exception&) {
    const InputError error = current_input_error();
    fail(error.code(), "--with {}: {}", path_, error.what());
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
      Program upright(stored);
      upright.keep(plan_orient(upright, Program::kInput, orientation_));
      whole_ = std::make_shared<Buffer>(upright.run(decoded, heap()).front().data);
    });
  } catch (const InputError& error) {
    error_ = error;
    throw;
  }
  return whole_;
}

Operand OperandFile::whole() {
  return {layout_, [self = shared_from_this()](Allocator& /*memory*/) {
            const auto data = self->read_whole();
            return Operand::Value{*data, self->is_for_all_inputs_ ? data : nullptr};
          }};
}

Operand OperandFile::rows(RowRange range) {
  const Layout part = with_rows(layout_, range);
  return {part, [self = shared_from_this(), range, bytes = part.bytes()](Allocator& memory) {
            const Buffer data = memory.allocate(bytes);
            Decoder& decoder = *self->loaded_.decoder;
            if (self->layout_.is_image || decoder.scans_whole_file()) {
              std::copy_n(self->read_whole()->data() + bytes / range.count * range.first, bytes, data.data());
            } else {
              self->blame([&] { decoder.decode(range, data.data()); });
            }
            return Operand::Value{data, nullptr};
          }};
}

OperandSource::OperandSource(const std::string& path, const BatchOptions& options)
    : path_(path), options_(options) {
  const auto status = status_of(path);
  if (!status || !status->is_folder) file_ = std::make_shared<OperandFile>(path, options, true);
}

std::string OperandSource::path_for(const Input& input) const {
  if (file_) return path_;
  std::string same = as_folder(path_).append(input.relative());
  if (is_taken(same)) return same;
  std::string array = fmt::format("{}{}.npy", folder_of(same), stem_of(same));
  return is_taken(array) ? array : same;
}

std::shared_ptr<OperandFile> OperandSource::open_for(const Input& input) const {
  return file_ ? file_ : std::make_shared<OperandFile>(path_for(input), options_, false);
}

}  // namespace warpline

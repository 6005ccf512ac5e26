#include "codecs/source.h"

#include <array>

#include "codecs/bmp/bmp.h"
#include "codecs/gif/gif.h"
#include "codecs/heif/heif.h"
#include "codecs/jpeg/jpeg.h"
#include "codecs/npy/npy.h"
#include "codecs/png/png.h"
#include "codecs/pnm/pnm.h"
#include "codecs/psd/psd.h"
#include "codecs/stb/stb.h"
#include "codecs/tiff/tiff.h"
#include "codecs/webp/webp.h"
#include "core/byte_order.h"
#include "core/error.h"

namespace warpline {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view magic;
  std::string_view format;
  /// Null for a format that is not read, and is known only so that the error can name it.
  std::unique_ptr<Decoder> (*open)(Buffer);
  std::size_t offset = 0;
};

constexpr auto kSignatures = std::to_array<Signature>({
    {"\xFF\xD8\xFF", "jpg", open_jpeg},
    {"\x89PNG", "png", open_png},
    {"II*\0"sv, "tiff", open_tiff},
    {"MM\0*"sv, "tiff", open_tiff},
    {"II+\0"sv, "tiff", open_tiff},
    {"MM\0+"sv, "tiff", open_tiff},
    {"WEBP", "webp", open_webp, 8},
    {"ftypavi", "avif", open_heif, 4},
    {"ftyphe", "heic", open_heif, 4},
    {"ftypmif", "heic", open_heif, 4},
    {"ftypmsf", "heic", open_heif, 4},
    {"BM", "bmp", open_bmp},
    {"GIF8", "gif", open_gif},
    {"8BPS", "psd", open_psd},
    {"#?RADIANCE", "hdr", open_hdr},
    {"#?RGBE", "hdr", open_hdr},
    {"P1", "pnm", open_pnm},
    {"P2", "pnm", open_pnm},
    {"P3", "pnm", open_pnm},
    {"P4", "pnm", open_pnm},
    {"P5", "pnm", open_pnm},
    {"P6", "pnm", open_pnm},
    {"Pf", "pfm", open_pnm},
    {"PF", "pfm", open_pnm},
    {"\xFF\x0A", "JPEG XL", nullptr},
    {"JXL ", "JPEG XL", nullptr, 4},
    {"ftyp", "a video or a camera's raw file", nullptr, 4},
    {"P7", "PAM", nullptr},
    {"jP  ", "JPEG 2000", nullptr, 4},
    {"\xFF\x4F\xFF\x51", "JPEG 2000", nullptr},
    {"v/1\1", "OpenEXR", nullptr},
    {"\x1F\x8B", "compressed with gzip", nullptr},
    {"%PDF", "a PDF document", nullptr},
    {"PK\3\4", "a zip or .npz archive", nullptr},
});

class MemoryDecoder final : public Decoder {
 public:
  explicit MemoryDecoder(Payload array) : array_(std::move(array)) { header_.layout = array_.layout; }

  void decode(RowRange range, std::uint8_t* destination) override {
    if (array_.on_device) {
      array_.data = heap().allocate(array_.layout.bytes());
      std::exchange(array_.on_device, nullptr)->copy_to_host(array_.data.data());
    }
    const std::size_t row_bytes = with_rows(array_.layout, {0, 1}).bytes();
    std::copy_n(array_.data.data() + range.first * row_bytes, range.count * row_bytes, destination);
  }

 private:
  Payload array_;
};

}  // namespace

std::vector<std::string> readable_format_names() {
  std::vector<std::string> names;
  for (const Signature& signature : kSignatures) {
    if (signature.open != nullptr && (names.empty() || names.back() != signature.format))
      names.emplace_back(signature.format);
  }
  // These two are told without that table.
  names.insert(names.end(), {"tga", "npy"});
  return names;
}

Source::Source(Payload array)
    : Source(DecoderOpener([array = std::move(array)] { return std::make_unique<MemoryDecoder>(array); })) {}

Source::Source(InputFile file) : file_(std::move(file)) {
  if (file_.size() == 0) fail(ErrorCode::damaged, "the file is empty");
  std::array<std::uint8_t, 18> first_bytes{};
  const auto head = std::span(first_bytes).first(std::min<std::size_t>(first_bytes.size(), file_.size()));
  file_.read(0, head);
  const std::string_view text = as_text(head);
  if (text.starts_with(kNpyMagic)) {
    format_ = "npy";
    open_streamed_ = open_npy;
    return;
  }
  for (const Signature& signature : kSignatures) {
    if (!text.substr(std::min(signature.offset, text.size())).starts_with(signature.magic)) continue;
    if (signature.open == nullptr)
      fail(ErrorCode::unsupported, "the file is {}, which warpline does not read", signature.format);
    format_ = signature.format;
    open_image_ = signature.open;
    if (open_image_ == open_tiff && is_large_tiff_stack(file_)) open_streamed_ = stream_tiff;
    return;
  }
  if (!looks_like_tga(head)) fail(ErrorCode::unsupported, "not an image or array of a known format");
  format_ = "tga";
  open_image_ = open_tga;
}

Source::Loaded Source::load(Allocator& memory) && {
  Loaded loaded;
  if (open_) {
    loaded.reopen = open_;
  } else if (open_streamed_ != nullptr) {
    loaded.file = file_;
    loaded.reopen = [open = open_streamed_, file = file_] { return open(file); };
  } else {
    loaded.bytes = file_.read_all(memory);
    loaded.reopen = [open = open_image_, bytes = loaded.bytes] { return open(bytes); };
  }
  loaded.decoder = loaded.reopen();
  return loaded;
}

}  // namespace warpline

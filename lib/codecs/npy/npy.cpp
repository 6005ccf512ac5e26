#include "codecs/npy/npy.h"

#include <array>
#include <cstring>

#include "codecs/npy/npy_header.h"
#include "codecs/numbers.h"
#include "core/byte_order.h"
#include "core/error.h"

namespace warpline {
namespace {

class NpyDecoder final : public Decoder {
 public:
  explicit NpyDecoder(InputFile file) : file_(std::move(file)) {
    std::array<std::uint8_t, 12> start{};
    file_.read(0, start);
    const int version = start[kNpyMagic.size()];
    if (version < 1 || version > 3) fail(ErrorCode::unsupported, "npy: version {} is not read", version);
    const std::size_t length_bytes = version == 1 ? 2 : 4;
    const std::size_t length = little_endian_at(start, 8, length_bytes);
    if (length > kMiB) fail(ErrorCode::damaged, "npy: the header claims a length of {} bytes", length);
    Bytes text(length);
    file_.read(8 + length_bytes, text);
    npy_ = parse_npy_header(as_text(text));
    header_.layout = npy_.layout;
    data_offset_ = 8 + length_bytes + length;
    if (npy_.layout.bytes() > file_.size() - data_offset_) {
      fail(ErrorCode::damaged, "npy: the file ends early: the shape {} needs {} bytes, and there are {}",
           to_string(npy_.layout.shape), npy_.layout.bytes(), file_.size() - data_offset_);
    }
  }

  bool scans_whole_file() const override { return npy_.fortran_order && npy_.layout.shape.size() > 1; }

  void decode(RowRange range, std::uint8_t* destination) override {
    const Layout part = with_rows(npy_.layout, range);
    const std::span<std::uint8_t> bytes(destination, part.bytes());
    if (bytes.empty()) return;
    if (scans_whole_file()) {
      read_transposed(range, destination);
    } else {
      file_.read(data_offset_ + bytes.size() / range.count * range.first, bytes);
    }
    if (npy_.big_endian) swap_bytes(bytes, size_of(real_type_of(part.type)));
  }

 private:
  /// In Fortran order the first axis runs fastest: the file is a series of columns along it.
  void read_transposed(RowRange range, std::uint8_t* destination) const {
    const std::int64_t most_rows = kMiB / size_of(npy_.layout.type);
    const std::size_t row_bytes = with_rows(npy_.layout, {}).bytes();
    for (std::int64_t done = 0; done < range.count; done += most_rows)
      read_columns({range.first + done, std::min(most_rows, range.count - done)},
                   destination + done * row_bytes);
  }

  void read_columns(RowRange range, std::uint8_t* destination) const {
    const Shape& shape = npy_.layout.shape;
    const std::size_t element = size_of(npy_.layout.type);
    std::vector<std::size_t> strides(shape.size(), element);
    for (std::size_t axis = shape.size() - 1; axis > 0; --axis)
      strides[axis - 1] = strides[axis] * shape[axis];
    const std::size_t column_bytes = shape[0] * element;
    const std::size_t columns = strides[0] / element;
    const std::size_t columns_at_once = std::max<std::size_t>(1, kMiB / column_bytes);

    Bytes block;
    Shape index(shape.size(), 0);
    std::size_t offset = 0;
    for (std::size_t column = 0; column < columns; ++column) {
      if (column % columns_at_once == 0) {
        // From the range in the first of these columns to the range in the last.
        block.resize((std::min(columns_at_once, columns - column) - 1) * column_bytes +
                     range.count * element);
        file_.read(data_offset_ + column * column_bytes + range.first * element, block);
      }
      const std::uint8_t* source = &block[column % columns_at_once * column_bytes];
      for (std::int64_t n = 0; n < range.count; ++n)
        std::memcpy(destination + offset + n * strides[0], source + n * element, element);
      for (std::size_t axis = 1; axis < shape.size(); ++axis) {
        offset += strides[axis];
        if (++index[axis] < shape[axis]) break;
        offset -= strides[axis - 1];
        index[axis] = 0;
      }
    }
  }

  InputFile file_;
  NpyHeader npy_;
  std::uint64_t data_offset_ = 0;
};

}  // namespace

std::unique_ptr<Decoder> open_npy(InputFile file) {
  return std::make_unique<NpyDecoder>(std::move(file));
}

std::string npy_preamble(const Layout& layout, std::size_t least_bytes) {
  constexpr std::size_t kFixedBytes = 10;
  constexpr std::size_t kDataAlignment = 64;
  std::string header = format_npy_header(layout);
  header.resize(
      round_up(std::max(kFixedBytes + header.size() + 1, least_bytes), kDataAlignment) - kFixedBytes, ' ');
  header.back() = '\n';
  const std::string version_and_length = {1, 0, static_cast<char>(header.size() % 256),
                                          static_cast<char>(header.size() / 256)};
  return std::string(kNpyMagic) + version_and_length + header;
}

}  // namespace warpline

#include "codecs/table/matches.h"

#include <algorithm>
#include <cmath>

#include "codecs/npy/npy.h"
#include "codecs/table/match_table.h"
#include "codecs/table/table_columns.h"
#include "core/byte_order.h"
#include "core/error.h"
#include "io/text_file.h"
#include "kernels/common/sample.h"

namespace warpline {
namespace {

class TableDecoder final : public Decoder {
 public:
  explicit TableDecoder(std::vector<double> values) : values_(std::move(values)) {
    header_.layout = {ElementType::f64, {std::ssize(values_) / 4, 4}};
  }

  void decode(RowRange range, std::uint8_t* destination) override {
    std::copy_n(values_.data() + 4 * range.first, 4 * range.count, reinterpret_cast<double*>(destination));
  }

 private:
  std::vector<double> values_;
};

class ArrayDecoder final : public Decoder {
 public:
  ArrayDecoder(std::unique_ptr<Decoder> array, const std::vector<std::string>& asked)
      : array_(std::move(array)) {
    const Layout& stored = array_->header().layout;
    if ((stored.shape.size() != 2 && stored.shape.size() != 3) || stored.shape.back() < 4 ||
        is_complex(stored.type)) {
      fail(ErrorCode::mismatch,
           "matches must be real and (N, 4) or (B, N, 4), and these are {} {}; to warp a picture, add "
           "`reference`, `matrix` or `corners`",
           name_of(stored.type), to_string(stored.shape));
    }
    if (!asked.empty()) {
      columns_ = asked_columns(asked, {}, stored.shape.back());
    } else if (stored.shape.back() > 4) {
      fail(ErrorCode::mismatch,
           "the shape {} has more than four columns; name those of x1, y1, x2 and y2, as in "
           "`columns` 0,1,3,4",
           to_string(stored.shape));
    }
    header_.layout = {ElementType::f64, stored.shape};
    header_.layout.shape.back() = 4;
  }

  void decode(RowRange range, std::uint8_t* destination) override {
    const Layout part = with_rows(array_->header().layout, range);
    const Buffer stored = heap().allocate(part.bytes());
    array_->decode(range, stored.data());
    const std::int64_t width = part.shape.back();
    auto* values = reinterpret_cast<double*>(destination);
    math::visit_real_type(part.type, [&](auto type) {
      for (std::int64_t row = 0, rows = product(part.shape) / width; row < rows; ++row) {
        for (const std::size_t column : columns_) {
          *values =
              static_cast<double>(stored.as<const typename decltype(type)::Type>()[row * width + column]);
          if (!std::isfinite(*values++))
            fail(ErrorCode::damaged, "{}: column {} is not finite", place_of(part, range.first, row), column);
        }
      }
    });
  }

 private:
  static std::string place_of(const Layout& part, std::int64_t first, std::int64_t row) {
    if (part.shape.size() == 2) return fmt::format("row {}", first + row);
    return fmt::format("table {}, row {}", first + row / part.shape[1], row % part.shape[1]);
  }

  std::unique_ptr<Decoder> array_;
  Columns columns_ = {0, 1, 2, 3};
};

}  // namespace

MatchSource::MatchSource(InputFile file, std::vector<std::string> columns)
    : file_(std::move(file)), columns_(std::move(columns)) {
  Bytes head(std::min<std::size_t>(kNpyMagic.size(), file_.size()));
  file_.read(0, head);
  is_array_ = as_text(head) == kNpyMagic;
}

std::size_t MatchSource::bytes_to_load() const {
  // Text is held as bytes and as characters, and one digit can become eight bytes.
  return (is_array_ ? 1 : 6) * file_.size();
}

Source::Loaded MatchSource::load(Allocator& memory) && {
  if (is_array_) return {{}, std::make_unique<ArrayDecoder>(open_npy(file_), columns_), file_};
  const Buffer bytes = file_.read_all(memory);
  return {{}, std::make_unique<TableDecoder>(read_match_table(text_of(bytes.view()), columns_)), file_};
}

}  // namespace warpline

#include "app/matrix_value.h"

#include <algorithm>

#include "app/json.h"
#include "codecs/npy/npy.h"
#include "core/byte_order.h"
#include "core/error.h"
#include "core/paths.h"
#include "core/text.h"
#include "io/text_file.h"
#include "warpline/tensor.h"

namespace warpline::app {
namespace {

/// The nine numbers between any blanks, commas, semicolons and brackets. A # comments out the rest of a line.
std::optional<Homography> numbers_of(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return std::string_view("\t\r,;[]()").find(c) != std::string_view::npos; }, ' ');
  std::vector<double> numbers;
  for (const std::string_view line : split(text, '\n')) {
    for (const std::string_view word : split(line.substr(0, line.find('#')), ' ')) {
      if (word.empty()) continue;
      const auto number = parse_number<double>(word.substr(word.starts_with('+') ? 1 : 0));
      if (!number) return std::nullopt;
      numbers.push_back(*number);
    }
  }
  Homography matrix{};
  if (numbers.size() != matrix.size()) return std::nullopt;
  std::ranges::copy(numbers, matrix.begin());
  return matrix;
}

Homography matrix_in_array(InputFile file) {
  const std::unique_ptr<Decoder> decoder = open_npy(std::move(file));
  const Layout& layout = decoder->header().layout;
  if (product(layout.shape) != 9 || is_complex(layout.type))
    fail(ErrorCode::mismatch, "expected a real (3, 3), and found {} {}", name_of(layout.type),
         to_string(layout.shape));
  const Buffer stored = heap().allocate(layout.bytes());
  decoder->decode(all_rows(layout), stored.data());
  // A product with 1 in f64 converts from any type.
  const double one = 1;
  const Array converted = multiply({layout, stored.data()}, {{ElementType::f64, {}}, &one});
  Homography matrix{};
  std::ranges::copy(converted.data, reinterpret_cast<std::uint8_t*>(matrix.data()));
  return matrix;
}

Homography matrix_in_file(const std::string& path) {
  InputFile file(path);
  if (file.size() > 64 * kMiB) fail(ErrorCode::too_large, "the file is too large to be a matrix");
  const Buffer bytes = file.read_all(heap());
  if (as_text(bytes.view()).starts_with(kNpyMagic)) return matrix_in_array(std::move(file));
  std::string text = text_of(bytes.view());
  if (const Json record = Json::parse(text, nullptr, false); record.is_object()) {
    if (record.contains("reliable") && record["reliable"] == false)
      fail(ErrorCode::unreliable, "that fit is not reliable, so it has no matrix");
    text = record.contains("matrix") ? record["matrix"].dump() : "";
  }
  if (const auto matrix = numbers_of(text)) return *matrix;
  fail(ErrorCode::mismatch, "expected nine numbers, or a record with one \"matrix\"");
}

}  // namespace

void parse_matrix(const std::string& text, PerspectiveOptions& options) {
  options.matrix = numbers_of(text);
  if (options.matrix) return;
  if (!is_taken(text))
    refuse("--matrix {}: expected a file, or nine numbers by rows, as in 1,0,20,0,1,10,0,0,1", text);
  try {
    options.matrix = matrix_in_file(text);
    options.matrix_file = text;
  } catch (const InputError& error) {
    refuse("--matrix {}: {}", text, error.what());
  }
}

}  // namespace warpline::app

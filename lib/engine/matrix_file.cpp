#include "engine/matrix_file.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "codecs/npy/npy.h"
#include "core/byte_order.h"
#include "core/error.h"
#include "core/pixel_map.h"
#include "io/text_file.h"
#include "ops/homography/matrix_text.h"
#include "warpline/tensor.h"

namespace warpline {
namespace {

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

}  // namespace

Homography read_matrix_file(const std::string& path) {
  InputFile file(path);
  if (file.size() > 64 * kMiB) fail(ErrorCode::too_large, "the file is too large to be a matrix");
  const Buffer bytes = file.read_all(heap());
  if (as_text(bytes.view()).starts_with(kNpyMagic)) return matrix_in_array(std::move(file));
  std::string text = text_of(bytes.view());
  if (const auto record = nlohmann::json::parse(text, nullptr, false); record.is_object()) {
    if (record.contains("reliable") && record["reliable"] == false)
      fail(ErrorCode::unreliable, "that fit is not reliable, so it has no matrix");
    text = record.contains("matrix") ? record["matrix"].dump() : "";
  }
  if (const auto matrix = parse_matrix(text)) return *matrix;
  fail(ErrorCode::mismatch, "expected nine numbers, or a record with one \"matrix\"");
}

void follow_record(Placements& placements, std::int64_t page, std::string_view record) {
  for (auto& [key, placement] : placements) {
    if (key.page != page || !placement.awaits_record || !placement.matrix) continue;
    const auto fit = nlohmann::json::parse(record, nullptr, false);
    const std::optional<Homography> found =
        fit.contains("matrix") ? parse_matrix(fit["matrix"].dump()) : std::nullopt;
    if (found) placement = {placement.size, followed_by(*placement.matrix, *found)};
  }
}

}  // namespace warpline

#include "codecs/tiff/imagej.h"

#include <array>

#include "core/text.h"

namespace warpline {

ImagejDescription::ImagejDescription(std::string_view text) {
  if (!text.starts_with("ImageJ=")) return;
  text_ = text;
  if (!text_.ends_with('\n')) text_ += '\n';
}

std::optional<std::string_view> ImagejDescription::find(std::string_view key) const {
  const std::size_t line = text_.find("\n" + std::string(key) + "=");
  if (line == std::string::npos) return std::nullopt;
  const std::string_view rest = std::string_view(text_).substr(line + key.size() + 2);
  return rest.substr(0, rest.find('\n'));
}

void ImagejDescription::erase(std::string_view key) {
  if (const auto value = find(key))
    text_.erase(value->data() - text_.data() - key.size() - 1, key.size() + value->size() + 2);
}

std::int64_t ImagejDescription::count_of(std::string_view key) const {
  return std::max<std::int64_t>(parse_number<std::int64_t>(find(key).value_or("1")).value_or(1), 1);
}

double ImagejDescription::units_per_inch() const {
  constexpr std::array<std::pair<std::string_view, double>, 9> kUnits = {{{"nm", 25.4e6},
                                                                          {"um", 25.4e3},
                                                                          {"micron", 25.4e3},
                                                                          {"microns", 25.4e3},
                                                                          {R"(\u00B5m)", 25.4e3},
                                                                          {"µm", 25.4e3},
                                                                          {"mm", 25.4},
                                                                          {"cm", 2.54},
                                                                          {"inch", 1}}};
  for (const auto& [name, count] : kUnits) {
    if (find("unit") == name) return count;
  }
  return 0;
}

}  // namespace warpline

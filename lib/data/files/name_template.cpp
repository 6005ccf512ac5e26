#include "data/files/name_template.h"

#include "core/error.h"
#include "core/paths.h"

namespace warpline {

NameTemplate::NameTemplate(std::string text) : text_(std::move(text)) {
  expand("a.b", "1x1", 0);
}

std::string NameTemplate::expand(std::string_view file_name, std::string_view size_label,
                                 std::int64_t page) const {
  std::string name;
  for (std::string_view rest = text_; !rest.empty();) {
    const std::size_t close = rest.find('}');
    const std::string_view token = rest.front() != '{'
                                       ? rest.substr(0, 1)
                                       : rest.substr(0, close == std::string_view::npos ? close : close + 1);
    if (token == "{stem}") {
      name += stem_of(file_name);
    } else if (token == "{name}") {
      name += file_name;
    } else if (token == "{size}") {
      name += size_label;
    } else if (token == "{n}") {
      name += std::to_string(page);
    } else if (token.front() == '{' || token.front() == '}') {
      refuse("`name` {}: '{}' is not a field; the fields are {{stem}}, {{name}}, {{size}} and {{n}}", text_,
             token);
    } else {
      name += token;
    }
    rest.remove_prefix(token.size());
  }
  // Checked on every expansion, since a file named "...png" has the stem "..".
  if (name.empty() || name.starts_with('/') || name.ends_with('/') ||
      ("/" + name).find("/../") != std::string::npos) {
    refuse("`name` '{}' must give a file name inside the output folder, such as '{{stem}}-small'", text_);
  }
  return name;
}

std::string NameTemplate::with_whole_name() const {
  constexpr std::string_view kStem = "{stem}";
  if (!has(kStem)) return has("{name}") ? text_ : "{name}-" + text_;
  return std::string(text_).replace(text_.find(kStem), kStem.size(), "{name}");
}

}  // namespace warpline

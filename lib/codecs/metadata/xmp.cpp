#include "codecs/metadata/xmp.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/byte_order.h"

namespace warpline {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::string_view kBlanks = " \t\r\n";
constexpr std::string_view kDeclaration = "xmlns:";

struct StaleProperties {
  std::string_view space;
  /// What their names start with; empty for all of the namespace.
  std::string_view start;
};

constexpr auto kStale = std::to_array<StaleProperties>({
    {"http://ns.adobe.com/hdr-gain-map/1.0/", ""},
    {"http://ns.apple.com/HDRGainMap/1.0/", ""},
    {"http://ns.apple.com/pixeldatainfo/1.0/", ""},
    {"http://ns.google.com/photos/1.0/container/", ""},
    {"http://ns.google.com/photos/1.0/container/item/", ""},
    {"http://ns.google.com/photos/1.0/image/", ""},
    {"http://ns.google.com/photos/1.0/depthmap/", ""},
    {"http://ns.google.com/photos/dd/1.0/device/", ""},
    {"http://ns.adobe.com/xap/1.0/g/img/", ""},
    {"http://ns.adobe.com/xmp/note/", "HasExtendedXMP"},
    {"http://ns.google.com/photos/1.0/camera/", "MotionPhoto"},
    {"http://ns.google.com/photos/1.0/camera/", "MicroVideo"},
    {"http://ns.adobe.com/xap/1.0/", "Thumbnails"},
    {"http://ns.adobe.com/xap/1.0/", "PageInfo"},
    {"http://ns.adobe.com/tiff/1.0/", "XResolution"},
    {"http://ns.adobe.com/tiff/1.0/", "YResolution"},
    {"http://ns.adobe.com/tiff/1.0/", "ResolutionUnit"},
});

struct Attribute {
  /// With the blanks before it.
  std::string_view text;
  std::string_view name;
  std::string_view value;
};

struct Tag {
  /// The tag's text from the `<` to the end of the name.
  std::string_view opening;
  std::vector<Attribute> attributes;
  /// The tag's text from the last attribute to the `>`.
  std::string_view closing;

  std::string_view name() const { return opening.substr(1); }
  bool is_end() const { return opening.starts_with("</"); }
  bool is_start() const { return !is_end() && !opening.starts_with("<?") && !opening.starts_with("<!"); }
  bool is_empty_element() const { return closing.ends_with("/>"); }
};

/// Removes and returns the first `count` letters, or all.
std::string_view take(std::string_view& text, std::size_t count) {
  const std::string_view taken = text.substr(0, count);
  text.remove_prefix(taken.size());
  return taken;
}

/// `text` starts with `<`.
Tag take_tag(std::string_view& text) {
  Tag tag{take(text, text.find_first_of(" \t\r\n/>", 2))};
  for (;;) {
    const std::size_t quote = text.find_first_of("\"'>");
    const std::size_t end =
        quote == kNowhere || text[quote] == '>' ? kNowhere : text.find(text[quote], quote + 1);
    if (end == kNowhere) break;
    const std::string_view whole = take(text, end + 1);
    std::string_view name = whole.substr(whole.find_first_not_of(kBlanks));
    name = name.substr(0, name.find_first_of(" \t\r\n="));
    tag.attributes.push_back({whole, name, whole.substr(quote + 1, end - quote - 1)});
  }
  tag.closing = take(text, std::min(text.find('>'), text.size()) + 1);
  return tag;
}

/// Namespaces by their prefixes. XMP binds a prefix to one namespace throughout a packet.
class Namespaces {
 public:
  void learn(const Tag& tag) {
    for (const Attribute& attribute : tag.attributes) {
      if (attribute.name.starts_with(kDeclaration))
        spaces_[attribute.name.substr(kDeclaration.size())] = attribute.value;
    }
  }

  /// `name` is that of a property, or of the declaration of a namespace.
  bool is_stale(std::string_view name) const {
    const std::size_t colon = name.find(':');
    if (colon == kNowhere) return false;
    const bool declares = name.starts_with(kDeclaration);
    const auto space = spaces_.find(declares ? name.substr(colon + 1) : name.substr(0, colon));
    const std::string_view own = declares ? "" : name.substr(colon + 1);
    return space != spaces_.end() && std::ranges::any_of(kStale, [&](const StaleProperties& stale) {
             return stale.space == space->second && own.starts_with(stale.start);
           });
  }

 private:
  std::map<std::string_view, std::string_view> spaces_;
};

}  // namespace

// The orientation is one digit, as an attribute or as an element.
void reset_xmp_orientation(Bytes& xmp) {
  constexpr std::string_view kName = "tiff:Orientation";
  const std::string_view text = as_text(xmp);
  for (std::size_t at = text.find(kName); at != kNowhere; at = text.find(kName, at + 1)) {
    const std::size_t value = text.find_first_not_of("=\"'> \t\r\n", at + kName.size());
    if (value != kNowhere && text[value] >= '2' && text[value] <= '8') xmp[value] = '1';
  }
}

void remove_stale_xmp(Bytes& xmp) {
  std::string kept;
  Namespaces spaces;
  // How many elements are open inside a stale one, itself included.
  int depth = 0;
  for (std::string_view text = as_text(xmp); !text.empty();) {
    const std::string_view content = take(text, text.find('<'));
    if (depth == 0) kept += content;
    if (text.empty()) break;
    const Tag tag = take_tag(text);
    spaces.learn(tag);
    if (depth > 0 || (tag.is_start() && spaces.is_stale(tag.name()))) {
      depth += tag.is_end() ? -1 : tag.is_start() && !tag.is_empty_element() ? 1 : 0;
      continue;
    }
    kept += tag.opening;
    for (const Attribute& attribute : tag.attributes) {
      if (!spaces.is_stale(attribute.name)) kept += attribute.text;
    }
    kept += tag.closing;
  }
  xmp = copy_of(as_bytes(kept));
}

}  // namespace warpline

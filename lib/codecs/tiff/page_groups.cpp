#include "codecs/tiff/page_groups.h"

#include <cctype>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "codecs/tiff/imagej.h"
#include "core/text.h"

namespace warpline {
namespace {

/// No length or product of lengths exceeds this, so the product of two cannot overflow.
constexpr std::int64_t kMostPlanes = INT32_MAX;

/// The axes along which the planes of one stack lie. The one that changes fastest is added first.
class Axes {
 public:
  void add(char name, std::int64_t length) {
    length = std::clamp<std::int64_t>(length, 1, kMostPlanes);
    axes_[name] = {planes_, length};
    planes_ = std::min(planes_ * length, kMostPlanes);
    if (length > 1) list_.insert(list_.begin(), {name, length});
  }

  const std::vector<PageAxis>& list() const { return list_; }
  std::int64_t planes() const { return planes_; }
  /// The planes from one index of that axis to the next.
  std::int64_t stride(char name) const { return axis(name).stride; }
  /// How far the plane lies from the one that has the index 0 along that axis.
  std::int64_t offset(std::int64_t plane, char name) const {
    return plane / stride(name) % axis(name).length * stride(name);
  }
  std::int64_t moment_of(std::int64_t plane) const {
    return plane - offset(plane, 'C') - (axis('T').length > 1 ? offset(plane, 'Z') : 0);
  }

 private:
  struct Axis {
    std::int64_t stride = 1;
    std::int64_t length = 1;
  };
  Axis axis(char name) const { return axes_.contains(name) ? axes_.at(name) : Axis(); }

  std::map<char, Axis> axes_;
  std::vector<PageAxis> list_;
  std::int64_t planes_ = 1;
};

/// Pages that hold successive planes of one stack.
struct Stretch {
  Axes axes;
  std::int64_t pages = 0;
  std::int64_t first_page = 0;
  std::int64_t first_plane = 0;
  int stack = 0;
};

std::vector<Stretch> imagej_stretches(const Sequence& sequence) {
  const ImagejDescription description(sequence.imagej);
  Axes axes;
  axes.add('C', description.count_of("channels"));
  axes.add('Z', description.count_of("slices"));
  axes.add('T', description.count_of("frames"));
  return {{axes, sequence.count}};
}

std::vector<Stretch> tifffile_stretches(const Sequence& sequence) try {
  const auto description = nlohmann::json::parse(sequence.description);
  const auto names = description.at("axes").get<std::string>();
  const auto shape = description.at("shape").get<std::vector<double>>();
  if (names.size() != shape.size()) return {};
  // The last axes are those within a page.
  std::size_t outer = shape.size();
  for (double samples = 1; outer > 0 && samples < sequence.page_samples;) samples *= shape[--outer];
  Axes axes;
  while (outer-- > 0)
    axes.add(names[outer], static_cast<std::int64_t>(std::clamp<double>(shape[outer], 1, kMostPlanes)));
  // Other programs copy the description along with some of the pages.
  if (axes.planes() > sequence.count) return {};
  return {{axes, axes.planes()}};
} catch (const nlohmann::json::exception&) {
  return {};
}

/// The start tag of an XML element, and the text that follows it.
class Element {
 public:
  /// Takes what lies between one `<` and the next.
  explicit Element(std::string_view text = {}) : text_(text) {}

  /// It has no prefix. An end tag has no name.
  std::string_view name() const {
    const std::string_view whole = text_.substr(0, text_.find_first_of(" \t\r\n/>"));
    return whole.substr(whole.find(':') + 1);
  }
  std::string_view content() const { return text_.substr(text_.find('>') + 1); }

  std::string_view attribute(const std::string& key) const {
    for (std::size_t at = 1; (at = text_.find(key + '=', at)) != std::string_view::npos; ++at) {
      const std::string_view quoted = text_.substr(at + key.size() + 1);
      if (text_[at - 1] <= ' ' && !quoted.empty()) return quoted.substr(1, quoted.find(quoted[0], 1) - 1);
    }
    return {};
  }
  std::int64_t number(const std::string& key, std::int64_t otherwise) const {
    return std::clamp<std::int64_t>(parse_number<std::int64_t>(attribute(key)).value_or(otherwise), 0,
                                    kMostPlanes);
  }

 private:
  std::string_view text_;
};

Stretch ome_stretch(Element pixels, Element channel, Element data, int stack) {
  Stretch stretch{.first_page = data.number("IFD", 0), .stack = stack};
  for (const char name : pixels.attribute("DimensionOrder").substr(0, 5)) {
    if (name == 'X' || name == 'Y') continue;
    // SizeC counts the samples of a pixel too.
    const std::int64_t per_page =
        name == 'C' ? std::max<std::int64_t>(channel.number("SamplesPerPixel", 1), 1) : 1;
    stretch.axes.add(name, pixels.number(fmt::format("Size{}", name), 1) / per_page);
    const std::int64_t skipped = data.number(fmt::format("First{}", name), 0) * stretch.axes.stride(name);
    stretch.first_plane += std::min(skipped, kMostPlanes);
  }
  stretch.pages = data.number("PlaneCount", data.attribute("IFD").empty() ? stretch.axes.planes() : 1);
  return stretch;
}

/// OME may describe several stacks, and planes that lie in other files, which it names by their UUID.
std::vector<Stretch> ome_stretches(std::string_view xml) {
  std::vector<Stretch> stretches;
  std::string_view own_file;
  std::string_view previous;
  Element pixels;
  Element channel;
  int stack = 0;
  for (const std::string_view text : split(xml, '<')) {
    const Element element(text);
    const std::string_view name = element.name();
    if (name == "OME") {
      own_file = element.attribute("UUID");
    } else if (name == "Pixels") {
      pixels = element;
      channel = Element();
      ++stack;
    } else if (name == "Channel") {
      channel = element;
    } else if (name == "TiffData") {
      stretches.push_back(ome_stretch(pixels, channel, element, stack));
    } else if (name == "UUID" && previous == "TiffData" &&
               element.content().find(own_file) == std::string_view::npos) {
      stretches.pop_back();
    }
    previous = name;
  }
  return stretches;
}

}  // namespace

PageGroups page_groups(const Sequence& sequence) {
  std::vector<Stretch> stretches = !sequence.imagej.empty() ? imagej_stretches(sequence)
                                   : sequence.description.starts_with('{')
                                       ? tifffile_stretches(sequence)
                                       : ome_stretches(sequence.description);
  std::ranges::stable_sort(stretches, {}, &Stretch::first_page);
  PageGroups groups;
  std::set<std::int64_t> channels;
  std::map<std::pair<int, std::int64_t>, std::int64_t> moments;
  std::int64_t page = 0;
  std::int64_t pages_in_order = 0;
  for (const auto& [axes, pages, first_page, first_plane, stack] : stretches) {
    for (; page < std::min(first_page + pages, sequence.count); ++page) {
      std::int64_t leader = page;
      if (page >= first_page) {
        const std::int64_t plane = first_plane + page - first_page;
        if (plane == page && stack == stretches.front().stack) ++pages_in_order;
        channels.insert(axes.offset(plane, 'C') / axes.stride('C'));
        leader = moments.try_emplace({stack, axes.moment_of(plane)}, page).first->second;
      }
      groups.leaders.push_back(leader);
    }
  }
  groups.channels = std::max<std::int64_t>(std::ssize(channels), 1);
  if (pages_in_order > 0 && pages_in_order == sequence.count &&
      stretches.front().axes.planes() == sequence.count)
    groups.axes = stretches.front().axes.list();
  return groups;
}

std::string tifffile_description(std::span<const PageAxis> axes, const Layout& page) {
  const Pictures picture = pictures_of(page);
  std::vector<PageAxis> all(axes.begin(), axes.end());
  all.insert(all.end(), {{'Y', picture.height}, {'X', picture.width}});
  if (picture.channels > 1) all.push_back({'S', picture.channels});
  std::string names;
  std::vector<std::int64_t> shape;
  for (const auto& [name, length] : all) {
    names += std::isupper(static_cast<unsigned char>(name)) != 0 ? name : 'Q';
    shape.push_back(length);
  }
  return nlohmann::ordered_json{{"shape", shape}, {"axes", names}}.dump();
}

}  // namespace warpline

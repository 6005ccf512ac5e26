#include "data/files/transform_file.h"

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/paths.h"
#include "io/input_file.h"
#include "io/text_file.h"

namespace warpline {
namespace {

using Json = nlohmann::ordered_json;
using Kind = TransformNote::Kind;

// Each in the order of its enumeration.
constexpr std::array<std::string_view, 3> kKinds = {"dct", "polar", "unwrap"};
constexpr std::array<std::string_view, 3> kNorms = {"ortho", "backward", "forward"};
constexpr std::array<std::string_view, 2> kBases = {"cos", "sin"};
constexpr std::array<std::string_view, 5> kDepths = {"levels", "u8", "u16", "float", "linear"};

template <typename Enum>
std::string name_in(std::span<const std::string_view> names, Enum value) {
  return std::string(names[static_cast<std::size_t>(value)]);
}

template <typename Enum>
Enum value_in(std::span<const std::string_view> names, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw std::invalid_argument("it has an unknown name");
  return static_cast<Enum>(found - names.begin());
}

TransformNote note_of(const Json& json) {
  TransformNote note{value_in<Kind>(kKinds, json.at("transform")),
                     value_in<White>(kDepths, json.value("depth", "levels"))};
  note.type = json.value("type", note.type);
  note.norm = value_in<Norm>(kNorms, json.value("norm", "ortho"));
  note.bases.clear();
  for (const std::string& name : json.value("basis", std::vector<std::string>{"cos"}))
    note.bases.push_back(value_in<Basis>(kBases, name));
  note.axes = json.value("axes", note.axes);
  note.has_default_axes = note.axes.empty();
  note.block = json.value("block", note.block);
  note.in_degrees = json.value("degrees", false);
  if (json.contains("center")) note.center = Point{json["center"].at(0), json["center"].at(1)};
  if (json.contains("radius")) note.radius = json["radius"].get<double>();
  note.log = json.value("log", false);
  note.extra_bands = json.value("extra_bands", 0);
  return note;
}

Json content_of(const InputFile& file) {
  constexpr std::size_t kMostBytes = 8192;
  if (file.size() > kMostBytes) throw std::invalid_argument("it is too long");
  Json json = Json::parse(text_of(file.read_all(heap()).view()));
  if (json.at("version") != 1) fail(ErrorCode::unsupported, "its version is not read");
  if (!json.at("results").is_object()) throw std::invalid_argument("it has no entries");
  return json;
}

Json entries_kept_in(const std::string& path) try {
  return is_taken(path) ? content_of(InputFile(path))["results"] : Json::object();
} catch (const std::bad_alloc&) {
  throw;
} catch (const std::exception&) {
  return Json::object();
}

}  // namespace

std::string transform_json(const TransformNote& note) {
  Json json = {{"transform", name_in(kKinds, note.kind)}};
  if (note.white > White::u8) json["depth"] = name_in(kDepths, note.white);
  if (note.kind == Kind::dct) {
    json.update({{"type", note.type}, {"norm", name_in(kNorms, note.norm)}});
    for (const Basis basis : note.bases) json["basis"].push_back(name_in(kBases, basis));
    if (!note.has_default_axes) json["axes"] = note.axes;
    if (note.block > 0) json["block"] = note.block;
  }
  if (note.kind == Kind::polar) json["degrees"] = note.in_degrees;
  if (note.kind == Kind::unwrap) json["log"] = note.log;
  if (note.center) json["center"] = {note.center->x, note.center->y};
  if (note.radius) json["radius"] = *note.radius;
  if (note.extra_bands > 0) json["extra_bands"] = note.extra_bands;
  return json.dump();
}

std::optional<TransformNote> read_transform_file(const Input& file, Format format) try {
  const Json entries = content_of(file.open())["results"];
  const auto entry = entries.find(facts_of(format).name);
  return entry == entries.end() ? std::nullopt : std::optional(note_of(*entry));
} catch (const InputError& error) {
  fail(error.code(), "{}: {}", file.path, error.what());
} catch (const std::bad_alloc&) {
  throw;
} catch (const std::exception&) {
  fail(ErrorCode::damaged,
       "{} does not tell of a transform as warpline writes it; mend it, or remove it and give the options",
       file.path);
}

std::optional<std::string> transform_file_text(std::span<const TransformEntry> changes, bool keeps_older) {
  Json entries = keeps_older ? entries_kept_in(changes.front().file.path) : Json::object();
  for (const TransformEntry& change : changes) {
    const std::string key(facts_of(change.file.format).name);
    if (change.json) {
      entries[key] = Json::parse(*change.json);
    } else {
      entries.erase(key);
    }
  }
  if (entries.empty()) return std::nullopt;
  return Json{{"version", 1}, {"results", entries}}.dump(1) + "\n";
}

std::vector<std::span<const TransformEntry>> by_transform_file(std::vector<TransformEntry>& entries) {
  std::ranges::stable_sort(entries, {}, [](const TransformEntry& entry) { return entry.file.key; });
  std::vector<std::span<const TransformEntry>> files;
  for (auto first = entries.begin(), end = first; first != entries.end(); first = end) {
    end = std::find_if(first, entries.end(),
                       [&](const TransformEntry& entry) { return entry.file.path != first->file.path; });
    files.emplace_back(first, end);
  }
  return files;
}

std::vector<std::string> transform_names_for(std::string_view result) {
  std::string stem = std::string(folder_of(result)).append(stem_of(result));
  std::vector<std::string> names = {stem + std::string(kTransformSuffix)};
  if (extension_of(stem) == "magnitude" || extension_of(stem) == "angle")
    names.push_back(stem.erase(stem.rfind('.')).append(kTransformSuffix));
  return names;
}

}  // namespace warpline

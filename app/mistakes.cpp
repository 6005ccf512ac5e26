#include "app/mistakes.h"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <map>
#include <numeric>

#include "core/error.h"
#include "core/paths.h"
#include "core/text.h"

namespace warpline::app {
namespace {

/// Returns what to type here for a word of another tool, which is given without dashes.
std::string_view equivalent_of(const std::string& foreign) {
  static const std::map<std::string, std::string_view> kEquivalents = {
      {"align", "warpline homography --reference REF"},
      {"auto-orient", "nothing, since the orientation is applied by default"},
      {"colorspace", "--channels gray or --color srgb"},
      {"convert", "warpline resize --scale 1 --format FORMAT"},
      {"extent", "warpline resize --size WxH --fit cover, or --fit contain"},
      {"fft", "warpline polar --mode spectrum"},
      {"height", "warpline resize --size xH"},
      {"identify", "warpline info"},
      {"jobs", "--threads N"},
      {"mogrify", "warpline resize IN -o OUT"},
      {"path", "-o OUT"},
      {"recursive", "nothing, since folders are walked whole"},
      {"resize", "warpline resize --size WxH"},
      {"strip", "nothing, since metadata is dropped by default"},
      {"thumbnail", "warpline resize --size WxH"},
      {"warp", "warpline homography --matrix H"},
      {"width", "warpline resize --size Wx"}};
  const auto found = kEquivalents.find(foreign);
  return found == kEquivalents.end() ? "" : found->second;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

/// Returns advice that ends in "; ", or nothing. `name` and `known` are without their `dashes`.
std::string advice_for(const std::string& name, const std::vector<std::string>& known,
                       std::string_view dashes) {
  if (const std::string_view same = equivalent_of(name); !same.empty()) return fmt::format("type {}; ", same);
  const auto distance = [&](const std::string& other) {
    return name.size() > 2 && other.starts_with(name) ? 1 : edit_distance(lower_case(name), other);
  };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  if (nearest == known.end() || distance(*nearest) > std::min<std::size_t>(2, name.size() / 2)) return "";
  return fmt::format("did you mean {}{}? ", dashes, *nearest);
}

bool is_number(std::string_view word) {
  if (word.ends_with(',')) word.remove_suffix(1);
  return parse_number<double>(word).has_value();
}

class CallCheck {
 public:
  explicit CallCheck(const CLI::App& parser) : command_(&parser), name_(parser.get_name()) {}

  void run(std::span<const std::string> words) {
    // This is the option that the previous word named, or gave a number to.
    std::string last;
    for (std::size_t at = 0; at < words.size() && words[at] != "--"; ++at) {
      const std::string& word = words[at];
      const std::string before = std::exchange(last, "");
      if (word == "--help" || word == "-h") return;
      if (is_number(word) && !before.empty() && !is_taken(word)) refuse_spare_number(before, word);
      if (word.size() < 2 || word[0] != '-' || is_number(word)) {
        enter(word);
      } else if (const CLI::Option* option = find(word); option == nullptr) {
        check_unknown(word.substr(0, word.find('=')));
      } else if (option->get_items_expected_min() > 0 && at + 1 < words.size()) {
        const std::string& value = words[++at];
        if (value.starts_with("--") && find(value) != nullptr)
          refuse("{} needs a value before {}, as in {} {}", word, value, word, option->get_type_name());
        if (is_number(value)) last = word;
      } else if (word == "-q") {
        last = word;
      }
    }
  }

 private:
  const CLI::Option* find(const std::string& word) const { return command_->get_option_no_throw(word); }

  void refuse_spare_number(const std::string& option, const std::string& number) const {
    if (option == "-q") refuse("-q is --quiet; for the quality type --quality {}", number);
    const std::string form = find(option)->get_type_name();
    refuse("{} is not a file, and {} takes one word, with no spaces: {} {}", number, option, option, form);
  }

  void enter(const std::string& word) {
    std::vector<std::string> names;
    for (const CLI::App* command : command_->get_subcommands({})) {
      names.push_back(command->get_name());
      if (word != names.back()) continue;
      command_ = command;
      name_ += " " + word;
      return;
    }
    if (names.empty()) return;
    refuse("{} is not a command; {}{} must be followed by one of {}", word, advice_for(word, names, ""),
           name_, fmt::join(names, ", "));
  }

  void check_unknown(const std::string& word) const {
    if (find(word) != nullptr) return;
    const bool is_long = word.starts_with("--");
    const std::string name = word.substr(is_long ? 2 : 1);
    if (!is_long && find("-" + word) != nullptr) refuse("{} needs two dashes: -{}", word, word);
    // Any other such word may be short options run together, as in -oout.
    if (!is_long && equivalent_of(name).empty()) return;
    std::vector<std::string> known;
    for (const CLI::Option* option : command_->get_options())
      std::ranges::copy(option->get_lnames(), std::back_inserter(known));
    const std::string advice =
        command_->get_name() == "run" && is_long
            ? "a step's options go inside its quotes, as in --step 'resize --size 64x64'; "
            : advice_for(name, known, "--");
    refuse("{} is not an option of {}; {}see '{} --help'", word, name_, advice, name_);
  }

  const CLI::App* command_;
  std::string name_;
};

}  // namespace

void check_for_mistakes(const CLI::App& parser, std::span<const std::string> words) {
  CallCheck(parser).run(words);
}

}  // namespace warpline::app

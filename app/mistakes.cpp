#include "app/mistakes.h"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <map>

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
      {"center-crop", "warpline crop --size WxH"},
      {"crop", "warpline crop --size WxH --at X,Y"},
      {"flop", "warpline rotate --flip horizontal"},
      {"mirror", "warpline rotate --flip horizontal"},
      {"rotate", "warpline rotate --angle DEGREES, which turns anticlockwise"},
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

/// Counts the letters that must be added, dropped or changed, and the neighbours that must be exchanged.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::vector<std::size_t>> steps(from.size() + 1, std::vector<std::size_t>(to.size() + 1));
  for (std::size_t i = 0; i <= from.size(); ++i) {
    for (std::size_t j = 0; j <= to.size(); ++j) {
      std::size_t& least = steps[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      least = std::min({steps[i - 1][j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1), steps[i - 1][j] + 1,
                        steps[i][j - 1] + 1});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
        least = std::min(least, steps[i - 2][j - 2] + 1);
    }
  }
  return steps.back().back();
}

/// Tells whether `typed` can be taken for a slip or a short form of `known`. The shorter the words, the more
/// alike they must be, since "flip" and "fit" are only two letters apart.
bool is_slip_for(const std::string& typed, const std::string& known) {
  if (typed.size() > 2 && known.starts_with(typed)) return true;
  // The opposite of an option is not close to it.
  if (typed.starts_with("no") != known.starts_with("no") || typed.size() > known.size() + 2) return false;
  const std::size_t distance = edit_distance(typed, known);
  const std::size_t longer = std::max(typed.size(), known.size());
  if (longer <= 4) return distance <= 1 && longer == 4 && typed.front() == known.front();
  return distance <= 1 || (distance == 2 && longer >= 7 && typed.substr(0, 2) == known.substr(0, 2));
}

/// Returns advice that ends in a blank, or nothing. `name` and `known` are without their `dashes`.
std::string advice_for(const std::string& name, std::vector<std::string> known, std::string_view dashes) {
  if (const std::string_view same = equivalent_of(name); !same.empty()) return fmt::format("type {}; ", same);
  const std::string typed = lower_case(name);
  std::erase_if(known, [&](const std::string& other) { return !is_slip_for(typed, other); });
  if (known.empty()) return "";
  return fmt::format(
      "did you mean {}{}? ", dashes,
      std::ranges::min(known, {}, [&](const std::string& other) { return edit_distance(typed, other); }));
}

/// Adds the whole names of the commands from `command` down that have that option.
void find_owners(const CLI::App& command, const std::string& name, const std::string& option,
                 std::vector<std::string>& owners) {
  if (command.get_option_no_throw(option) != nullptr) owners.push_back(name);
  for (const CLI::App* below : command.get_subcommands({}))
    find_owners(*below, name + " " + below->get_name(), option, owners);
}

bool is_number(std::string_view word) {
  if (word.ends_with(',')) word.remove_suffix(1);
  return parse_number<double>(word).has_value();
}

class CallCheck {
 public:
  explicit CallCheck(const CLI::App& parser) : parser_(parser), command_(&parser), name_(parser.get_name()) {}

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
        const std::string name = word.substr(0, word.find('='));
        check_unknown(name);
        if (const CLI::Option* named = find(name);
            named != nullptr && word == name + "=" && at + 1 == words.size())
          refuse("{0} needs a value, as in {0} {1}", name, named->get_type_name());
      } else if (option->get_items_expected_min() > 0) {
        if (at + 1 == words.size()) refuse("{0} needs a value, as in {0} {1}", word, option->get_type_name());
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
    for (const CLI::App* family : command_->get_subcommands({})) {
      if (!family->get_subcommands([&](const CLI::App* below) { return below->get_name() == word; }).empty())
        refuse("{0} is not a command; type {1} {0}", word, family->get_name());
    }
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
    std::vector<std::string> owners;
    find_owners(parser_, parser_.get_name(), "--" + name, owners);
    std::string advice = advice_for(name, known, "--");
    if (!owners.empty())
      advice = owners.size() <= 3 ? fmt::format("it is one of {}; ", fmt::join(owners, " and ")) : "";
    if (name == "degrees" && find("--angle") != nullptr) advice = "type --angle DEGREES; ";
    if (command_->get_name() == "run" && is_long && (!owners.empty() || advice.empty()))
      advice = "a step's options go inside its quotes, as in --step 'resize --size 64x64'; ";
    refuse("{} is not an option of {}; {}see '{} --help'", word, name_, advice, name_);
  }

  const CLI::App& parser_;
  const CLI::App* command_;
  std::string name_;
};

/// Returns the option's name as messages give it.
std::string flag_of(const CLI::Option& option) {
  return option.check_sname("o") ? "-o" : option.get_name();
}

/// Tells what is wrong with one option after a parse, or returns nothing.
std::string trouble_with(const CLI::Option& option) {
  const std::string flag = flag_of(option);
  if (option.count() == 0) return "";
  if (option.count() > 1 && option.get_items_expected_max() == 1)
    return fmt::format("{} is given {} times, and takes one value", flag, option.count());
  for (const CLI::Option* needed : option.get_needs()) {
    if (needed->count() == 0) return fmt::format("{} has no use without {}", flag, flag_of(*needed));
  }
  for (const CLI::Option* other : option.get_excludes()) {
    if (other->count() > 0) return fmt::format("{} and {} cannot be given together", flag, flag_of(*other));
  }
  const auto is_text = [](const std::string& value) { return !value.empty() && value != "true"; };
  if (option.get_items_expected_max() == 0 && std::ranges::any_of(option.results(), is_text))
    return flag + " takes no value";
  return "";
}

}  // namespace

std::string explain_parse_failure(const CLI::App& parser) {
  if (const std::vector<std::string> extra = parser.remaining(); !extra.empty())
    return fmt::format("'{}' is not an option of {}, nor the value of one", extra.front(), parser.get_name());
  if (const std::vector<CLI::App*> chosen = parser.get_subcommands(); !chosen.empty())
    return explain_parse_failure(*chosen.front());
  for (const CLI::Option* option : parser.get_options()) {
    if (std::string trouble = trouble_with(*option); !trouble.empty()) return trouble;
  }
  for (const CLI::Option* option : parser.get_options()) {
    if (!option->get_required() || option->count() > 0) continue;
    if (flag_of(*option) == "-o")
      return "--output is required: every other path is an input, so type -o before the folder or file to "
             "write";
    return fmt::format("{0} is required, as in {0} {1}", flag_of(*option), option->get_type_name());
  }
  return "the call cannot be read";
}

void check_for_mistakes(const CLI::App& parser, std::span<const std::string> words) {
  CallCheck(parser).run(words);
}

}  // namespace warpline::app

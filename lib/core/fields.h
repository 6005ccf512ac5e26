#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "warpline/batch.h"

// What a front end knows of the options: a description of each, and the values that the user gave. The
// descriptions come from the tables of core/field_table.h.

namespace warpline {

/// Every value reaches its field as text. The type tells a front end with typed values, such as Python, what
/// to accept and how to write it.
enum class FieldType {
  /// It has no text, and is given or not.
  flag,
  /// One of the field's `choices`, in any case.
  choice,
  integer,
  real,
  /// Numbers or words with commas between them.
  list,
  /// WIDTHxHEIGHT.
  size,
  /// WIDTH:HEIGHT.
  ratio,
  /// X,Y.
  point,
  /// Points with blanks between them.
  points,
  /// A name, a hexadecimal code, R,G,B[,A], or one level.
  color,
  path,
  text,
};

/// One option, and the value that it has in the struct from which it was described.
struct OptionField {
  /// The flag with underscores, such as "max_pixels".
  std::string name;
  FieldType type = FieldType::text;
  /// Stands for the value in the help, such as "WxH".
  std::string syntax;
  /// Other options are named between backquotes, as in a message.
  std::string help;
  /// The heading under which the help lists it.
  std::string group;
  std::vector<std::string> choices;

  /// The value as text, which is empty if it is unset. In a struct of defaults, this is the default.
  std::string value;
  /// Explains the default, above all where the member is unset. In the help it follows the value after a
  /// comma, unless it begins with a colon.
  std::string default_note;
  /// What the value adds to the fingerprint of an output: nothing, one text, or one text for each label.
  std::vector<std::string> fingerprint;
  /// If not empty, the option bears only on outputs in these formats.
  std::vector<Format> formats;

  /// This is false for a member that no user sets directly. Such a field only counts in the fingerprint.
  bool is_offered = true;
  // The front end enforces the rest.
  bool is_positional = false;
  bool is_required = false;
  bool is_repeatable = false;
  /// The name of an earlier field without which this one has no use, if any.
  std::string needs;
  /// The names of the earlier fields that contradict this one.
  std::vector<std::string> excludes;
};

using OptionFields = std::vector<OptionField>;

/// Spells the options that `text` names between backquotes. Unlike `message`, it leaves braces as they are.
std::string with_options_spelled(std::string_view text);

/// Returns the field's help as users read it, with the default in brackets.
std::string help_of(const OptionField& field);

/// Returns whether the option has an effect on outputs in one of `formats`.
bool bears_on(const OptionField& field, std::span<const Format> formats);

/// Returns those of `fields` whose names are not among `others`.
OptionFields fields_without(OptionFields fields, const OptionFields& others);

/// The options that a user gave in one call.
class Arguments {
 public:
  /// Gives `field` one more value. A flag's text is ignored.
  void add(const OptionField& field, std::string text = "");

  bool has(std::string_view name) const { return !texts_of(name).empty(); }
  const std::vector<std::string>& texts_of(std::string_view name) const;

  /// Throws UsageError if an option of `group` was given. `why` follows the option's name in the message, and
  /// may name others between backquotes.
  void refuse_group(std::string_view group, std::string_view why) const;

 private:
  struct Given {
    std::string name;
    std::string group;
    std::vector<std::string> texts;
  };

  std::vector<Given> given_;
};

}  // namespace warpline

#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/field_text.h"
#include "core/fields.h"
#include "core/fingerprint_text.h"

// Each options struct has one table, with a row for each option. The flags, the help, the man page, the
// completion and the fingerprint of a resumed run all come from these tables.

namespace warpline {

class FieldTable;

/// Adds the rows of `options` to `table`. Each options struct specialises this, in the *_fields.cpp beside
/// its code, so a struct without a table does not link. It must not change `options`.
template <typename Options>
void declare_fields(FieldTable& table, Options& options);

/// The rows of one options struct. They refer to its members, so the struct must outlive the table.
class FieldTable {
 public:
  using Setter = std::function<void(const FieldText&)>;

  /// A member that a row sets. It is made from the member's address, as in `{&options.width}`.
  struct MemberOfRow {
    template <typename T>
    MemberOfRow(const T* member) : address(member), fingerprint(FingerprintText::of(*member)) {}

    const void* address;
    std::string fingerprint;
  };

  /// A row counts in the fingerprint with its members unless it says otherwise. OptionField explains the
  /// rest.
  class Row {
   public:
    Row& required();
    Row& repeatable();
    Row& positional();
    Row& needs(std::string name);
    Row& excludes(std::string name);
    Row& offered_if(bool condition);
    Row& default_note(std::string note);
    Row& choices(std::vector<std::string> names);
    Row& only_for(std::vector<Format> formats);
    /// The option changes the bytes of no output, though it may decide which outputs there are.
    Row& not_in_fingerprint() { return in_fingerprint_as({}); }
    Row& in_fingerprint_as(std::vector<std::string> texts);

   private:
    friend class FieldTable;

    OptionField field_;
    Setter set_;
  };

  /// Adds the rows of a struct, or of a member that is one. Throws std::logic_error if one of its members has
  /// no row. The build makes the man page from every table, so that mistake fails the build.
  template <typename Options>
  void include(Options& options) {
    std::vector<const void*> outer = std::exchange(members_, {});
    declare_fields(*this, options);
    check_members(count_members<Options>());
    members_ = std::move(outer);
    members_.push_back(&options);
  }

  /// The rows from here on are listed under this heading.
  void group(std::string heading) { group_ = std::move(heading); }

  /// The flag sets `member` to `when_given`.
  Row& flag(std::string_view name, bool& member, std::string_view help, bool when_given = true);

  template <typename Member>
  Row& choice(std::string_view name, Member& member,
              std::initializer_list<std::pair<const char*, std::type_identity_t<Member>>> choices,
              std::string_view help) {
    std::vector<std::string> names;
    std::vector<Member> values;
    std::string value;
    for (const auto& each : choices) {
      names.emplace_back(each.first);
      values.push_back(each.second);
      if (value.empty() && is_set(member) && each.second == member) value = each.first;
    }
    return add(name, FieldType::choice, "", {&member}, value, help,
               [&member, names, values](const FieldText& given) { member = values[given.choice(names)]; })
        .choices(names);
  }

  /// `member` may be optional. A 0 that the limits do not allow means that it is unset too.
  template <typename Member>
  Row& integer(std::string_view name, Member& member, std::string_view syntax, IntegerLimits limits,
               std::string_view help) {
    using Integer = std::remove_cvref_t<decltype(value_in(member))>;
    const bool has_value = is_set(member) && (value_in(member) != 0 || limits.least <= 0);
    return add(
        name, FieldType::integer, syntax, {&member}, has_value ? std::to_string(value_in(member)) : "", help,
        [&member, limits](const FieldText& given) { member = static_cast<Integer>(given.integer(limits)); });
  }

  /// `member` may be optional.
  template <typename Member>
  Row& real(std::string_view name, Member& member, std::string_view syntax, std::string_view help) {
    return add(name, FieldType::real, syntax, {&member}, is_set(member) ? value_text(value_in(member)) : "",
               help, [&member](const FieldText& given) { member = given.real(); });
  }

  /// `member` may be optional.
  template <typename Member>
  Row& point(std::string_view name, Member& member, std::string_view help) {
    return add(name, FieldType::point, "X,Y", {&member}, is_set(member) ? value_text(value_in(member)) : "",
               help, [&member](const FieldText& given) { member = given.point(); });
  }

  /// `member` may be optional. A path never counts in the fingerprint, since files count by their content.
  template <typename Member>
  Row& path(std::string_view name, Member& member, std::string_view syntax, std::string_view help) {
    return add(name, FieldType::path, syntax, {&member}, is_set(member) ? value_in(member) : "", help,
               [&member](const FieldText& given) { member = given.text; })
        .not_in_fingerprint();
  }

  Row& size(std::string_view name, std::int64_t& width, std::int64_t& height, std::string_view help);
  Row& axes(std::string_view name, std::vector<int>& member, std::string_view syntax, std::string_view help);
  /// Adds `with`, the file or folder of a step's second array, which holds what `meaning` says. As for any
  /// path, the content counts in the fingerprint, and not the name.
  Row& with(std::string& member, std::string_view meaning);

  /// Adds a row with a syntax of its own. `set` reads the text into `members`, and `value` is what they hold
  /// now.
  Row& add(std::string_view name, FieldType type, std::string_view syntax,
           std::initializer_list<MemberOfRow> members, std::string value, std::string_view help, Setter set);

  /// Adds a member that the command sets, and not the user. It counts in the fingerprint.
  template <typename Member>
  void derived(std::string_view name, const Member& member) {
    add(name, FieldType::text, "", {&member}, "", "", {}).offered_if(false);
  }

  /// Accounts for members that no row names: those that change no output, and those whose row writes its own
  /// fingerprint.
  void ignore(std::initializer_list<const void*> members);

  /// Takes back the offer of the latest row with each of these names, as for a member whose options do not
  /// all apply.
  void withhold(std::initializer_list<std::string_view> names);

  /// Sets each offered field that `arguments` has, and passes over the other arguments. Throws UsageError.
  void set(const Arguments& arguments) const;

  OptionFields fields() &&;

 private:
  struct AnyMember {
    template <typename T>
    operator T() const;
  };

  /// An aggregate has as many members as the most initialisers that it takes.
  template <typename Options, typename... Members>
  static constexpr std::size_t count_members() {
    if constexpr (requires { Options{Members()..., AnyMember()}; }) {
      return count_members<Options, Members..., AnyMember>();
    } else {
      return sizeof...(Members);
    }
  }

  template <typename T>
  static bool is_set(const T& /*member*/) {
    return true;
  }
  template <typename T>
  static bool is_set(const std::optional<T>& member) {
    return member.has_value();
  }
  template <typename T>
  static T value_in(const T& member) {
    return member;
  }
  template <typename T>
  static T value_in(const std::optional<T>& member) {
    return member.value_or(T());
  }

  void check_members(std::size_t count);

  std::deque<Row> rows_;
  std::string group_;
  /// The members that have a row so far, of the struct that is being declared.
  std::vector<const void*> members_;
};

/// Describes every field of `options`, with its value there.
template <typename Options>
OptionFields fields_of(const Options& options) {
  FieldTable table;
  // Declaring only reads the members, and nothing is set through this table.
  table.include(const_cast<Options&>(options));
  return std::move(table).fields();
}

/// Describes the fields that a user may give, with the values of `defaults`.
template <typename Options>
OptionFields offered_fields(const Options& defaults = {}) {
  OptionFields fields = fields_of(defaults);
  std::erase_if(fields, [](const OptionField& field) { return !field.is_offered; });
  return fields;
}

/// Returns `options` with those of `arguments` that are its fields. Throws UsageError.
template <typename Options>
Options read_options(const Arguments& arguments, Options options = {}) {
  FieldTable table;
  table.include(options);
  table.set(arguments);
  return options;
}

}  // namespace warpline

#include "core/field_table.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <stdexcept>

#include "core/error.h"

namespace warpline {

FieldTable::Row& FieldTable::Row::required() {
  field_.is_required = true;
  return *this;
}

FieldTable::Row& FieldTable::Row::repeatable() {
  field_.is_repeatable = true;
  return *this;
}

FieldTable::Row& FieldTable::Row::positional() {
  field_.is_positional = true;
  return *this;
}

FieldTable::Row& FieldTable::Row::needs(std::string name) {
  field_.needs = std::move(name);
  return *this;
}

FieldTable::Row& FieldTable::Row::excludes(std::string name) {
  field_.excludes.push_back(std::move(name));
  return *this;
}

FieldTable::Row& FieldTable::Row::offered_if(bool condition) {
  field_.is_offered = condition;
  return *this;
}

FieldTable::Row& FieldTable::Row::default_note(std::string note) {
  field_.default_note = std::move(note);
  return *this;
}

FieldTable::Row& FieldTable::Row::choices(std::vector<std::string> names) {
  field_.choices = std::move(names);
  field_.syntax = fmt::format("{}", fmt::join(field_.choices, "|"));
  return *this;
}

FieldTable::Row& FieldTable::Row::only_for(std::vector<Format> formats) {
  field_.formats = std::move(formats);
  return *this;
}

FieldTable::Row& FieldTable::Row::in_fingerprint_as(std::vector<std::string> texts) {
  field_.fingerprint = std::move(texts);
  return *this;
}

FieldTable::Row& FieldTable::add(std::string_view name, FieldType type, std::string_view syntax,
                                 std::initializer_list<MemberOfRow> members, std::string value,
                                 std::string_view help, Setter set) {
  std::string fingerprint;
  for (const MemberOfRow& member : members) {
    members_.push_back(member.address);
    fingerprint += member.fingerprint;
  }
  Row& row = rows_.emplace_back();
  row.field_ = {.name = std::string(name),
                .type = type,
                .syntax = std::string(syntax),
                .help = std::string(help),
                .group = group_,
                .value = std::move(value)};
  row.set_ = std::move(set);
  return row.in_fingerprint_as({fingerprint});
}

FieldTable::Row& FieldTable::flag(std::string_view name, bool& member, std::string_view help,
                                  bool when_given) {
  return add(name, FieldType::flag, "", {&member}, member == when_given ? "given" : "", help,
             [&member, when_given](const FieldText& /*given*/) { member = when_given; });
}

FieldTable::Row& FieldTable::size(std::string_view name, std::int64_t& width, std::int64_t& height,
                                  std::string_view help) {
  return add(name, FieldType::size, "WxH", {&width, &height}, value_text(Size{width, height}), help,
             [&width, &height](const FieldText& given) {
               const Size sides = given.size();
               width = sides.width;
               height = sides.height;
             });
}

FieldTable::Row& FieldTable::axes(std::string_view name, std::vector<int>& member, std::string_view syntax,
                                  std::string_view help) {
  return add(name, FieldType::list, syntax, {&member}, fmt::format("{}", fmt::join(member, ",")), help,
             [&member](const FieldText& given) { member = given.axes(); });
}

FieldTable::Row& FieldTable::with(std::string& member, std::string_view meaning) {
  const auto set_path = [&member](const FieldText& given) {
    if (given.text.empty()) refuse("`with` needs a file or a folder");
    member = given.text;
  };
  return add("with", FieldType::path, "PATH", {&member}, member,
             fmt::format("{}: one file for all inputs, or a folder paired by relative path", meaning),
             set_path)
      .not_in_fingerprint();
}

void FieldTable::ignore(std::initializer_list<const void*> members) {
  members_.insert(members_.end(), members);
}

void FieldTable::withhold(std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const auto row = std::find_if(rows_.rbegin(), rows_.rend(),
                                  [name](const Row& one) { return one.field_.name == name; });
    if (row == rows_.rend()) throw std::logic_error(fmt::format("there is no row '{}' to withhold", name));
    row->offered_if(false);
  }
}

void FieldTable::set(const Arguments& arguments) const {
  for (const Row& row : rows_) {
    if (!row.field_.is_offered) continue;
    for (const std::string& text : arguments.texts_of(row.field_.name)) row.set_({row.field_.name, text});
  }
}

OptionFields FieldTable::fields() && {
  OptionFields all;
  all.reserve(rows_.size());
  for (Row& row : rows_) all.push_back(std::move(row.field_));
  return all;
}

void FieldTable::check_members(std::size_t count) {
  std::sort(members_.begin(), members_.end(), std::less<>());
  members_.erase(std::unique(members_.begin(), members_.end()), members_.end());
  if (members_.size() == count) return;
  throw std::logic_error(fmt::format(
      "an options struct has {} members, but declare_fields has rows for {}; its last row is '{}'", count,
      members_.size(), rows_.empty() ? "" : rows_.back().field_.name));
}

}  // namespace warpline

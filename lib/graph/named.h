#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace warpline {

/// A few values, each under a name. The names are not copied, so they are string literals as a rule.
template <typename T>
class Named {
 public:
  using Entry = std::pair<std::string_view, T>;

  Named() = default;
  Named(std::initializer_list<Entry> entries) : entries_(entries) {}

  /// Adds a value, or replaces the one of that name.
  void set(std::string_view name, T value) {
    for (Entry& entry : entries_) {
      if (entry.first != name) continue;
      entry.second = std::move(value);
      return;
    }
    entries_.emplace_back(name, std::move(value));
  }

  /// Returns null if no value has that name.
  const T* find(std::string_view name) const {
    for (const Entry& entry : entries_) {
      if (entry.first == name) return &entry.second;
    }
    return nullptr;
  }

  const T& at(std::string_view name) const {
    const T* value = find(name);
    if (value == nullptr) throw std::logic_error("no value is named " + std::string(name));
    return *value;
  }

  bool empty() const { return entries_.empty(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

 private:
  std::vector<Entry> entries_;
};

}  // namespace warpline

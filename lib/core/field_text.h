#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/fields.h"
#include "core/layout.h"

namespace warpline {

struct IntegerLimits {
  std::int64_t least;
  std::int64_t most;
};

/// The text that a user gave for one option. Each reader throws UsageError with an example of a good value.
struct FieldText {
  std::string_view name;
  std::string_view text;

  /// Refuses the text. `what` reads well after "expected".
  [[noreturn]] void expected(std::string_view what) const;

  /// Returns the index of the text among `choices`, which are in lower case.
  std::size_t choice(const std::vector<std::string>& choices) const;
  std::int64_t integer(IntegerLimits limits) const;
  /// Reads a finite number.
  double real() const;
  /// Reads axis numbers with commas between them.
  std::vector<int> axes() const;
  /// Reads WIDTHxHEIGHT, each from 1.
  Size size() const;
  /// Reads X,Y, both finite.
  Point point() const;
};

// These write a value as a user would give it, for `OptionField::value`.

std::string value_text(double value);
std::string value_text(Point point);
/// A size of 0 by 0 is unset.
std::string value_text(Size size);
/// `kDefaultBackground` is unset.
std::string value_text(const Color& color);
std::string value_text(const std::vector<double>& values);

}  // namespace warpline

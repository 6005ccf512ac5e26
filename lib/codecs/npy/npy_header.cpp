#include "codecs/npy/npy_header.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/error.h"
#include "core/layout.h"
#include "core/text.h"

namespace warpline {
namespace {

/// NumPy's codes stand in the order of ElementType.
constexpr std::array<std::string_view, 14> kTypeCodes = {"b1", "u1", "u2", "u4", "u8", "i1", "i2",
                                                         "i4", "i8", "f2", "f4", "f8", "c8", "c16"};

[[noreturn]] void fail_syntax() {
  fail(ErrorCode::damaged, "npy: the header is not a dictionary of descr, fortran_order and shape");
}

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool accept(std::string_view token) {
    take_while(" \t\r\n");
    const bool found = rest_.starts_with(token);
    if (found) rest_.remove_prefix(token.size());
    return found;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail_syntax();
  }

  std::string_view quoted() {
    const bool single = accept("'");
    if (!single) expect("\"");
    const std::size_t end = rest_.find(single ? '\'' : '"');
    if (end == std::string_view::npos) fail_syntax();
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  Shape shape() {
    Shape lengths;
    expect("(");
    while (!accept(")")) {
      const std::string_view digits = take_while("0123456789");
      if (digits.empty()) fail_syntax();
      const auto length = parse_number<std::int64_t>(digits);
      if (!length) fail(ErrorCode::too_large, "npy: a length in the shape overflows");
      lengths.push_back(*length);
      accept("L");  // Python 2 marked long integers.
      accept(",");
    }
    return lengths;
  }

 private:
  std::string_view take_while(std::string_view characters) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_not_of(characters));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view rest_;
};

void read_type(Scanner& scanner, NpyHeader& header) {
  if (scanner.accept("["))
    fail(ErrorCode::unsupported, "npy: structured arrays are not read; save one field");
  const std::string_view descr = scanner.quoted();
  const std::string_view code = descr.substr(std::min(descr.find_first_not_of("<>|="), descr.size()));
  const auto* found = std::ranges::find(kTypeCodes, code);
  if (found == kTypeCodes.end()) {
    fail(ErrorCode::unsupported, "npy: {} not read; save booleans, integers, floats or complex numbers",
         code.starts_with('O') ? "object arrays are" : fmt::format("the type '{:.20}' is", descr));
  }
  header.layout.type = static_cast<ElementType>(found - kTypeCodes.begin());
  header.big_endian = descr.starts_with('>');
}

}  // namespace

NpyHeader parse_npy_header(std::string_view text) {
  Scanner scanner(text);
  NpyHeader header;
  std::set<std::string_view> keys;
  scanner.expect("{");
  while (!scanner.accept("}")) {
    const std::string_view key = scanner.quoted();
    scanner.expect(":");
    if (key == "descr") {
      read_type(scanner, header);
    } else if (key == "fortran_order") {
      header.fortran_order = scanner.accept("True");
      if (!header.fortran_order) scanner.expect("False");
    } else if (key == "shape") {
      header.layout.shape = scanner.shape();
    } else {
      fail_syntax();
    }
    keys.insert(key);
    scanner.accept(",");
  }
  if (keys.size() != 3) fail_syntax();
  return header;
}

std::string format_npy_header(const Layout& layout) {
  return fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': {}, }}",
                     size_of(layout.type) == 1 ? '|' : '<',
                     kTypeCodes.at(static_cast<std::size_t>(layout.type)), to_string(layout.shape));
}

}  // namespace warpline

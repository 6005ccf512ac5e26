#pragma once

#include <compare>
#include <map>
#include <optional>
#include <string>

#include "planning/placement.h"
#include "warpline/batch.h"

namespace warpline {

/// Tells one of a sample's outputs from the others. Reports list them in this order.
struct OutputKey {
  enum class Role { result, preview, record, transform };

  /// The value of `{n}`.
  std::int64_t page = 0;
  Role role = Role::result;
  /// The format's place among those of the sample.
  std::size_t format = 0;
  /// Places among the last step's labels and tags.
  std::size_t label = 0;
  std::size_t tag = 0;

  auto operator<=>(const OutputKey&) const = default;
};

struct Output {
  OutputKey key;
  /// The format of the results that it is or belongs to.
  Format format = Format::npy;
  /// A file's path or a member's name. It is empty for a record that has no file.
  std::string path;
  /// Its size, once it is written.
  std::uint64_t bytes = 0;
};

/// Those of a sample's outputs that are pictures have an entry.
using Placements = std::map<OutputKey, Placement>;

OutputDetails details_of(const Output& output, const Placements& placements);

/// What NAME.transform.json is to say of a sample's results in one format.
struct TransformEntry {
  Output file;
  /// Unset if they need no entry, so that an older one must go.
  std::optional<std::string> json;
};

}  // namespace warpline

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Figures by which bad and repeated pictures are found; see docs/audit.md.

#pragma GCC visibility push(default)
namespace warpline {

/// As the last step of a batch with no `output`, it gives each `InputResult` its `audit`.
struct AuditOptions {
  /// If it is set, two hashes that differ in at most this many bits are duplicates.
  std::optional<int> duplicates;
};

/// The figures are those of a file's first frame.
struct PictureAudit {
  std::string format;
  std::int64_t width = 0;
  std::int64_t height = 0;
  std::int64_t frames = 1;
  /// Each has a value for each channel, on a scale where white is 1. It is NaN if no sample has data.
  std::vector<double> mean;
  std::vector<double> deviation;
  /// The variance of the Laplacian of the picture's 8-bit gray.
  double sharpness = 0;
  std::uint64_t phash = 0;
  /// The first earlier input that it is a duplicate of.
  std::optional<std::string> duplicate_of;
};

/// The figures of all the good inputs of a batch together.
struct SetAudit {
  /// These are over all pixels. Pictures that differ in their channels all count as RGB.
  std::vector<double> mean;
  std::vector<double> deviation;
  std::size_t duplicates = 0;
  /// The time that the search for them took.
  double search_seconds = 0;
};

}  // namespace warpline
#pragma GCC visibility pop

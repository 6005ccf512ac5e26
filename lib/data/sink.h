#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/buffer.h"
#include "core/digest.h"
#include "io/atomic_file.h"

namespace warpline {

/// The rules for writing an output of that name.
using RulesFor = std::function<WriteRules(const std::string& path)>;

/// Where one input's results go: files of its own, or a row of a stack. Destroying it before `commit`
/// discards what it got. Any call may throw InputError.
class Sink {
 public:
  /// What became of the results.
  struct Receipt {
    std::vector<std::string> written;
    /// One for each of those, under `--resume`.
    std::vector<Digest> digests;
    std::size_t replaced = 0;
    /// If there is no file for it.
    std::string record;
    std::vector<std::string> warnings;
  };

  struct Contents {
    /// For each result but the record: the layout of an array that comes as bare elements, or nothing for a
    /// file.
    std::vector<std::optional<Layout>> results;
    /// The JSON, if the last step has one.
    std::optional<std::string> record;
    /// The input fails by what the record tells, so the step's own outputs are not among the results.
    bool has_failed = false;
    /// The entry for NAME.transform.json, if one is needed.
    std::optional<std::string> transform;
  };

  virtual ~Sink() = default;

  virtual void begin(Contents contents) = 0;
  /// The next bytes of that result.
  virtual void append(std::size_t result, ByteView bytes) = 0;
  virtual void commit(Receipt& receipt) = 0;
};

}  // namespace warpline

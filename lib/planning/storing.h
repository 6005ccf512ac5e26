#pragma once

#include "codecs/formats.h"
#include "ops/convert/level_check.h"
#include "planning/graph.h"

namespace warpline {

class FormatStep;

/// The steps that come after the user's, and bring a result to what one output format takes: its depth and
/// channels, and for an array its normalising and layout.
class Storing {
 public:
  /// What the storing of one result depends on, besides its layout and annotations.
  struct Parameters {
    /// A result of four axes is a batch of pictures, and not some other array.
    bool may_be_batch = false;
    /// Each picture of a batch gets a file of its own.
    bool splits_batches = false;
    /// Another format stores the same result, so what its slot means must not be changed.
    bool is_shared = false;
    /// The samples are PQ or HLG, which would show bands in 8 bits.
    bool is_hdr = false;
  };

  struct Stored {
    Slot slot;
    Annotations annotations;
    /// This is set if values are rounded or scaled down on the way.
    std::optional<LevelCheck::Rule> check;
  };

  /// `options` must outlive it.
  Storing(const BatchOptions& options, Format format, const StepTraits& last_step);

  Format format() const { return format_; }
  /// Whether floats in levels of 8 bits become u8.
  bool stores_bytes() const;

  /// Throws InputError.
  Stored plan(Program& program, Slot slot, const Annotations& annotations, Parameters parameters) const;

 private:
  Format format_;
  Graph graph_;
  /// This is the graph's first step.
  const FormatStep* format_step_;
};

/// Whether the format holds that palette.
bool holds_palette(const FormatFacts& format, const Palette& palette);

}  // namespace warpline

#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "core/buffer.h"

namespace warpline {

/// One unit of computing, planned for one input layout. It holds the plan (weights, maps) that the CPU
/// code and the GPU launcher of its type both follow. Immutable, so threads may share it.
class Action {
 public:
  virtual ~Action() = default;

  /// The outputs arrive allocated, with their planned layouts. An action whose result has a size that
  /// depends on the data plans for the largest, and shrinks the layout here.
  virtual void run(const Payload& input, std::span<Payload> outputs, Allocator& scratch) const = 0;

  /// About what its plan holds and `run` takes from `scratch`.
  virtual std::size_t scratch_bytes() const { return 0; }
};

/// Names one value of a program.
using Slot = std::size_t;

/// Everything that is computed for one item: actions in order, each from one slot into new ones.
class Program {
 public:
  static constexpr Slot kInput = 0;

  struct Node {
    std::shared_ptr<const Action> action;
    Slot input;
    Slot first_output;
    std::size_t output_count;
  };

  explicit Program(Layout input = {}) : slots_{std::move(input)} {}

  /// Returns the slot of the first output; the others follow it.
  Slot add(std::shared_ptr<const Action> action, Slot input, const std::vector<Layout>& outputs);

  /// Makes `slot` the next result, and returns its place among the results.
  std::size_t keep(Slot slot);

  /// By value, since `add` moves the layouts.
  Layout layout(Slot slot) const { return slots_.at(slot); }
  std::size_t slot_count() const { return slots_.size(); }
  const std::vector<Node>& nodes() const { return nodes_; }
  const std::vector<Slot>& results() const { return results_; }

  /// An upper bound on the memory that a run holds on the host. A device's own scratch may be more.
  std::size_t footprint() const;

  /// Runs on the calling thread, freeing each value after its last use.
  std::vector<Payload> run(Payload input, Allocator& memory) const;

 private:
  bool is_needed_after(Slot slot, std::size_t node) const;

  std::vector<Layout> slots_;
  std::vector<Node> nodes_;
  std::vector<Slot> results_;
};

}  // namespace warpline

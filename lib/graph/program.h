#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/annotations.h"
#include "core/buffer.h"

namespace warpline {

/// What an action works on, on the host.
struct HostCall {
  const Payload& input;
  /// Empty unless the action was added with a second input.
  const Payload& second;
  /// They arrive allocated, with their planned layouts. An action whose result has a size that depends on
  /// the data plans for the largest, and shrinks the layout.
  std::span<Payload> outputs;
  Allocator& scratch;
  /// More than 1 where there are fewer items than threads. The result must not depend on it.
  int threads;
};

/// One unit of computing, planned for one input layout. It holds the plan (weights, maps) that the CPU
/// code and the GPU launcher of its type both follow. Immutable, so threads may share it.
class Action {
 public:
  virtual ~Action() = default;

  /// Not called if all the outputs are empty.
  virtual void run(const HostCall& call) const = 0;

  /// About what its plan holds and `run` takes from `scratch`.
  virtual std::size_t scratch_bytes(int /*threads*/) const { return 0; }

  /// Whether the first output may be given the memory of the input, where they are of one size.
  virtual bool works_in_place() const { return false; }

  /// Whether each pixel of the first output is a pixel of the input, or else the fill.
  virtual bool only_moves_pixels() const { return false; }
};

/// An array that a program reads besides its input, such as the file of `--with`. Its layout is known
/// when planning, and its elements are read once there is memory for them.
struct Operand {
  struct Value {
    Buffer data;
    /// Set if many items read these same bytes, so that a device can keep its copy under this key.
    std::shared_ptr<const void> shared_as;
  };

  Layout layout;
  /// Throws InputError.
  std::function<Value(Allocator&)> read;
  /// Set if the elements lie on the device that will run the program, and so need no reading.
  const void* on_device = nullptr;
  /// Of an image, when it is upright.
  std::optional<Resolution> resolution = std::nullopt;
};

/// Names one value of a program.
using Slot = std::size_t;

/// Everything that is computed for one item: actions in order, each from one or two slots into new ones.
class Program {
 public:
  static constexpr Slot kInput = 0;

  struct Node {
    std::shared_ptr<const Action> action;
    Slot input;
    std::optional<Slot> second;
    Slot first_output;
    std::size_t output_count;
    std::size_t phase;
    /// All its outputs are empty, so there is nothing to run.
    bool is_idle;
  };

  struct OperandSlot {
    Slot slot;
    Operand source;
    Operand::Value value;
  };

  explicit Program(Layout input = {}, int threads = 1) : slots_{std::move(input)}, threads_(threads) {}

  /// Returns the slot of the first output; the others follow it.
  Slot add(std::shared_ptr<const Action> action, Slot input, const std::vector<Layout>& outputs,
           std::optional<Slot> second = std::nullopt);
  /// The same, returning the slots of all the outputs.
  std::vector<Slot> add_all(std::shared_ptr<const Action> action, Slot input,
                            const std::vector<Layout>& outputs, std::optional<Slot> second = std::nullopt);
  Slot add_operand(Operand operand);

  /// Changes what the elements in a slot are taken to mean. Their type and shape must stay.
  void relabel(Slot slot, Layout layout) { slots_.at(slot) = std::move(layout); }

  /// The nodes added from now on are timed apart from those before. A program starts in phase 0.
  void begin_phase() { ++last_phase_; }

  /// Makes `slot` the next result, and returns its place among the results.
  std::size_t keep(Slot slot);

  /// Lets a device give back that result, a picture, as a scan in this coding.
  void offer_as_jpeg(std::size_t result, std::shared_ptr<const JpegCoding> coding) {
    jpeg_codings_.at(result) = std::move(coding);
  }

  /// By value, since `add` moves the layouts.
  Layout layout(Slot slot) const { return slots_.at(slot); }
  int threads() const { return threads_; }
  std::size_t slot_count() const { return slots_.size(); }
  std::size_t phase_count() const { return last_phase_ + 1; }
  const std::vector<Node>& nodes() const { return nodes_; }
  const std::vector<OperandSlot>& operands() const { return operands_; }
  const std::vector<Slot>& results() const { return results_; }
  /// Null unless the result was offered so.
  const std::shared_ptr<const JpegCoding>& jpeg_coding(std::size_t result) const {
    return jpeg_codings_[result];
  }

  /// Whether the node's first output can take over the memory of its input.
  bool runs_in_place(std::size_t node) const;

  /// Whether the value in `slot` comes from the input by actions that only move pixels.
  bool is_moved_input(Slot slot) const;

  /// An upper bound on the memory that a run holds on the host. A device's own scratch may be more.
  std::size_t footprint() const;

  /// Must come before a run on any device. Throws InputError.
  void read_operands(Allocator& memory);

  /// Runs on the calling thread, freeing each value after its last use. `input` is not written to.
  /// `phase_seconds` is empty, or has a total for each phase, which is added to.
  std::vector<Payload> run(Payload input, Allocator& memory, std::span<double> phase_seconds = {}) const;

 private:
  bool is_needed_after(Slot slot, std::size_t node) const;

  std::vector<Layout> slots_;
  std::vector<Node> nodes_;
  std::vector<OperandSlot> operands_;
  std::vector<Slot> results_;
  std::vector<std::shared_ptr<const JpegCoding>> jpeg_codings_;
  int threads_;
  std::size_t last_phase_ = 0;
};

}  // namespace warpline

#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <typeinfo>
#include <vector>

#include "core/annotations.h"
#include "core/buffer.h"
#include "graph/action.h"
#include "graph/codec_action.h"

namespace warpline {

/// An array that a program reads besides its input, such as the file of `--with`. Its layout is known
/// when planning, and its elements are read once there is memory for them.
struct Operand {
  struct Value {
    Buffer data;
    /// It is set if many items read these same bytes, so that a device can keep its copy under this key.
    std::shared_ptr<const void> shared_as;
  };

  Layout layout;
  /// Throws InputError.
  std::function<Value(Allocator&)> read;
  /// It is set if the elements lie on the device that will run the program, and so need no reading.
  const void* on_device = nullptr;
  /// For an image, this is its resolution once it is upright.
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

    /// Actions of one type can share a launch.
    const std::type_info& action_type() const {
      const Action& held = *action;
      return typeid(held);
    }
  };

  struct OperandSlot {
    Slot slot;
    Operand source;
    Operand::Value value;
  };

  /// How a device hands over one result. By default it downloads the elements. A run on the host ignores
  /// this.
  struct Delivery {
    /// If it is set, the result comes down `encoded`, for this action to finish.
    std::shared_ptr<const EncodeAction> encoder;
    /// Otherwise, if this is set, the result comes back `on_device`.
    bool stays_on_device = false;
    /// All such results of a batch lie in one buffer, which saves calls to the device where they are soon
    /// copied.
    bool shares_buffer = false;

    bool is_download() const { return !encoder && !stays_on_device; }
  };

  explicit Program(Layout input = {}, int threads = 1) : slots_{std::move(input)}, threads_(threads) {}

  /// Returns the slot of the first output; the others follow it.
  Slot add(std::shared_ptr<const Action> action, Slot input, const std::vector<Layout>& outputs,
           std::optional<Slot> second = std::nullopt);
  /// Does the same, and returns the slots of all the outputs.
  std::vector<Slot> add_all(std::shared_ptr<const Action> action, Slot input,
                            const std::vector<Layout>& outputs, std::optional<Slot> second = std::nullopt);
  Slot add_operand(Operand operand);

  /// Changes what the elements in a slot are taken to mean. Their type and shape must stay.
  void relabel(Slot slot, Layout layout) { slots_.at(slot) = std::move(layout); }

  /// Makes the picture in `slot` just `part` of itself, by changing the actions that lead to it so that they
  /// compute no more. Returns false, and changes nothing, if they cannot or if any other action reads their
  /// results. The caller must be the slot's only user.
  bool narrow(Slot slot, const Box& part) { return narrow(slot, part, 0); }
  /// The nodes added from now on are timed apart from those before. A program starts in phase 0.
  void begin_phase() { ++last_phase_; }

  /// Makes `slot` the next result, and returns its place among the results.
  std::size_t keep(Slot slot);

  /// Lets a device encode that result. A null `encoder` offers nothing.
  void encode_on_device(std::size_t result, std::shared_ptr<const EncodeAction> encoder) {
    deliveries_.at(result).encoder = std::move(encoder);
  }
  /// Asks a device to keep that result in its own memory.
  void leave_on_device(std::size_t result, bool shares_buffer = false) {
    deliveries_.at(result) = {nullptr, true, shares_buffer};
  }

  /// The layout is returned by value, since `add` moves the layouts.
  Layout layout(Slot slot) const { return slots_.at(slot); }
  int threads() const { return threads_; }
  std::size_t slot_count() const { return slots_.size(); }
  std::size_t phase_count() const { return last_phase_ + 1; }
  const std::vector<Node>& nodes() const { return nodes_; }
  const std::vector<OperandSlot>& operands() const { return operands_; }
  const std::vector<Slot>& results() const { return results_; }
  const Delivery& delivery(std::size_t result) const { return deliveries_[result]; }

  /// Tells whether the node's first output can take over the memory of its input.
  bool runs_in_place(std::size_t node) const;

  /// Tells whether the value in `slot` comes from the input by actions that only move pixels.
  bool is_moved_input(Slot slot) const;

  /// Gives an upper bound on the memory that a run holds on the host. A device's own scratch may be more.
  std::size_t footprint() const;
  /// Gives the part of that which is the scratch memory of an action.
  std::size_t scratch_bytes() const;

  /// This must come before a run on any device. Throws InputError.
  void read_operands(Allocator& memory);

  /// Runs on the calling thread, freeing each value after its last use. `input` lies on the host, and is
  /// not written to. `phase_seconds` is empty, or has a total for each phase, which is added to.
  std::vector<Payload> run(Payload input, Allocator& memory, std::span<double> phase_seconds = {}) const;

 private:
  /// A sample with thousands of parts has as many nodes, so these are kept and not searched for.
  struct Use {
    /// The node whose first output the slot is, if there is one.
    std::optional<std::size_t> maker;
    std::size_t readers = 0;
    std::size_t last_reader = 0;
    bool is_result = false;
  };

  bool narrow(Slot slot, const Box& part, std::size_t readers);
  bool is_needed_after(Slot slot, std::size_t node) const;

  std::vector<Layout> slots_;
  std::vector<Use> uses_{1};
  std::vector<Node> nodes_;
  std::vector<OperandSlot> operands_;
  std::vector<Slot> results_;
  std::vector<Delivery> deliveries_;
  int threads_;
  std::size_t last_phase_ = 0;
};

}  // namespace warpline

#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/pixel_map.h"
#include "graph/step.h"
#include "planning/placement.h"

namespace warpline {

/// What a chain of steps gives for one sample.
struct GraphPlan {
  /// The last step's plan, which has annotations whether or not the step gave any.
  StepPlan last;
  /// The latest value that a step computed or selected, if any did. Resampling alone does not count.
  std::optional<Slot> computed;
  /// This is the input of the last step, from which `Graph::replan_last` starts.
  StepInput last_input;
  /// A graph of the user's steps has one for each step.
  std::vector<Cut> cuts;
  /// The matrix from the pixel centres of the graph's input to those of `last_input`, if there is one.
  std::optional<Homography> map_to_last = kSamePlace;
  /// Among the user's steps, this is the latest picture that a matrix leads to.
  Placement view;

  /// Returns the matrix from the graph's input to the output with that label. If the last step
  /// `is_mapped_by_record`, the record's matrix must follow this one.
  std::optional<Homography> map_to(std::size_t label) const;
};

/// A chain of steps, each of which takes the first output of the one before. It plans the program for one
/// sample, and does not know where samples come from or where results go. Threads may share it.
class Graph {
 public:
  struct Node {
    std::unique_ptr<const Step> step;
    StepTraits traits;
    /// A sample that has no parameters for this step passes it by.
    bool needs_parameters = false;
  };

  /// Each of the user's own steps is timed as a phase, and an error tells which of several it came from.
  explicit Graph(bool has_users_steps = false) : has_users_steps_(has_users_steps) {}

  /// Appends a step, and returns a node that stays where it is. `operands` names those that every sample will
  /// bring for it. Throws UsageError.
  const Node& add(std::unique_ptr<const Step> step, std::span<const std::string_view> operands = {});
  /// Appends a step that only the samples with parameters for it go through.
  void add_conditional(std::unique_ptr<const Step> step);

  const std::deque<Node>& nodes() const { return nodes_; }

  /// Appends the steps' actions to `program`. What `input` tells of decoding holds for the first step, and
  /// what it tells of storing for the last. `arguments` has an entry for each step, or ends early. Throws
  /// InputError.
  GraphPlan plan(Program& program, StepInput input, std::span<const StepArguments> arguments = {}) const;
  /// Does the same where the arguments may have several `parts`, and returns a plan for each.
  std::vector<GraphPlan> plan_parts(Program& program, StepInput input,
                                    std::span<const StepArguments> arguments) const;

  /// Appends the last step once more, for outputs that are not stored as bytes. The arguments that were given
  /// to `plan` must still exist.
  GraphPlan replan_last(Program& program, GraphPlan planned) const;

 private:
  void plan_node(std::size_t index, Program& program, GraphPlan& planned) const;

  bool has_users_steps_;
  std::deque<Node> nodes_;
};

/// The values that a step observes, as results of a program, and the stage that reads them on the host.
struct Observations {
  /// Makes each observed slot of `plan` a result of `program`. With `shares_results`, a slot that is a result
  /// already is not made one again, so a device must not be asked to encode it.
  static Observations keep(Program& program, const StepPlan& plan, bool shares_results = false);

  /// Picks the observed values from all of the program's results.
  Named<Payload> values(std::span<const Payload> results) const;
  /// Makes the preview and the record, if the step has those. Throws InputError.
  HostOutputs host_outputs(std::span<const Payload> results) const;

  /// The index of each value among the program's results.
  Named<std::size_t> indices;
  HostStage host_stage;
};

/// Tells what may come of `inputs` in a step, before any file is read. `known` has the operands that all
/// samples share. With `wants_all` false it stops at the first result. None is left if no input suits the
/// step.
Outlines possible_results(const Graph::Node& node, const Outlines& inputs, const StepArguments& known,
                          bool wants_all);

}  // namespace warpline

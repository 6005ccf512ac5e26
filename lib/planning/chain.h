#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codecs/table/box_table.h"
#include "planning/graph.h"
#include "planning/loading.h"
#include "planning/operand_file.h"
#include "planning/storing.h"

namespace warpline {

/// One of the user's steps, with what its options say about files. The step itself knows of no file.
struct Link {
  const Step* step;
  const StepTraits& traits;
  /// The files or folders of the operands that were given.
  std::vector<OperandSource> operands;
  /// If the step's input is a table, these are the columns to read, or none for the usual ones.
  std::vector<std::string> columns;
  /// Any other file that the step's options came from.
  std::string also_reads;
  /// If it is set, each input has a part for each of its boxes in this table.
  std::shared_ptr<const BoxTable> boxes = nullptr;
};

/// What a run into the caller's memory has, besides its steps and options. Only such a run may have random
/// steps, or no step at all.
struct InMemory {
  /// Each step may have an array in place of the file that its options would name. The list may end early.
  std::vector<std::optional<Payload>> operands;
  /// Pictures are brought to 8 bits before the first step.
  bool loads_8_bits = false;
};

/// The steps of a run on files: those that load a file, the user's own, of which there is at least one, and
/// those that store a result. As a range it holds the user's steps.
class Chain {
 public:
  /// Throws UsageError for a chain that can work on no input. Of operands it reads only the headers, unless
  /// they are pictures that all inputs share. `options` must outlive the chain.
  Chain(const std::vector<StepOptions>& steps, const BatchOptions& options,
        const InMemory* in_memory = nullptr);

  bool loads_8_bits() const { return loads_8_bits_; }
  const Loading& loading() const { return loading_; }
  const Graph& graph() const { return graph_; }
  const Storing& storing(Format format) const;
  /// Returns the table of the one step that has `Link::boxes`, or null.
  const BoxTable* boxes() const;

  std::size_t size() const { return links_.size(); }
  const Link& operator[](std::size_t index) const { return links_[index]; }
  const Link& front() const { return links_.front(); }
  const Link& back() const { return links_.back(); }
  auto begin() const { return links_.begin(); }
  auto end() const { return links_.end(); }
  auto rbegin() const { return links_.rbegin(); }
  auto rend() const { return links_.rend(); }

 private:
  void add(const StepOptions& step, const BatchOptions& options, const Payload* array);

  bool loads_8_bits_;
  Loading loading_;
  Graph graph_{true};
  std::vector<Link> links_;
  /// There is one for each format that can be written.
  std::deque<Storing> storings_;
};

}  // namespace warpline

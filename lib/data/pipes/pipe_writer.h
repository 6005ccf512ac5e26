#pragma once

#include "data/files/file_writer.h"

namespace warpline {

/// Sends the result of a run's one input to standard output, once it is whole.
class PipeWriter final : public Writer {
 public:
  explicit PipeWriter(const Destination& destination) : to_(destination) {}

  std::unique_ptr<Sink> open(const Sample& sample) override;
  void finish(const Sample& sample, Ending ending) override;

 private:
  const Destination& to_;
};

}  // namespace warpline

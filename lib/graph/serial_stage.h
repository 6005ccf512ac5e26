#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <vector>

#include "graph/program.h"

namespace warpline {

/// The part of decoding a file that a device cannot spread over its threads, such as a walk along a stream of
/// codes. A batch of these takes about as long as its slowest item, so the rate depends on how many are in
/// flight. The scheduler therefore runs them in large batches of their own, before there is any memory for
/// the pixels, and only then lets each file join an ordinary batch.
struct SerialStage {
  /// Estimates how long the stage takes on an idle device. It must be above zero.
  std::chrono::microseconds latency;
  /// Its results usually stay on the device. Its footprint is counted as the device memory that the file
  /// holds until it is decoded, and nothing is counted on the host.
  Program program;
  /// This is the input of `program`, usually a part of the loaded file.
  Payload input;
  /// Gives the action that goes on from the program's results, which are ready by then. If it gives null, or
  /// the device could not run the program, the host decodes the file.
  std::function<std::shared_ptr<const DecodeAction>(std::vector<Payload> results)> next;
};

}  // namespace warpline

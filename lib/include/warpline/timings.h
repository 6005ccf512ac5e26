#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#pragma GCC visibility push(default)
namespace warpline {

enum class Stage { read, decode, upload, compute, download, encode, write };

inline constexpr std::array kStages = {Stage::read,     Stage::decode, Stage::upload, Stage::compute,
                                       Stage::download, Stage::encode, Stage::write};

std::string_view name_of(Stage stage);

/// Time spent in one stage, summed over all threads and over all streams.
struct StageTime {
  double host_seconds = 0;
  double device_seconds = 0;
};

using StageTimes = std::array<StageTime, kStages.size()>;

/// The part of the compute stage that one step of a chain took.
struct StepTime {
  std::string name;
  StageTime time;
};

/// One stretch of work, in seconds from the start of the batch.
struct TraceEvent {
  Stage stage = Stage::read;
  double start = 0;
  double end = 0;
  bool on_device = false;
  /// The number of the thread or the stream.
  int track = 0;
  /// On the host this is the sample's number, and on a device the batch's.
  std::size_t id = 0;
  /// How many items shared the work.
  std::size_t items = 1;
};

}  // namespace warpline
#pragma GCC visibility pop

#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "warpline/batch.h"

#pragma GCC visibility push(default)
namespace warpline {

/// Device memory that the caller owns.
struct GpuBuffer {
  void* data = nullptr;
  std::size_t bytes = 0;
};

/// One operation on the caller's device memory, in the order of the caller's stream; see docs/library.md.
/// It keeps its tables from call to call, for inputs of any layout. One thread may use it at a time.
/// Calls throw UsageError for the options and buffers, InputError for the data, and DeviceError.
class GpuOperation {
 public:
  /// `stream` is a `cudaStream_t` of the thread's current GPU, and must outlive this. The options that name
  /// files (`with`, `reference`) stay empty: that array is each call's `second`.
  GpuOperation(const StepOptions& options, void* stream);
  GpuOperation(GpuOperation&& other) noexcept;
  GpuOperation& operator=(GpuOperation&& other) noexcept;
  /// Waits for the stream.
  ~GpuOperation();

  /// What `run` gives, in the order of the same operation's results on the host.
  std::vector<Layout> result_layouts(const Layout& input, const std::optional<Layout>& second = {}) const;

  /// Queues the work. The inputs are not changed, and no result may overlap them. Returns the
  /// results' layouts. With NmsOptions it waits for the stream, and the result may be shorter than planned.
  std::vector<Layout> run(const ArrayView& input, const std::vector<GpuBuffer>& results,
                          const std::optional<ArrayView>& second = {});

  /// This takes the place of `run` for FitOptions, with matches of the shape (N, 4) or (B, N, 4), and for
  /// AlignOptions, with a picture and its reference. It waits for the stream, and warps nothing.
  std::vector<HomographyFit> fit(const ArrayView& input, const std::optional<ArrayView>& second = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpline
#pragma GCC visibility pop

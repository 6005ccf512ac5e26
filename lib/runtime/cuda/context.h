#pragma once

#include <cuda.h>

namespace warpline::gpu {

/// A GPU's primary context, which is the one that the CUDA runtime uses. `cudaSetDevice` would leave it
/// current on a thread that may be the library's caller's, and to set the former device again would start
/// that one.
class Context {
 public:
  /// While it lives, the thread's CUDA calls go to that context. Afterwards they go where they did before.
  class Scope {
   public:
    explicit Scope(const Context& context) noexcept;
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    /// A lost device fails this, and then the next checked call too.
    bool is_pushed_;
  };

  /// Starts that GPU for the life of the process. The runtime must have found it. Throws DeviceError.
  explicit Context(int index);

  /// Makes `event` stand for the work that is now queued on all the context's streams. A driver from before
  /// CUDA 12.5 cannot, and the call then waits for that work. Throws DeviceError.
  void record_all_streams(CUevent event) const;

 private:
  CUcontext context_ = nullptr;
};

}  // namespace warpline::gpu

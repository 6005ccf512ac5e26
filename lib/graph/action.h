#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/buffer.h"
#include "core/layout.h"
#include "warpline/error.h"

namespace warpline {

class Action;

/// What an action works on, on the host.
struct HostCall {
  const Payload& input;
  /// It is empty unless the action was added with a second input.
  const Payload& second;
  /// They arrive allocated, with their planned layouts. An action whose result has a size that depends on
  /// the data plans for the largest, and shrinks the layout.
  std::span<Payload> outputs;
  Allocator& scratch;
  /// This is more than 1 where there are fewer items than threads. The result must not depend on it.
  int threads;
};

/// A view of an array in a device's memory. It owns nothing.
struct DeviceArray {
  Layout layout;
  void* data = nullptr;
  /// An operand that came from the host is still there too.
  const void* on_host = nullptr;
};

/// One action of one item, with its memory on a device. As on the host, an output's layout may be shrunk.
template <typename A>
struct DeviceCall {
  const A& action;
  const DeviceArray* input;
  /// It is null unless the action was added with a second input.
  const DeviceArray* second;
  std::span<DeviceArray> outputs;
  /// Where the host's code would throw for bad data, a launcher sets this, and the other items go on.
  std::optional<InputError>& failure;

  const void* second_data() const { return second != nullptr ? second->data : nullptr; }
};

template <typename A>
using Calls = std::span<const DeviceCall<A>>;

namespace gpu {

#ifdef WARPLINE_HAS_CUDA
constexpr bool kHasLaunchers = true;
#else
constexpr bool kHasLaunchers = false;
#endif

class CudaDevice;
class Stream;

/// The GPU's code for the actions of type `A`.
template <typename A>
struct Launcher {
  /// Queues all the calls of a batch, in few launches.
  void (*launch)(Stream& stream, Calls<A> calls);
  /// If it is set, it throws InputError where this machine lacks something that the action needs.
  void (*check)(const CudaDevice& device, const A& action) = nullptr;
};

/// A `*_launcher.cpp` beside each action specialises this. It has no general definition, so a CUDA build
/// that lacks a launcher does not link.
template <typename A>
Launcher<A> launcher_for();

}  // namespace gpu

/// One unit of computing, planned for one input layout. It holds the plan (weights, maps) that the CPU
/// code and the GPU launcher of its type both follow. It is immutable, so threads may share it. An action
/// derives from `ActionOf`, which binds it to its launcher.
class Action {
 public:
  virtual ~Action() = default;

  /// Computes on the host. It is not called if all the outputs are empty.
  virtual void run(const HostCall& call) const = 0;

  /// Queues `calls` on a GPU. Their actions all have the type of this one.
  virtual void launch(gpu::Stream& stream, Calls<Action> calls) const = 0;
  /// Throws InputError if that GPU cannot run this action.
  virtual void check_launchable(const gpu::CudaDevice& device) const = 0;

  /// Estimates the memory that the plan holds and that `run` takes from `scratch`.
  virtual std::size_t scratch_bytes(int /*threads*/) const { return 0; }

  /// Tells whether the first output may be given the memory of the input, where they are of one size.
  virtual bool works_in_place() const { return false; }

  /// Tells whether each pixel of the first output is a pixel of the input, or else the fill.
  virtual bool only_moves_pixels() const { return false; }
  /// Tells whether each pixel of the output comes from the same pixel of the input alone, at any size.
  virtual bool treats_pixels_alone() const { return false; }
  /// Returns an action that gives the same pixels for just `part` of the output, or null if there is none.
  virtual std::shared_ptr<const Action> narrowed(const Box& /*part*/) const { return nullptr; }
};

/// The base of the action `Self`, whose GPU code is `gpu::launcher_for<Self>`.
template <typename Self>
class ActionOf : public Action {
 public:
  void launch([[maybe_unused]] gpu::Stream& stream, [[maybe_unused]] Calls<Action> calls) const final {
    if constexpr (gpu::kHasLaunchers) {
      std::vector<DeviceCall<Self>> typed;
      typed.reserve(calls.size());
      for (const DeviceCall<Action>& call : calls)
        typed.push_back(
            {static_cast<const Self&>(call.action), call.input, call.second, call.outputs, call.failure});
      gpu::launcher_for<Self>().launch(stream, typed);
    }
  }

  void check_launchable([[maybe_unused]] const gpu::CudaDevice& device) const final {
    if constexpr (gpu::kHasLaunchers) {
      if (const auto check = gpu::launcher_for<Self>().check) check(device, static_cast<const Self&>(*this));
    }
  }

 private:
  // Only `Self` can derive from this, so an action cannot name another's launcher by mistake.
  friend Self;
  ActionOf() = default;
};

}  // namespace warpline

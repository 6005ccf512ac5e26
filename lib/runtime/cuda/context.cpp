#include "runtime/cuda/context.h"

#include <fmt/format.h>

#include "core/shared_library.h"
#include "warpline/error.h"

namespace warpline::gpu {
namespace {

/// The driver is not linked, so that the program runs without one.
struct Driver : SharedLibrary {
  Driver() : SharedLibrary({"libcuda.so.1"}) {}

  decltype(&cuDeviceGet) get_device = find<decltype(get_device)>("cuDeviceGet");
  decltype(&cuDevicePrimaryCtxRetain) retain = find<decltype(retain)>("cuDevicePrimaryCtxRetain");
  decltype(&cuCtxPushCurrent) push = find<decltype(push)>("cuCtxPushCurrent_v2");
  decltype(&cuCtxPopCurrent) pop = find<decltype(pop)>("cuCtxPopCurrent_v2");
  decltype(&cuCtxSynchronize) synchronise = find<decltype(synchronise)>("cuCtxSynchronize");
  CUresult (*record)(CUcontext, CUevent) = find<decltype(record)>("cuCtxRecordEvent");
  decltype(&cuGetErrorString) describe = find<decltype(describe)>("cuGetErrorString");
};

const Driver& driver() {
  static const Driver loaded;
  return loaded;
}

void check_driver(CUresult status, const char* doing = "starting the device") {
  if (status == CUDA_SUCCESS) return;
  const char* words = nullptr;
  throw DeviceError(fmt::format(
      "{} while {}", driver().describe(status, &words) == CUDA_SUCCESS ? words : "an unknown error", doing));
}

}  // namespace

Context::Context(int index) {
  if (driver().describe == nullptr) throw DeviceError("libcuda.so.1 cannot be loaded");
  CUdevice device = 0;
  check_driver(driver().get_device(&device, index));
  check_driver(driver().retain(&context_, device));
}

void Context::record_all_streams(CUevent event) const {
  check_driver(driver().record != nullptr ? driver().record(context_, event) : driver().synchronise(),
               "releasing an array");
}

Context::Scope::Scope(const Context& context) noexcept
    : is_pushed_(driver().push(context.context_) == CUDA_SUCCESS) {}

Context::Scope::~Scope() {
  if (CUcontext popped = nullptr; is_pushed_) driver().pop(&popped);
}

}  // namespace warpline::gpu

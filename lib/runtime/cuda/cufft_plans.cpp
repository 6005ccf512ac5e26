#include "runtime/cuda/cufft_plans.h"

#include <cufftXt.h>

#include <algorithm>

#include "core/error.h"
#include "core/shared_library.h"
#include "runtime/cuda/stream.h"

namespace warpline::gpu {
namespace {

std::string library_name() {
  return fmt::format("libcufft.so.{}", CUFFT_VER_MAJOR);
}

struct Library : SharedLibrary {
  Library() : SharedLibrary({library_name(), "/usr/local/cuda/lib64/" + library_name()}) {}

  decltype(&cufftCreate) create = find<decltype(create)>("cufftCreate");
  decltype(&cufftDestroy) destroy = find<decltype(destroy)>("cufftDestroy");
  decltype(&cufftSetAutoAllocation) set_auto_allocation =
      find<decltype(set_auto_allocation)>("cufftSetAutoAllocation");
  decltype(&cufftMakePlanMany64) make_plan = find<decltype(make_plan)>("cufftMakePlanMany64");
  decltype(&cufftSetStream) set_stream = find<decltype(set_stream)>("cufftSetStream");
  decltype(&cufftSetWorkArea) set_work_area = find<decltype(set_work_area)>("cufftSetWorkArea");
  decltype(&cufftXtExec) execute = find<decltype(execute)>("cufftXtExec");
};

const Library& library() {
  static const Library loaded;
  return loaded;
}

void check_cufft(cufftResult status, const char* doing) {
  if (status == CUFFT_SUCCESS) return;
  const std::string message = fmt::format("cuFFT error {} while {}", static_cast<int>(status), doing);
  if (status == CUFFT_ALLOC_FAILED) throw DeviceOutOfMemory(message);
  throw DeviceError(message);
}

}  // namespace

CufftPlans::~CufftPlans() {
  for (const Plan& plan : plans_) library().destroy(plan.handle);  // A lost device is reported elsewhere.
}

void CufftPlans::require_library() {
  if (library().execute == nullptr) {
    fail(ErrorCode::unsupported, "on a GPU this transform needs {}, which is not installed; try `device` cpu",
         library_name());
  }
}

const CufftPlans::Plan& CufftPlans::plan_for(Stream& stream, const Recipe& recipe) {
  constexpr std::size_t kMostPlans = 16;
  const auto found = std::ranges::find(plans_, recipe, &Plan::recipe);
  if (found != plans_.end()) {
    plans_.splice(plans_.begin(), plans_, found);
    return plans_.front();
  }
  if (plans_.size() == kMostPlans) {
    check(cudaStreamSynchronize(stream.get()), "waiting for a plan to fall idle");
    const cufftHandle oldest = plans_.back().handle;
    plans_.pop_back();
    check_cufft(library().destroy(oldest), "freeing a plan");
  }
  cufftHandle handle = 0;
  check_cufft(library().create(&handle), "creating a plan");
  // Listed at once so that it is freed, but with no recipe until it is whole.
  Plan& plan = plans_.emplace_front(Plan{{}, handle, 0});
  long long length = recipe.length;
  check_cufft(library().set_auto_allocation(handle, 0), "creating a plan");
  check_cufft(library().make_plan(handle, 1, &length, nullptr, 1, 0, nullptr, 1, 0, CUFFT_Z2Z, recipe.count,
                                  &plan.work_bytes),
              "making a plan");
  check_cufft(library().set_stream(handle, stream.get()), "making a plan");
  // cuFFT sets a plan up on the device behind our stream's back. On a busy GPU, a transform that did not
  // wait for that would fault.
  check(cudaDeviceSynchronize(), "making a plan");
  plan.recipe = recipe;
  return plan;
}

void CufftPlans::transform(Stream& stream, const Recipe& recipe, void* points) {
  const Plan& plan = plan_for(stream, recipe);
  const Stream::Scratch work = stream.scratch(plan.work_bytes);
  check_cufft(library().set_work_area(plan.handle, work.get()), "transforming");
  check_cufft(library().execute(plan.handle, points, points, CUFFT_FORWARD), "transforming");
}

}  // namespace warpline::gpu

// The library's operations on host memory.

#include "engine/steps.h"

namespace warpline {
namespace {

std::vector<Array> run_on_host(const ArrayView& input, const StepOptions& options) {
  Program program(input.layout);
  const Steps steps = make_steps({options}, UINT64_MAX);
  for (const Slot slot : steps.front()->plan(program, {})) program.keep(slot);
  std::vector<Array> arrays;
  for (const Payload& result :
       program.run({input.layout, Buffer::borrow(input.data, input.layout.bytes())}, heap())) {
    arrays.push_back({result.layout, {result.data.data(), result.data.data() + result.layout.bytes()}});
  }
  return arrays;
}

}  // namespace

std::vector<Array> resize(const ArrayView& input, const ResizeOptions& options) {
  return run_on_host(input, options);
}

Array dct(const ArrayView& input, const DctOptions& options) {
  return std::move(run_on_host(input, options).front());
}

}  // namespace warpline

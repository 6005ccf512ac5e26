#include "warpline/resize.h"

#include "engine/steps.h"

namespace warpline {

std::vector<Array> resize(const ArrayView& input, const ResizeOptions& options) {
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

}  // namespace warpline

#include "engine/devices.h"

#include <algorithm>

#include "core/paths.h"
#include "gpu/cuda.h"
#include "io/formats.h"

namespace warpline {
namespace {

/// The time that one core would take, from the sizes of an even sample of the inputs.
double estimated_core_seconds(const std::vector<Input>& inputs) {
  constexpr std::size_t kSamples = 64;
  // Resizing to a third on a server core, in bytes of input a second.
  constexpr double kCompressedRate = 25e6;
  constexpr double kUncompressedRate = 1e9;
  const std::size_t stride = divide_up(inputs.size(), kSamples);
  double seconds = 0;
  for (std::size_t i = 0; i < inputs.size(); i += stride) {
    const double rate =
        is_uncompressed_extension(extension_of(inputs[i].path)) ? kUncompressedRate : kCompressedRate;
    if (const auto status = status_of(inputs[i].path))
      seconds += static_cast<double>(status->size * stride) / rate;
  }
  return seconds;
}

/// The threads decode and encode either way, so a GPU saves only their share of computing, about a
/// quarter; and it takes about 0.4 s to start and stop.
bool is_worth_a_gpu(const Chain& chain, const std::vector<Input>& inputs, int threads) {
  constexpr double kBreakEvenSeconds = 1.5;
  const double computing = chain.back().traits.core_seconds_per_input * static_cast<double>(inputs.size());
  return estimated_core_seconds(inputs) + 3 * computing > kBreakEvenSeconds * threads;
}

}  // namespace

void choose_devices(const DeviceChoice& choice, const Chain& chain, const std::vector<Input>& inputs,
                    ScheduleOptions& schedule, BatchObserver& observer) {
  const std::size_t staging_bytes = schedule.memory_bytes;
  if (choice.kind == DeviceChoice::Kind::cuda)
    schedule.required_device = start_cuda_device(choice.index, staging_bytes);
  if (choice.kind != DeviceChoice::Kind::automatic ||
      std::ranges::none_of(chain, [](const Link& link) { return link.traits.gains_from_gpu; }) ||
      !is_worth_a_gpu(chain, inputs, schedule.threads))
    return;

  const auto start_any = [staging_bytes] {
    return cuda_gpus().gpus.empty() ? nullptr : start_cuda_device(0, staging_bytes);
  };
  if (std::ranges::all_of(chain, [](const Link& link) { return link.traits.is_same_on_any_device; }) &&
      std::ranges::none_of(inputs,
                           [](const Input& input) { return may_hold_floats(extension_of(input.path)); })) {
    schedule.optional_device = start_any;
    return;
  }
  // Floats may differ between devices, so timing must not decide which of them computes an input.
  try {
    schedule.required_device = start_any();
  } catch (const DeviceError& error) {
    observer.warned(std::string(error.what()) + "; the CPU does the work");
  }
}

}  // namespace warpline

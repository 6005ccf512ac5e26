#include "engine/devices.h"

#include <algorithm>

#include "core/paths.h"
#include "gpu/cuda.h"
#include "io/formats.h"

namespace warpline {
namespace {

/// The time of one core that a GPU would save, from the sizes of an even sample of the inputs.
double core_seconds_saved(const Chain& chain, const std::vector<Input>& inputs) {
  constexpr std::size_t kSamples = 64;
  // Resizing to a third on a server core, in bytes of input a second.
  constexpr double kCompressedRate = 25e6;
  constexpr double kUncompressedRate = 1e9;
  // The threads decode and encode all but JPEG either way.
  constexpr double kShareOfComputing = 0.25;
  const std::size_t stride = divide_up(inputs.size(), kSamples);
  double seconds = (1 - kShareOfComputing) * chain.back().traits.core_seconds_per_input *
                   static_cast<double>(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); i += stride) {
    const std::string_view extension = extension_of(inputs[i].path);
    const double rate = is_uncompressed_extension(extension) ? kUncompressedRate : kCompressedRate;
    const double share = format_named_by(extension) == Format::jpg ? 1 : kShareOfComputing;
    if (const auto status = status_of(inputs[i].path))
      seconds += share * static_cast<double>(status->size * stride) / rate;
  }
  return seconds;
}

bool is_worth_a_gpu(const Chain& chain, const std::vector<Input>& inputs, int threads) {
  constexpr double kSecondsToStartAndStop = 0.375;
  return core_seconds_saved(chain, inputs) > kSecondsToStartAndStop * threads;
}

}  // namespace

StartingDevice start_named_device(const DeviceChoice& choice, std::size_t staging_bytes) {
  if (choice.kind != DeviceChoice::Kind::cuda) return {};
  return std::async(std::launch::async | std::launch::deferred, start_cuda_device, choice.index,
                    staging_bytes);
}

void choose_devices(const Chain& chain, const std::vector<Input>& inputs, ScheduleOptions& schedule,
                    BatchObserver& observer) {
  const std::size_t staging_bytes = schedule.memory_bytes;
  if (std::ranges::none_of(chain, [](const Link& link) { return link.traits.gains_from_gpu; }) ||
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

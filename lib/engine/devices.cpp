#include "engine/devices.h"

#include <algorithm>
#include <cmath>

#include "codecs/formats.h"
#include "core/paths.h"
#include "runtime/cuda.h"

namespace warpline {
namespace {

std::uint64_t size_on_disk(const Input& input) {
  if (input.held) return input.held->content.size();
  const auto status = status_of(input.path);
  return status ? status->size : 0;
}

/// The time of one core that a GPU would save, from the sizes of an even sample of the inputs.
double core_seconds_saved(const Chain& chain, const std::vector<Input>& inputs, const Indices& chosen) {
  constexpr std::size_t kSamples = 64;
  // Resizing to a third on a server core, in bytes of input a second.
  constexpr double kCompressedRate = 25e6;
  constexpr double kUncompressedRate = 1e9;
  // The threads decode most formats either way. The device does decode PNG, but a core takes its bytes four
  // times as fast as those of a JPEG, which comes to the same saving.
  constexpr double kShareOfComputing = 0.25;
  const std::size_t stride = divide_up(chosen.size(), kSamples);
  double seconds = (1 - kShareOfComputing) * chain.back().traits.device.core_seconds_per_input *
                   static_cast<double>(chosen.size());
  for (std::size_t i = 0; i < chosen.size(); i += stride) {
    const Input& input = inputs[chosen[i]];
    // The length of an archive in a pipe is not known, and most are long.
    if (input.held && input.held->is_start_of_pipe) return INFINITY;
    const std::string_view extension = extension_of(input.relative());
    const double rate = is_uncompressed_extension(extension) ? kUncompressedRate : kCompressedRate;
    const double share =
        input.is_archive || format_named_by(extension) == Format::jpg ? 1 : kShareOfComputing;
    seconds += share * static_cast<double>(size_on_disk(input) * stride) / rate;
  }
  return seconds;
}

bool is_worth_a_gpu(const Chain& chain, const std::vector<Input>& inputs, const Indices& chosen,
                    int threads) {
  constexpr double kSecondsToStartAndStop = 0.375;
  return core_seconds_saved(chain, inputs, chosen) > kSecondsToStartAndStop * threads;
}

}  // namespace

StartingDevice start_named_device(const DeviceChoice& choice, std::size_t staging_bytes) {
  if (choice.kind != DeviceChoice::Kind::cuda) return {};
  return std::async(std::launch::async | std::launch::deferred, start_cuda_device, choice.index,
                    staging_bytes);
}

GpuUse gpu_use_for(const Chain& chain, const std::vector<Input>& inputs, int threads) {
  if (std::ranges::none_of(chain, [](const Link& link) { return link.traits.device.gains_from_gpu; }))
    return GpuUse::never;
  if (std::ranges::all_of(chain, [](const Link& link) { return link.traits.device.is_same_on_any_device; }) &&
      std::ranges::none_of(
          inputs, [](const Input& input) { return may_hold_floats(extension_of(input.relative())); }))
    return GpuUse::beside_cpu;
  return is_worth_a_gpu(chain, inputs, all_of(inputs), threads) ? GpuUse::for_all : GpuUse::never;
}

void choose_devices(GpuUse use, const Chain& chain, const std::vector<Input>& inputs, const Indices& left,
                    ScheduleOptions& schedule, Progress& progress) {
  if (use == GpuUse::never || left.empty()) return;
  const auto start_any = [staging_bytes = schedule.memory_bytes] {
    return cuda_gpus().gpus.empty() ? nullptr : start_cuda_device(0, staging_bytes);
  };
  if (use == GpuUse::beside_cpu) {
    if (is_worth_a_gpu(chain, inputs, left, schedule.threads)) schedule.optional_device = start_any;
    return;
  }
  try {
    schedule.required_device = start_any();
    schedule.host_takes_refused = true;
  } catch (const DeviceError& error) {
    progress.warn(std::string(error.what()) + "; the CPU does the work");
  }
}

}  // namespace warpline

#pragma once

#include <chrono>
#include <memory>

#include "codecs/staged/stage_runner.h"
#include "core/layout.h"
#include "graph/serial_stage.h"

// Some formats are decoded in two parts: a serial one, which gives each file only a few warps, and a parallel
// one, which makes the pixels. A **plan** describes one file, is immutable, and has:
//   coded()                  the Buffer of the file's bytes that a device needs
//   latency()                an estimate of the serial part's time on an idle GPU
//   scratch_bytes()          an estimate of what the serial part takes from its runner
//   Job place_job(kept)      a job with the arrays that the serial part leaves for the parallel one. It asks
//                            for the same sizes in the same order each time.
//   run_serial_part(runner, items), run_parallel_part(runner, items)
//                            which are static, and take a span of `DecodeItem`

namespace warpline {

template <typename Plan>
struct DecodeItem {
  const Plan* plan;
  typename Plan::Job job;
  /// The serial part reads this copy of `plan->coded()`, in memory like a runner's.
  const std::uint8_t* coded = nullptr;
  /// The parallel part stores the pixels, or else sets this flag, which must start as 0.
  std::uint8_t* pixels = nullptr;
  int* is_irregular = nullptr;
};

/// Gives the plan's job, with its kept arrays in one piece of memory.
template <typename Plan>
DecodeItem<Plan> item_in(const Plan& plan, void* kept) {
  std::size_t used = 0;
  return {&plan, plan.place_job(carve(kept, used))};
}

/// Runs the serial part alone. Its input is the coded bytes, and its output is all the kept arrays.
template <typename Plan>
class SerialPartAction final : public ActionOf<SerialPartAction<Plan>> {
 public:
  explicit SerialPartAction(std::shared_ptr<const Plan> plan) : plan_(std::move(plan)) {}

  const Plan& plan() const { return *plan_; }
  std::size_t scratch_bytes(int /*threads*/) const override { return plan_->scratch_bytes(); }

  void run(const HostCall& call) const override {
    HostRunner runner(call.scratch);
    DecodeItem<Plan> item = item_in(*plan_, call.outputs[0].data.data());
    item.coded = static_cast<const std::uint8_t*>(runner.upload(call.input.data.view()));
    Plan::run_serial_part(runner, std::span(&item, 1));
  }

 private:
  std::shared_ptr<const Plan> plan_;
};

/// A serial part that takes no longer than this runs in an ordinary batch. That saves the file a second trip
/// through the scheduler, which would bound the rate of small files.
inline constexpr std::chrono::microseconds kLongestQuickPart{4000};

/// Runs both parts, or the parallel one if the serial one has left its arrays in `kept`.
template <typename Plan>
class TwoPartDecodeAction final : public DecodeActionOf<TwoPartDecodeAction<Plan>> {
 public:
  explicit TwoPartDecodeAction(std::shared_ptr<const Plan> plan,
                               std::shared_ptr<const DeviceBuffer> kept = nullptr)
      : plan_(std::move(plan)), kept_(std::move(kept)) {}

  const Plan& plan() const { return *plan_; }
  const DeviceBuffer* kept() const { return kept_.get(); }

  std::size_t upload_bytes() const override { return kept_ ? 0 : plan_->coded().size(); }

  std::shared_ptr<const SerialStage> serial_stage() const override {
    return kept_ || plan_->latency() <= kLongestQuickPart ? nullptr : serial_part();
  }

  /// Gives the serial part as a stage of its own, however short it is.
  std::shared_ptr<const SerialStage> serial_part() const {
    const auto bytes = [](std::size_t count) {
      return Layout{ElementType::u8, {static_cast<std::int64_t>(count)}};
    };
    std::size_t kept_bytes = 0;
    plan_->place_job(carve(nullptr, kept_bytes));
    const Payload input{bytes(plan_->coded().size()), plan_->coded()};
    Program program(input.layout);
    program.leave_on_device(program.keep(
        program.add(std::make_shared<SerialPartAction<Plan>>(plan_), Program::kInput, {bytes(kept_bytes)})));
    const auto next = [plan = plan_](std::vector<Payload> results) {
      return std::make_shared<TwoPartDecodeAction>(plan, std::move(results.front().on_device));
    };
    return std::make_shared<SerialStage>(SerialStage{plan_->latency(), std::move(program), input, next});
  }

 private:
  std::shared_ptr<const Plan> plan_;
  std::shared_ptr<const DeviceBuffer> kept_;
};

}  // namespace warpline

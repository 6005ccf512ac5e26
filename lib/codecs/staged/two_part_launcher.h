#pragma once

#include "codecs/staged/two_part_decoder.h"
#include "runtime/cuda/stage_runner.h"

// The GPU's side of two_part_decoder.h, with which a codec's launcher binds its plan.

namespace warpline::gpu {

template <typename Plan>
void launch_serial_parts(Stream& stream, Calls<SerialPartAction<Plan>> calls) {
  std::vector<DecodeItem<Plan>> items;
  for (const auto& call : calls) {
    items.push_back(item_in(call.action.plan(), call.outputs[0].data));
    items.back().coded = static_cast<const std::uint8_t*>(call.input->data);
  }
  StageRunner runner(stream);
  Plan::run_serial_part(runner, std::span(items));
}

template <typename Plan>
class TwoPartDecodeBatch final : public DecodeBatchOf<TwoPartDecodeAction<Plan>> {
 public:
  explicit TwoPartDecodeBatch(Stream& stream) : stream_(stream), runner_(stream) {}

  void add_item(const TwoPartDecodeAction<Plan>& action, const DeviceArray& pixels) override {
    const Plan& plan = action.plan();
    if (action.kept() != nullptr) {
      items_.push_back(item_in(plan, action.kept()->data()));
    } else {
      items_.push_back({&plan, plan.place_job(scratch_of(runner_)),
                        static_cast<const std::uint8_t*>(stream_.allocate(plan.coded().size()))});
    }
    items_.back().pixels = static_cast<std::uint8_t*>(pixels.data);
  }

  void upload() override {
    for (const DecodeItem<Plan>& item : items_) {
      if (item.coded != nullptr)
        stream_.copy_up(const_cast<std::uint8_t*>(item.coded), item.plan->coded().view());
    }
  }

  void launch() override {
    const std::size_t bytes = items_.size() * sizeof(int);
    auto* const flags = static_cast<int*>(runner_.zeroed(bytes));
    is_irregular_ = static_cast<int*>(stream_.landing(bytes));
    for (std::size_t i = 0; i < items_.size(); ++i) items_[i].is_irregular = flags + i;
    const auto begun =
        std::partition(items_.begin(), items_.end(), [](const auto& item) { return item.coded != nullptr; });
    if (begun != items_.begin()) Plan::run_serial_part(runner_, std::span(items_.begin(), begun));
    Plan::run_parallel_part(runner_, std::span(items_));
    stream_.download(is_irregular_, flags, bytes);
  }

  bool needs_host(std::size_t item) const override { return is_irregular_[item] != 0; }

 private:
  Stream& stream_;
  StageRunner runner_;
  std::vector<DecodeItem<Plan>> items_;
  int* is_irregular_ = nullptr;
};

}  // namespace warpline::gpu

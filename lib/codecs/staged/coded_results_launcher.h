#pragma once

#include <vector>

#include "runtime/cuda/stream.h"

namespace warpline::gpu {

/// The memory for what an encoder makes of a batch. All of it lies together, so that one copy brings it down.
class CodedResults {
 public:
  explicit CodedResults(Stream& stream) : stream_(stream) {}

  /// `coded` outlives this, and gets the next item's bytes.
  void add(Buffer& coded) { results_.push_back(&coded); }

  /// Gives each item `size_of(item)` bytes of zeros on the device, at a multiple of 16.
  template <typename SizeOf>
  std::vector<std::uint32_t*> place(SizeOf size_of) {
    std::vector<std::size_t> offsets = {0};
    for (std::size_t i = 0; i < results_.size(); ++i)
      offsets.push_back(offsets.back() + round_up<std::size_t>(size_of(i), 16));
    on_device_ = stream_.allocate(offsets.back());
    on_host_ = stream_.device().staging().allocate(offsets.back());
    stream_.clear(on_device_, on_host_.size());
    std::vector<std::uint32_t*> words;
    for (std::size_t i = 0; i < results_.size(); ++i) {
      words.push_back(static_cast<std::uint32_t*>(on_device_) + offsets[i] / 4);
      *results_[i] = on_host_.part(offsets[i], size_of(i));
    }
    return words;
  }

  void download() { stream_.download(on_host_.data(), on_device_, on_host_.size()); }

 private:
  Stream& stream_;
  std::vector<Buffer*> results_;
  void* on_device_ = nullptr;
  Buffer on_host_;
};

}  // namespace warpline::gpu

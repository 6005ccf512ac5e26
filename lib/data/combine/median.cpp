#include "data/combine/median.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "core/byte_order.h"
#include "io/spool.h"
#include "ops/convert/convert.h"

namespace warpline {
namespace {

class Median final : public Reduction {
 public:
  Median(const Layout& canvas, std::size_t memory_bytes)
      : canvas_(canvas), channels_(pictures_of(canvas).channels), room_(memory_bytes) {}

  void add(const Layer& layer, const Buffer& samples) override {
    if (samples.size() <= room_) {
      room_ -= samples.size();
      layers_.push_back({layer, InputFile(Buffer(copy_of(samples.view())))});
      return;
    }
    const std::uint64_t start = spool_.size();
    spool_.append(samples.view());
    layers_.push_back({layer, spool_.content().part(start, samples.size())});
  }

  void read_row(std::int64_t row, std::span<double> values) const override {
    constexpr std::size_t kTileBytes = 4 * kMiB;
    const auto width = std::ssize(values) / channels_;
    const auto tile = static_cast<std::int64_t>(
        std::max<std::size_t>(kTileBytes / (layers_.size() * channels_ * size_of(canvas_.type)), 1));
    for (std::int64_t left = 0; left < width; left += tile) {
      math::visit_sample_type(canvas_.type, [&](auto type) {
        read_tile<typename decltype(type)::Type>(row, {left, std::min(left + tile, width)},
                                                 values.data() + left * channels_);
      });
    }
  }

 private:
  struct Stored {
    Layer layer;
    InputFile samples;
  };

  /// Each layer that touches the tile gives a row of a matrix. What it lacks is sorted to the end.
  template <typename T>
  void read_tile(std::int64_t row, Coverage::Span tile, double* values) const {
    constexpr T kLast =
        std::is_integral_v<T> ? std::numeric_limits<T>::max() : std::numeric_limits<T>::infinity();
    const std::int64_t length = (tile.end - tile.first) * channels_;
    std::vector<T> matrix;
    matrix.reserve(length * layers_.size());
    // At first these are the changes from each column's count to the next one's.
    std::vector<std::int64_t> counts(length + 1);
    for (const auto& [layer, samples] : layers_) {
      const Coverage::Span whole = layer.coverage.span_of(row);
      const std::int64_t left = std::max(whole.first, tile.first);
      const std::int64_t first = (left - tile.first) * channels_;
      const std::int64_t end = (std::min(whole.end, tile.end) - tile.first) * channels_;
      if (first >= end) continue;
      T* own = &*matrix.insert(matrix.end(), length, kLast);
      const Box& box = layer.coverage.box();
      samples.read(((row - box.top) * box.size.width + left - box.left) * channels_ * sizeof(T),
                   {reinterpret_cast<std::uint8_t*>(own + first), (end - first) * sizeof(T)});
      ++counts[first];
      --counts[end];
      const SampleWeights<T> weights(canvas_, layer);
      for (std::int64_t pixel = first; pixel < end && !weights.are_all_one(); pixel += channels_) {
        for (int c = 0; c < channels_; ++c) {
          if (weights.of(own + pixel, c) > 0) continue;
          own[pixel + c] = kLast;
          --counts[pixel + c];
          ++counts[pixel + c + 1];
        }
      }
    }
    sort_columns(canvas_.type, matrix.data(), std::ssize(matrix) / length, length);
    for (std::int64_t i = 0, count = 0; i < length; ++i) {
      count += counts[i];
      values[i] = count == 0 ? NAN
                             : std::midpoint<double>(matrix[(count - 1) / 2 * length + i],
                                                     matrix[count / 2 * length + i]);
    }
  }

  Layout canvas_;
  int channels_;
  std::size_t room_;
  Spool spool_{0};
  std::vector<Stored> layers_;
};

}  // namespace

std::unique_ptr<Reduction> make_median(const Layout& canvas, std::size_t memory_bytes) {
  return std::make_unique<Median>(canvas, memory_bytes);
}

}  // namespace warpline

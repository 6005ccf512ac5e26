#include "ops/combine/reduction.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "core/thread_pool.h"
#include "kernels/convert/convert.h"

namespace warpline {
namespace {

/// Keeps a number for each sample, and changes it with each layer.
class RunningReduction : public Reduction {
 protected:
  RunningReduction(const Layout& canvas, int threads)
      : canvas_(canvas),
        channels_(pictures_of(canvas).channels),
        row_samples_(pictures_of(canvas).width * channels_),
        threads_(threads) {}

  /// Returns `value` for each sample of the canvas.
  template <typename T>
  Buffer filled_with(T value) const {
    const std::int64_t samples = product(canvas_.shape);
    Buffer values = heap().allocate(samples * sizeof(T));
    parallel_for(samples, useful_threads(samples, threads_), [&](std::int64_t first, std::int64_t end) {
      std::fill(values.as<T>() + first, values.as<T>() + end, value);
    });
    return values;
  }

  /// Calls `take(weights, samples, row, span)` for the covered part of each row, on several threads.
  template <typename Take>
  void for_each_row(const Layer& layer, const Buffer& samples, Take take) const {
    const Box& box = layer.coverage.box();
    math::visit_sample_type(canvas_.type, [&](auto type) {
      using T = typename decltype(type)::Type;
      const SampleWeights<T> weights(canvas_, layer);
      parallel_for(box.size.height, useful_threads(box.size.width * box.size.height * channels_, threads_),
                   [&](std::int64_t first, std::int64_t end) {
                     for (std::int64_t y = first; y < end; ++y) {
                       const Coverage::Span span = layer.coverage.span_of(box.top + y);
                       if (span.first < span.end)
                         take(
                             weights,
                             samples.as<const T>() + (y * box.size.width + span.first - box.left) * channels_,
                             box.top + y, span);
                     }
                   });
    });
  }

  std::int64_t index_of(std::int64_t row, std::int64_t column) const {
    return row * row_samples_ + column * channels_;
  }

  Layout canvas_;
  int channels_;
  std::int64_t row_samples_;
  int threads_;
};

class Mean final : public RunningReduction {
 public:
  Mean(const Layout& canvas, bool feathers, int threads)
      : RunningReduction(canvas, threads), feathers_(feathers) {}

  /// Whether the layer can be summed as integers, with no weights.
  static bool is_plain(const Layout& canvas, bool feathers, const Layer& layer) {
    bool are_all_one = false;
    math::visit_sample_type(canvas.type, [&](auto type) {
      are_all_one = SampleWeights<typename decltype(type)::Type>(canvas, layer).are_all_one();
    });
    return are_all_one && !feathers;
  }

  void add(const Layer& layer, const Buffer& samples) override {
    if (is_plain(canvas_, feathers_, layer) && plain_.size() < kMostPlainLayers)
      return add_plain(layer, samples);
    if (sums_.size() == 0) {
      sums_ = filled_with(0.0);
      weights_ = filled_with(0.0);
    }
    for_each_row(layer, samples,
                 [&](const auto& weights, const auto* from, std::int64_t row, Coverage::Span span) {
                   double* sums = sums_.as<double>() + index_of(row, span.first);
                   double* totals = weights_.as<double>() + index_of(row, span.first);
                   for (std::int64_t x = span.first; x < span.end;
                        ++x, from += channels_, sums += channels_, totals += channels_) {
                     const double feather = feathers_ ? layer.coverage.feather_at(x, row) : 1;
                     for (int c = 0; c < channels_; ++c) {
                       const double weight = feather * weights.of(from, c);
                       sums[c] += weight > 0 ? weight * from[c] : 0;
                       totals[c] += weight;
                     }
                   }
                 });
  }

  void read_row(std::int64_t row, std::span<double> values) const override {
    std::vector<std::int64_t> counts(row_samples_ / channels_ + 1);
    for (const Coverage& coverage : plain_) {
      const Coverage::Span span = coverage.span_of(row);
      ++counts[span.first];
      --counts[span.end];
    }
    std::partial_sum(counts.begin(), counts.end(), counts.begin());
    const std::int64_t start = index_of(row, 0);
    for (std::int64_t x = 0, i = 0; i < row_samples_; ++x) {
      for (int c = 0; c < channels_; ++c, ++i) {
        double total = static_cast<double>(counts[x]);
        double sum = plain_.empty() ? 0 : plain_sums_.as<const std::uint32_t>()[start + i];
        if (sums_.size() > 0) {
          total += weights_.as<const double>()[start + i];
          sum += sums_.as<const double>()[start + i];
        }
        values[i] = total > 0 ? sum / total : NAN;
      }
    }
  }

 private:
  /// The sum of this many samples of 16 bits fits 32.
  static constexpr std::size_t kMostPlainLayers = 1 << 16;

  void add_plain(const Layer& layer, const Buffer& samples) {
    if (plain_.empty()) plain_sums_ = filled_with(std::uint32_t{0});
    plain_.push_back(layer.coverage);
    for_each_row(layer, samples,
                 [&](const auto& /*weights*/, const auto* from, std::int64_t row, Coverage::Span span) {
                   std::uint32_t* sums = plain_sums_.as<std::uint32_t>() + index_of(row, span.first);
                   std::transform(from, from + (span.end - span.first) * channels_, sums, sums,
                                  [](auto sample, std::uint32_t sum) {
                                    return sum + static_cast<std::uint32_t>(sample);
                                  });
                 });
  }

  bool feathers_;
  /// These layers are integers that count 1 wherever they cover, so they need no weights and no doubles.
  std::vector<Coverage> plain_;
  Buffer plain_sums_;
  /// These are the sums of the other layers and of their weights, if there are any.
  Buffer sums_;
  Buffer weights_;
};

class Maximum final : public RunningReduction {
 public:
  Maximum(const Layout& canvas, int threads)
      : RunningReduction(canvas, threads), values_(filled_with<double>(NAN)) {}

  void add(const Layer& layer, const Buffer& samples) override {
    for_each_row(
        layer, samples, [&](const auto& weights, const auto* from, std::int64_t row, Coverage::Span span) {
          double* most = values_.as<double>() + index_of(row, span.first);
          const std::int64_t count = (span.end - span.first) * channels_;
          const auto raise = [](double value, double so_far) { return so_far >= value ? so_far : value; };
          if (weights.are_all_one()) {
            std::transform(from, from + count, most, most, raise);
            return;
          }
          for (std::int64_t i = 0; i < count; i += channels_) {
            for (int c = 0; c < channels_; ++c) {
              if (weights.of(from + i, c) > 0) most[i + c] = raise(from[i + c], most[i + c]);
            }
          }
        });
  }

  void read_row(std::int64_t row, std::span<double> values) const override {
    std::copy_n(values_.as<const double>() + index_of(row, 0), row_samples_, values.begin());
  }

 private:
  Buffer values_;
};

template <typename T>
void order_pairs(T* __restrict__ low, T* __restrict__ high, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    const T a = low[i];
    const T b = high[i];
    low[i] = a < b ? a : b;
    high[i] = a < b ? b : a;
  }
}

}  // namespace

std::unique_ptr<Reduction> make_mean(const Layout& canvas, bool feathers, int threads) {
  return std::make_unique<Mean>(canvas, feathers, threads);
}

std::unique_ptr<Reduction> make_maximum(const Layout& canvas, int threads) {
  return std::make_unique<Maximum>(canvas, threads);
}

std::size_t reduction_bytes(CombineMethod method, const Layout& canvas, bool feathers, const Layer& layer) {
  if (method == CombineMethod::median) return 0;
  const auto samples = static_cast<std::size_t>(product(canvas.shape));
  if (method == CombineMethod::max) return samples * sizeof(double);
  return samples * (Mean::is_plain(canvas, feathers, layer) ? sizeof(std::uint32_t) : 2 * sizeof(double));
}

Payload picture_of(const Reduction& reduction, const Layout& layout, double scale, const Bytes& fill,
                   int threads) {
  const Pictures canvas = pictures_of(layout);
  Payload picture{layout, heap().allocate(layout.bytes())};
  math::visit_sample_type(layout.type, [&](auto type) {
    using T = typename decltype(type)::Type;
    std::vector<T> background(canvas.channels);
    for (int c = 0; c < canvas.channels; ++c)
      std::memcpy(&background[c], &fill[c * sizeof(T) % fill.size()], sizeof(T));
    parallel_for(canvas.height, threads, [&](std::int64_t first, std::int64_t end) {
      std::vector<double> values(canvas.width * canvas.channels);
      for (std::int64_t row = first; row < end; ++row) {
        reduction.read_row(row, values);
        T* sample = picture.data.as<T>() + row * std::ssize(values);
        for (auto value = values.begin(); value != values.end();) {
          for (int c = 0; c < canvas.channels; ++c, ++value)
            *sample++ = std::isnan(*value) ? background[c]
                                           : static_cast<T>(std::is_integral_v<T> ? std::rint(*value * scale)
                                                                                  : *value * scale);
        }
      }
    });
  });
  return picture;
}

// This is Batcher's merge exchange. Its comparisons do not depend on the data, so many columns take them at
// once.
void sort_columns(ElementType type, void* matrix, std::int64_t rows, std::int64_t columns) {
  constexpr std::int64_t kBlockBytes = 512;
  math::visit_sample_type(type, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    constexpr std::int64_t kBlock = kBlockBytes / sizeof(T);
    const auto half = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(rows)) / 2);
    for (std::int64_t left = 0; left < columns; left += kBlock) {
      T* block = static_cast<T*>(matrix) + left;
      const auto exchange = [&](std::int64_t distance, std::int64_t bit, std::int64_t wanted) {
        for (std::int64_t row = 0; row + distance < rows; ++row) {
          if ((row & bit) == wanted)
            order_pairs(block + row * columns, block + (row + distance) * columns,
                        std::min(kBlock, columns - left));
        }
      };
      for (std::int64_t bit = half; bit > 0; bit /= 2) {
        exchange(bit, bit, 0);
        for (std::int64_t stride = half; stride > bit; stride /= 2) exchange(stride - bit, bit, bit);
      }
    }
  });
}

}  // namespace warpline

#pragma once

#include <cmath>
#include <memory>

#include "core/buffer.h"
#include "ops/combine/coverage.h"
#include "warpline/combine.h"

namespace warpline {

/// One of the pictures to combine, without its samples. Those fill the box of its coverage.
struct Layer {
  Coverage coverage;
  std::optional<double> nodata;
};

/// Tells how much each sample of a layer counts: not at all if it is missing, and a colour by its alpha.
template <typename T>
class SampleWeights {
 public:
  SampleWeights(const Layout& layout, const Layer& layer)
      : alpha_(has_alpha(layout) ? pictures_of(layout).channels - 1 : 0),
        // A float's mark has been rounded as its samples were.
        nodata_(std::is_integral_v<T> ? layer.nodata.value_or(NAN)
                                      : static_cast<T>(layer.nodata.value_or(NAN))) {}

  bool are_all_one() const { return std::is_integral_v<T> && alpha_ == 0 && std::isnan(nodata_); }

  double of(const T* pixel, int channel) const {
    const double value = pixel[channel];
    if (std::isnan(value) || value == nodata_) return 0;
    return channel >= alpha_ ? 1 : pixel[alpha_] > 0 ? static_cast<double>(pixel[alpha_]) : 0;
  }

 private:
  int alpha_;
  double nodata_;
};

/// Makes one picture of layers, whose samples have the type and the channels of the canvas. The result
/// depends on their order at most, and not on the threads. Its calls throw InputError.
class Reduction {
 public:
  virtual ~Reduction() = default;

  virtual void add(const Layer& layer, const Buffer& samples) = 0;
  /// Gives the values of one row of the canvas, with NaN where no layer has one. Threads may read different
  /// rows.
  virtual void read_row(std::int64_t row, std::span<double> values) const = 0;
};

/// These keep a few numbers for each sample of the canvas, however many layers there are. A mean that
/// `feathers` lets each layer fade out towards its edges.
std::unique_ptr<Reduction> make_mean(const Layout& canvas, bool feathers, int threads);
std::unique_ptr<Reduction> make_maximum(const Layout& canvas, int threads);

/// Returns the memory that a method keeps for the canvas, if its layers are like `layer`. A median keeps the
/// layers instead, within a limit of its own.
std::size_t reduction_bytes(CombineMethod method, const Layout& canvas, bool feathers, const Layer& layer);

/// Returns the reduction's values times `scale` as a picture of that layout. `fill` is one pixel, or
/// one sample for all its channels, for where there are none.
Payload picture_of(const Reduction& reduction, const Layout& layout, double scale, const Bytes& fill,
                   int threads);

/// Sorts each column of a matrix of a sample type, whose elements are not NaN.
void sort_columns(ElementType type, void* matrix, std::int64_t rows, std::int64_t columns);

}  // namespace warpline

#include "ops/preview/preview.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "kernels/common/element.h"

namespace warpline {

void require_few_channels_for_preview(Outline& picture) {
  if (picture.rank() == 2 || picture.shape.back().narrow({1, kMostColorChannels})) return;
  fail(ErrorCode::mismatch,
       "`preview` takes at most four channels, and the picture has {}; drop it, or take some channels with "
       "'warpline tensor slice' first",
       picture.shape.back().least);
}

std::vector<float> summed_magnitudes(const Payload& values, int channels, int step) {
  std::vector<float> magnitudes(product(values.layout.shape) / channels / step);
  math::visit_precision(values.layout.type, [&](auto type) {
    const auto* value = values.data.as<const typename decltype(type)::Type>();
    for (float& magnitude : magnitudes) {
      double sum = 0;
      for (int c = 0; c < channels; ++c, value += step) sum += std::abs(static_cast<double>(*value));
      magnitude = std::isfinite(static_cast<float>(sum)) ? static_cast<float>(sum) : 0;
    }
  });
  return magnitudes;
}

Payload log_picture(const std::vector<float>& magnitudes, Size size, double darkest, double brightest) {
  // log1p fades to black smoothly, where a plain logarithm would need a cut.
  const double gain = 1 / std::max(darkest, 1e-35);
  const double scale = 255 / std::log1p(std::max(brightest * gain, 1.0));
  Bytes pixels(magnitudes.size());
  std::ranges::transform(magnitudes, pixels.begin(), [&](float magnitude) {
    return math::to_sample<std::uint8_t>(scale * std::log1p(magnitude * gain));
  });
  return {image_layout(ElementType::u8, size, 1), Buffer(std::move(pixels))};
}

}  // namespace warpline

#include "warpline/info.h"

#include "codecs/color/color_decoder.h"
#include "codecs/formats.h"
#include "codecs/source.h"
#include "ops/resize/row_filters.h"
#include "runtime/cuda.h"
#include "runtime/resources.h"

namespace warpline {

std::string version() {
  return WARPLINE_VERSION;
}

SystemInfo describe_system() {
  const Resources resources = available_resources();
  CudaGpus cuda = cuda_gpus();
  SystemInfo info{cuda_release(),          simd_name(),
                  resources.threads,       resources.memory_bytes,
                  std::move(cuda.gpus),    std::move(cuda.why_none),
                  readable_format_names(), {}};
  for (const FormatFacts& format : writable_formats()) info.writes.emplace_back(format.name);
  return info;
}

FileInfo describe_file(const std::string& path) {
  Source source{InputFile(path)};
  const std::string format(source.format());
  std::unique_ptr<Decoder> decoder = std::move(source).load(heap()).decoder;
  const bool has_profile = !decoder->header().profile.empty();
  decoder = with_colors(std::move(decoder), Colors::keep, true);
  return {format, decoder->header().layout, decoder->header().orientation, has_profile};
}

}  // namespace warpline

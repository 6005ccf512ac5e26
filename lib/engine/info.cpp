#include "warpline/info.h"

#include "codecs/color/color_decoder.h"
#include "codecs/formats.h"
#include "codecs/source.h"
#include "core/paths.h"
#include "data/files/discovery.h"
#include "ops/resize/row_filters.h"
#include "planning/loading.h"
#include "runtime/cuda.h"
#include "runtime/resources.h"

namespace warpline {
namespace {

std::string color_mode_of(const Header& header) {
  if (header.model != ColorModel::light) return header.model == ColorModel::inks ? "cmyk" : "lab";
  if (header.palette) return "palette";
  if (pictures_of(header.layout).channels - header.layout.extra_bands >= 3 && !header.storage.is_gray)
    return "rgb";
  return header.storage.has_one_bit ? "bilevel" : "gray";
}

}  // namespace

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
  FileInfo info{std::string(source.format())};
  std::unique_ptr<Decoder> decoder = std::move(source).load(heap()).decoder;
  const Header& stored = decoder->header();
  info.has_profile = !stored.profile.empty();
  const Sequence sequence = decoder->sequence();
  info.frames = sequence.count + sequence.further_pictures;
  if (stored.layout.is_image) info.color_mode = color_mode_of(stored);

  decoder = with_colors(std::move(decoder), Colors::keep, true);
  const Header& header = decoder->header();
  info.layout = header.layout;
  info.orientation = header.orientation;
  info.has_alpha = has_alpha(header.layout);
  if (const auto resolution = loaded_annotations(header, header.orientation, {}).resolution;
      resolution && resolution->has_unit)
    info.resolution = {resolution->x, resolution->y};
  return info;
}

std::vector<std::string> list_files(const std::string& path) {
  Discovery found;
  discover_inputs(path,
                  {.is_wanted = [](std::string_view file) { return is_input_extension(extension_of(file)); },
                   .pass_over = [](const std::string& /*left_out*/) {}},
                  found);
  std::vector<std::string> paths(found.inputs.size());
  std::ranges::transform(found.inputs, paths.begin(), &Input::path);
  return paths;
}

}  // namespace warpline

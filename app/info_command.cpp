#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <memory>

#include "app/command.h"
#include "app/console.h"
#include "app/exit_code.h"
#include "app/flags.h"
#include "app/json.h"
#include "core/buffer.h"
#include "core/escape.h"
#include "core/layout.h"
#include "warpline/error.h"
#include "warpline/info.h"

namespace warpline::app {
namespace {

std::string system_json(const SystemInfo& system) {
  Json gpus = Json::array();
  for (const GpuInfo& gpu : system.gpus) {
    gpus.push_back({{"device", fmt::format("cuda:{}", gpu.index)},
                    {"name", gpu.name},
                    {"compute_capability", fmt::format("{}.{}", gpu.capability_major, gpu.capability_minor)},
                    {"memory_bytes", gpu.memory_bytes}});
  }
  return json_line({{"version", kJsonVersion},
                    {"warpline", version()},
                    {"cuda", system.cuda.empty() ? Json() : Json(system.cuda)},
                    {"simd", system.simd},
                    {"threads", system.threads},
                    {"memory_bytes", system.memory_bytes},
                    {"gpus", gpus},
                    {"reads", system.reads},
                    {"writes", system.writes}});
}

std::string system_text(const SystemInfo& system) {
  std::string text = fmt::format("warpline {}\nbuild    {}\ncpu      {} threads, {}, {} MiB\n", version(),
                                 system.cuda.empty() ? "CPU-only" : "CUDA " + system.cuda, system.threads,
                                 system.simd, system.memory_bytes / kMiB);
  for (const GpuInfo& gpu : system.gpus) {
    text += fmt::format("cuda:{:<4}{}, compute capability {}.{}, {} MiB\n", gpu.index, gpu.name,
                        gpu.capability_major, gpu.capability_minor, gpu.memory_bytes / kMiB);
  }
  if (system.gpus.empty()) text += fmt::format("gpu      none: {}\n", system.no_gpu_reason);
  return text + fmt::format("reads    {}\nwrites   {}\n", fmt::join(system.reads, " "),
                            fmt::join(system.writes, " "));
}

/// Returns the size that commands see, which is after orientation.
Size upright_size(const FileInfo& file) {
  return turned(pictures_of(file.layout).size(), file.orientation);
}

std::string file_json(const std::string& path, const FileInfo& file) {
  Json record = {{"version", kJsonVersion},
                 {"input", path},
                 {"format", file.format},
                 {"dtype", name_of(file.layout.type)},
                 {"shape", file.layout.shape}};
  if (file.layout.is_image) {
    record.update({{"width", upright_size(file).width},
                   {"height", upright_size(file).height},
                   {"channels", pictures_of(file.layout).channels},
                   {"orientation", file.orientation},
                   {"icc_profile", file.has_profile},
                   {"frames", file.frames},
                   {"resolution", file.resolution ? Json(*file.resolution) : Json()},
                   {"color_mode", file.color_mode},
                   {"alpha", file.has_alpha}});
  }
  return json_line(record);
}

std::string file_text(const std::string& path, const FileInfo& file) {
  std::string text = fmt::format("{}: {}, {}, ", printable(path), file.format, name_of(file.layout.type));
  if (!file.layout.is_image) return text + "shape " + to_string(file.layout.shape) + "\n";
  constexpr std::array kChannelNames = {"gray", "gray and alpha", "RGB", "RGBA"};
  const Pictures stored = pictures_of(file.layout);
  text += fmt::format("{}x{}, {}", upright_size(file).width, upright_size(file).height,
                      file.layout.extra_bands > 0 || stored.channels > kMostColorChannels
                          ? fmt::format("{} channels", stored.channels)
                          : kChannelNames.at(stored.channels - 1));
  if (file.color_mode != (stored.channels < 3 ? "gray" : "rgb") && file.layout.extra_bands == 0)
    text += ", stored as " + file.color_mode;
  if (file.frames > 1) text += fmt::format(", {} frames", file.frames);
  if (const auto& dpi = file.resolution)
    text += (*dpi)[0] == (*dpi)[1] ? fmt::format(", {:.5g} dpi", (*dpi)[0])
                                   : fmt::format(", {:.5g}x{:.5g} dpi", (*dpi)[0], (*dpi)[1]);
  if (file.orientation != 1)
    text +=
        fmt::format(", stored as {}x{} with orientation {}", stored.width, stored.height, file.orientation);
  return text + (file.has_profile ? ", ICC profile\n" : "\n");
}

int describe_files(const std::vector<std::string>& arguments, bool as_json) {
  std::vector<std::string> paths;
  for (const std::string& argument : arguments)
    std::ranges::move(list_files(argument), std::back_inserter(paths));
  if (paths.empty()) throw UsageError("found no file of a format that 'warpline info' lists");
  int code = kAllDone;
  for (const std::string& path : paths) {
    try {
      print((as_json ? file_json : file_text)(path, describe_file(path)));
    } catch (const InputError& error) {
      log_error(fmt::format("{}: {}", path, error.what()));
      const Json record = {{"version", kJsonVersion},
                           {"input", path},
                           {"error", error.what()},
                           {"error_code", name_of(error.code())}};
      if (as_json) print(json_line(record));
      code = kInputFailed;
    }
  }
  return code;
}

}  // namespace

Command add_info_command(CLI::App& program) {
  CLI::App* command =
      program.add_subcommand("info", "Describe this build and its devices, or the files that you name");
  command->footer("Examples:\n  warpline info\n  warpline info photos/ --json");
  const auto paths = std::make_shared<std::vector<std::string>>();
  add_paths(
      *command, "FILE", [paths](const std::string& path) { paths->push_back(path); },
      "Files to describe from their headers, or folders to search for them");
  const CLI::Option* json =
      command->add_flag("--json")->description("Print a line of JSON for the system, or for each file");
  return {command, [paths, json]() -> int {
            if (!paths->empty()) return describe_files(*paths, json->count() > 0);
            print((json->count() > 0 ? system_json : system_text)(describe_system()));
            return kAllDone;
          }};
}

}  // namespace warpline::app

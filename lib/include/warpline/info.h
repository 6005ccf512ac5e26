#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "warpline/array.h"

#pragma GCC visibility push(default)
namespace warpline {

std::string version();

struct GpuInfo {
  int index = 0;
  std::string name;
  int capability_major = 0;
  int capability_minor = 0;
  std::uint64_t memory_bytes = 0;
};

struct SystemInfo {
  /// The CUDA release that was built in; empty in a CPU-only build.
  std::string cuda;
  /// The instruction set that the CPU code picked on this machine.
  std::string simd;
  int threads = 0;
  std::uint64_t memory_bytes = 0;
  std::vector<GpuInfo> gpus;
  /// Why `gpus` is empty.
  std::string no_gpu_reason;
  std::vector<std::string> reads;
  std::vector<std::string> writes;
};

SystemInfo describe_system();

struct FileInfo {
  std::string format;
  /// The layout of the pixels as they are stored, before orientation.
  Layout layout;
  /// The EXIF orientation, 1 to 8.
  int orientation = 1;
  bool has_profile = false;
  /// The frames of an animation, or the pages.
  std::int64_t frames = 1;
  /// Pixels per inch across and down the upright picture, if the file says.
  std::optional<std::array<double, 2>> resolution;
  /// How an image stores its colours: "bilevel", "gray", "palette", "rgb", "cmyk" or "lab".
  std::string color_mode;
  bool has_alpha = false;
};

/// Reads a file's header; the pixels are not checked. Throws InputError.
FileInfo describe_file(const std::string& path);

/// Returns the images and arrays that a batch would find in a folder, in its order. Any other path is
/// returned as it is.
std::vector<std::string> list_files(const std::string& path);

}  // namespace warpline
#pragma GCC visibility pop

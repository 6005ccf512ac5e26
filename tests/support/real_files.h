#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

#include "core/buffer.h"

#include "tests/support/catch.h"

namespace warpline::test {

/// The files of the real test data that start with `signature`, by path. There are none without that data.
inline std::map<std::string, Bytes> real_files(std::string_view signature) {
  const char* chosen = std::getenv("WARPLINE_DATA");  // NOLINT(concurrency-mt-unsafe): nothing sets it
  std::map<std::string, Bytes> files;
  std::error_code absent;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(
           chosen != nullptr ? chosen : WARPLINE_USUAL_DATA, absent)) {
    if (!entry.is_regular_file()) continue;
    std::ifstream stream(entry.path(), std::ios::binary);
    std::string start(signature.size(), 0);
    if (!stream.read(start.data(), std::ssize(start)) || start != signature) continue;
    stream.seekg(0);
    files[entry.path()].assign(std::istreambuf_iterator<char>(stream), {});
  }
  if (files.empty()) WARN("skipped: there is no real test data");
  return files;
}

}  // namespace warpline::test

#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "codecs/source.h"
#include "data/files/discovery.h"
#include "graph/program.h"

namespace warpline {

/// A file of `--with` or `--reference`, whose header has been read. Its errors name it. Thread-safe.
class OperandFile : public std::enable_shared_from_this<OperandFile> {
 public:
  /// Throws InputError.
  OperandFile(std::string_view flag, std::string path, const BatchOptions& options, bool is_for_all_inputs);

  const Layout& layout() const { return layout_; }
  /// Of the file's content, as it was opened here. Throws InputError.
  Digest digest() const { return loaded_.digest(); }
  /// All of it, which is read once.
  Operand whole();
  bool scans_whole_file() const { return loaded_.decoder->scans_whole_file(); }
  /// Some of an array, which is read when needed, so that it streams beside an input.
  Operand rows(RowRange range);

  /// Its decoder's so far, each naming this file.
  std::vector<std::string> warnings();

  /// Runs `work`, naming this file in any InputError.
  void blame(const std::function<void()>& work) const;

 private:
  std::shared_ptr<const Buffer> read_whole();

  std::string flag_;
  std::string path_;
  bool is_for_all_inputs_;
  Source::Loaded loaded_;
  /// From the decoded elements to the operand.
  Program loading_;
  Layout layout_;
  std::optional<Resolution> resolution_;
  std::mutex mutex_;
  std::shared_ptr<const Buffer> whole_;
  /// An image can be decoded only once, so its failure is kept for every input that asks.
  std::optional<InputError> error_;
};

/// What such a flag names: one file for all inputs, or a folder with a file for each.
class OperandSource {
 public:
  /// Throws InputError.
  OperandSource(std::string_view flag, const std::string& path, const BatchOptions& options);

  /// The one file, or null.
  const std::shared_ptr<OperandFile>& file() const { return file_; }
  /// The paths that are tried in turn: in a folder the input's relative path, and then a `.npy` of that name.
  std::vector<std::string> paths_for(const Input& input) const;
  /// The one of those that is read.
  std::string path_for(const Input& input) const;
  std::shared_ptr<OperandFile> open_for(const Input& input) const;

 private:
  std::string flag_;
  std::string path_;
  const BatchOptions& options_;
  std::shared_ptr<OperandFile> file_;
};

}  // namespace warpline

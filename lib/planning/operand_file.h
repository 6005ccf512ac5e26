#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "codecs/source.h"
#include "graph/step.h"

namespace warpline {

/// The file of an operand, whose header has been read. Its errors name it. Threads may share it.
class OperandFile : public std::enable_shared_from_this<OperandFile> {
 public:
  /// A `source` is read in place of the file, and `path` then only names it. Throws InputError.
  OperandFile(const OperandPort& port, std::string path, const BatchOptions& options, bool is_for_all_inputs,
              std::optional<Source> source = std::nullopt);

  /// The name of the operand's port.
  std::string_view name() const { return name_; }
  const Layout& layout() const { return layout_; }
  /// Hashes the file's content as it was opened here. Throws InputError.
  Digest digest() const { return loaded_.digest(); }
  /// Returns the whole operand, which is read only once.
  Operand whole();
  bool scans_whole_file() const { return loaded_.decoder->scans_whole_file(); }
  /// Returns some rows of an array, which are read when needed, so that it streams beside an input.
  Operand rows(RowRange range);

  /// Returns the decoder's warnings so far, each of which names this file.
  std::vector<std::string> warnings();

  /// Runs `work`, naming this file in any InputError.
  void blame(const std::function<void()>& work) const;

 private:
  std::shared_ptr<const Buffer> read_whole();

  std::string_view name_;
  std::string path_;
  bool is_for_all_inputs_;
  Source::Loaded loaded_;
  /// This leads from the decoded elements to the operand.
  Program loading_;
  Layout layout_;
  std::optional<Resolution> resolution_;
  std::mutex mutex_;
  std::shared_ptr<const Buffer> whole_;
  /// An image can be decoded only once, so its failure is kept for every input that asks.
  std::optional<InputError> error_;
};

/// What the option of an operand names: one file for all inputs, or a folder with a file for each.
class OperandSource {
 public:
  /// Throws InputError.
  OperandSource(const OperandPort& port, const std::string& path, const BatchOptions& options);
  /// All inputs share that array, which messages call `name`.
  OperandSource(const OperandPort& port, const std::string& name, const Payload& array,
                const BatchOptions& options)
      : port_(port),
        path_(name),
        options_(options),
        file_(std::make_shared<OperandFile>(port, name, options, true, Source(array))) {}

  std::string_view name() const { return port_.name; }
  /// Returns the file that all inputs share, or null for a folder.
  const std::shared_ptr<OperandFile>& file() const { return file_; }
  /// The paths that are tried in turn: in a folder the input's `relative` path, and then a `.npy` of that
  /// name.
  std::vector<std::string> paths_for(std::string_view relative) const;
  /// Returns the one of those paths that is read.
  std::string path_for(std::string_view relative) const;
  std::shared_ptr<OperandFile> open_for(std::string_view relative) const;

 private:
  OperandPort port_;
  std::string path_;
  const BatchOptions& options_;
  std::shared_ptr<OperandFile> file_;
};

}  // namespace warpline

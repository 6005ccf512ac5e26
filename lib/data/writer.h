#pragma once

#include <any>
#include <functional>
#include <memory>
#include <stdexcept>

#include "codecs/codec.h"
#include "core/digest.h"
#include "data/output.h"
#include "data/reader.h"
#include "io/atomic_file.h"

namespace warpline {

/// The rules for writing an output of that name.
using RulesFor = std::function<WriteRules(const std::string& path)>;

/// Takes the bytes of one output.
class OutputStream : public ByteSink {
 public:
  /// Appends the last bytes, of which there may be none. It may keep them instead of making a copy.
  virtual void end(const Buffer& bytes) = 0;
  /// Takes the whole output, which only a run into the caller's memory leaves on a device.
  virtual void end_on_device(const Payload& /*array*/) {
    throw std::logic_error("an output stayed on the device");
  }
};

/// Takes the outputs of one sample. Destroying it before `commit` discards them. Any call may throw
/// InputError.
class Sink {
 public:
  /// What became of the outputs.
  struct Receipt {
    std::vector<Output> written;
    /// In a run that can be resumed, there is a digest for each output that was written.
    std::vector<Digest> digests;
    std::size_t replaced = 0;
    /// The record, if there is no file for it.
    std::string record;
    std::vector<std::string> warnings;
  };

  virtual ~Sink() = default;
  /// Comes before the results that it describes are opened.
  virtual void describe_transform(TransformEntry entry) = 0;
  /// `array` is set if the bytes will be the bare elements of such an array. The stream lives as long as
  /// this.
  virtual OutputStream& open(Output output, const Layout* array) = 0;
  /// The sample fails by what its record tells, so this output will not come.
  virtual void omit(const Output& /*output*/) {}
  /// All the outputs have ended. It is the last call to come in turn, where the writer is ordered.
  virtual void seal() {}
  virtual void commit(Receipt& receipt) = 0;
};

/// All that an input's outputs depend on, besides the options.
struct Sources {
  Digest digest;
  /// The input is a lossless WebP or a compressed TIFF, which its outputs may follow.
  bool chooses_storage = false;
};

/// How one sample ended.
struct Ending {
  /// With neither this nor an error, the sample was skipped.
  bool is_committed = false;
  std::optional<InputError> error;
  /// The run was ending early when it came to this sample.
  bool is_cut_short = false;
  std::unique_ptr<Sink> sink;
  Sink::Receipt receipt;
  std::vector<std::string> warnings;
  /// This is set in a run that can be resumed.
  Sources sources;
  std::uint64_t input_pixels = 0;
  bool dropped_profile = false;
  CodecCounts decoded;
  CodecCounts encoded;
  /// It is set if the run describes its results.
  std::optional<Placements> placements;
  std::optional<PictureAudit> audit;
  /// These are the `HostOutputs::findings` of its first frame.
  std::any findings;
  /// In a run into memory, this tells what part of the input the first frame's result comes from.
  Placement view;
};

/// Puts the results of a run somewhere, and tells its Progress of each sample once that one's fate is sure.
/// Thread-safe.
class Writer {
 public:
  virtual ~Writer() = default;
  /// Whether its sinks must be written to one at a time, in the order of their samples.
  virtual bool is_ordered() const { return false; }
  /// Whether it holds so much that no new sample should be begun. Only `finish` ends that.
  virtual bool is_backlogged() const { return false; }
  /// Whether it can take nothing more.
  virtual bool has_failed() const { return false; }
  /// Returns the sink for a sample of data, or null to skip it. May throw InputError.
  virtual std::unique_ptr<Sink> open(const Sample& sample) = 0;
  /// Called once for every sample of any kind, in no fixed order. Must not throw.
  virtual void finish(const Sample& sample, Ending ending) = 0;
  /// Called after the last `finish`.
  virtual void conclude() {}
};

}  // namespace warpline

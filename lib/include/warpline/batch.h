#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "warpline/array.h"
#include "warpline/audit.h"
#include "warpline/augment.h"
#include "warpline/combine.h"
#include "warpline/dct.h"
#include "warpline/error.h"
#include "warpline/geometry.h"
#include "warpline/homography.h"
#include "warpline/polar.h"
#include "warpline/resize.h"
#include "warpline/tensor.h"
#include "warpline/timings.h"

#pragma GCC visibility push(default)
namespace warpline {

enum class Format { jpg, png, tiff, bmp, npy, webp, avif };
enum class Subsampling { s420, s422, s444 };
enum class Channels { keep, gray, rgb, rgba, index };
enum class Compression { none, deflate, lzw };

enum class Colors { keep, srgb };
enum class AxisOrder { hwc, chw };
enum class Frames { all, first };

/// How pictures are stored in `.npy`.
struct ArrayOptions {
  /// u8, f16 or f32.
  std::optional<ElementType> type;
  /// Each is empty, or has one value, or one for each channel. They imply f32.
  std::vector<double> mean;
  std::vector<double> deviation;
  std::optional<AxisOrder> order;
};

/// The inputs whose relative path has XXH3-64 mod `count` equal to `index`.
struct Shard {
  std::uint64_t index = 0;
  std::uint64_t count = 1;
};

struct DeviceChoice {
  enum class Kind { automatic, cpu, cuda };
  Kind kind = Kind::automatic;
  int index = 0;
};

struct BatchSummary;

/// The options of every command; docs/files.md and docs/running.md say what each does.
struct BatchOptions {
  std::vector<std::string> inputs;
  /// A file that lists more, or "-" for standard input. They are mirrored relative to `root`.
  std::optional<std::string> files_from;
  std::optional<std::string> root;
  /// Patterns, as the shell has them, for the names or relative paths that a walk leaves out.
  std::vector<std::string> exclude;
  std::optional<Shard> shard;
  /// May be empty where one table is fitted: its `InputResult` then has the record.
  std::string output;
  std::optional<std::string> name_template;
  std::optional<Format> format;
  /// Written besides `format`, from the same decoded pixels.
  std::vector<Format> more_formats;
  std::optional<int> quality;
  std::optional<Subsampling> subsampling;
  bool optimize = false;
  bool progressive = false;
  bool lossless = false;
  std::optional<Compression> compression;
  /// With 0 no resolution is written. If it is unset, the input's is, scaled with the picture.
  std::optional<double> dpi;
  std::optional<int> depth;
  ArrayOptions array;
  bool stack = false;
  Colors colors = Colors::keep;
  bool keep_metadata = false;
  Channels channels = Channels::keep;
  Color background = kDefaultBackground;
  bool orient = true;
  Frames frames = Frames::all;
  /// False is `--no-clobber`. True replaces only what warpline wrote, unless `overwrite_any` is set too.
  bool overwrite = true;
  /// `--overwrite`.
  bool overwrite_any = false;
  bool resume = false;

  DeviceChoice device;
  /// 0 takes what affinity and cgroups allow.
  int threads = 0;
  /// Bytes of files and pixels in flight; 0 takes half of what the machine and cgroups allow.
  std::uint64_t memory = 0;
  std::uint64_t max_pixels = std::uint64_t{1} << 30U;
  bool dry_run = false;
  bool fail_fast = false;
  bool trace = false;

  /// Files that the caller will write itself: the plan is refused if one is an input or an output.
  std::vector<std::string> reserved_paths;
  /// Set it, from any thread or a signal handler, to end the batch early and cleanly.
  const std::atomic<bool>* stop = nullptr;
  /// A caller sets this if it will not wait for a long computation after `stop`. It is called if work still
  /// goes on half a second later. By then the observer has been told of every input, and no output will
  /// appear. It must end the process, as with `std::_Exit`.
  std::function<void(const BatchSummary&)> exit_if_stuck;
  /// Fills each `InputResult::results`, for which `resume` must read the headers of the inputs that it skips.
  bool describe_results = false;
};

/// One operation of a chain.
using StepOptions =
    std::variant<ResizeOptions, DctOptions, PolarOptions, UnwrapOptions, SliceOptions, TransposeOptions,
                 ArgmaxOptions, MultiplyOptions, PickOptions, BoxesOptions, FitOptions, PerspectiveOptions,
                 AlignOptions, CropOptions, RotateOptions, SoftmaxOptions, SigmoidOptions, TopkOptions,
                 NmsOptions, AuditOptions, RandomCropOptions, RandomFlipOptions, CombineOptions>;

/// What one output holds.
struct OutputDetails {
  std::string path;
  std::uint64_t bytes = 0;
  /// These are 0 unless it is a picture.
  std::int64_t width = 0;
  std::int64_t height = 0;
  /// It leads from the pixel centres of the upright input to those of this picture, if any matrix does.
  std::optional<Homography> matrix;
};

struct InputResult {
  enum class Status { ok, skipped, failed };

  std::size_t index = 0;
  std::string input;
  Status status = Status::skipped;
  /// The files written; in a dry run, those that would be.
  std::vector<std::string> outputs;
  std::optional<InputError> error;
  std::vector<std::string> warnings;
  /// The JSON that would have been written, had there been an output.
  std::string record;
  /// In a dry run, these are the `outputs` where a file lies that is not warpline's own.
  std::vector<std::string> taken;
  /// It is a member of an archive, and the next result is of the same archive and has the same `index`.
  bool has_more = false;
  /// With `describe_results`, there is one for each output, also where `resume` found them all in place.
  std::vector<OutputDetails> results;
  /// It is set if an audit is done.
  std::shared_ptr<const PictureAudit> audit;
};

/// Hears of a batch's progress. Calls come from several threads, one at a time. If one throws, the batch
/// stops, no further call is made, and `run_batch` rethrows.
class BatchObserver {
 public:
  virtual ~BatchObserver() = default;
  /// The plan holds and the device is there; nothing has been written yet. May throw to refuse the run.
  virtual void planned(std::size_t /*inputs*/) {}
  /// A walk has left out this file or folder. These calls come before `planned`.
  virtual void passed_over(const std::string& /*path*/) {}
  /// An archive, which `planned` counted as one input, holds a picture that counts as one more.
  virtual void found_another() {}
  /// One more input needs no more work.
  virtual void advanced() {}
  /// Called once for every input, in no fixed order, also when the batch ends early. The rows of a stack
  /// are told of at the end, since only then is it known whether they were kept. So are the pictures of an
  /// archive, each with a call of its own, once that archive is complete.
  virtual void finished(const InputResult& /*result*/) {}
  /// Something about the run as a whole that the user should know.
  virtual void warned(const std::string& /*message*/) {}
};

/// How many files a kind of codec took on each device. A GPU takes only JPEGs and PNGs.
struct CodecCounts {
  std::size_t on_cpu = 0;
  std::size_t on_gpu = 0;

  void operator+=(const CodecCounts& other) {
    on_cpu += other.on_cpu;
    on_gpu += other.on_gpu;
  }
};

struct BatchSummary {
  std::size_t done = 0;
  std::size_t skipped = 0;
  std::size_t failed = 0;
  /// Entries of walked folders that were not taken as inputs.
  std::size_t passed_over = 0;
  /// Older files that outputs replaced.
  std::size_t replaced = 0;
  /// Inputs with a colour profile other than sRGB that an output could not carry.
  std::size_t profiles_dropped = 0;
  std::uint64_t input_pixels = 0;

  /// `cpu`, or `cuda:N` if a GPU did any of the work.
  std::string device = "cpu";
  /// Why the device that was asked for stopped. The inputs left over count as skipped.
  std::optional<DeviceError> device_lost;
  /// Why there is no stack, or no combined picture, although inputs were good.
  std::optional<InputError> stack_failure;
  int threads = 0;
  std::size_t device_batches = 0;
  std::size_t device_items = 0;
  /// Of the inputs that are done, and of their outputs that are images, previews aside.
  CodecCounts decoded;
  CodecCounts encoded;
  std::uint64_t peak_device_bytes = 0;
  /// The time from the call until the first input could be read, which goes into planning and starting a
  /// required GPU.
  double startup_seconds = 0;
  StageTimes stages{};
  std::vector<StepTime> steps;
  /// Filled if `BatchOptions::trace` is set.
  std::vector<TraceEvent> trace;
  std::optional<SetAudit> audit;
};

/// Takes every input through `steps` in turn. A bad input fails alone and is reported to `observer`.
/// Throws UsageError, or DeviceError for a missing device, before anything is written.
BatchSummary run_batch(const BatchOptions& options, const std::vector<StepOptions>& steps,
                       BatchObserver& observer);

}  // namespace warpline
#pragma GCC visibility pop

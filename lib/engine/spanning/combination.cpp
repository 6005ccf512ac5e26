#include "engine/spanning/combination.h"

#include <algorithm>

#include "core/error.h"
#include "core/paths.h"
#include "core/pixel_map.h"
#include "data/combine/combined_picture.h"
#include "data/files/file_reader.h"
#include "data/pipes/pipe_writer.h"
#include "io/stamp.h"
#include "ops/combine/combine_step.h"

namespace warpline {
namespace {

class ResultKeeper final : public BatchObserver {
 public:
  void finished(const InputResult& told) override { result = told; }

  InputResult result;
};

class Combination {
 public:
  Combination(const OuterRun& outer, const CombineOptions& options, const std::vector<Input>& inputs,
              const Destination& to)
      : outer_(outer),
        options_(options),
        to_(to),
        frames_(inputs, to.options, true, outer.plan.threads),
        opener_(frames_),
        fates_(inputs.size()),
        plan_{.method = options.method,
              .feathers = options.canvas == CombineCanvas::all,
              .threads = outer.plan.threads,
              .memory_bytes = outer.plan.memory_bytes,
              .machine_bytes = outer.plan.machine_bytes} {}

  /// Throws InputError for what spoils the picture as a whole.
  void make(const Survey* survey) {
    for (const FrameId frame : frames_.all()) {
      const std::int64_t channels = frames_.facts_of(frame.input).groups.channels;
      if (channels == 1) {
        plan_.frames.push_back(frame);
      } else if (frame.number == 0) {
        fates_[frame.input].error = {
            ErrorCode::mismatch,
            fmt::format(
                "its pages are of {} channels, which would be mixed; save each channel as a file first, "
                "as \"Stacks of several channels\" in the manual's combine.md shows",
                channels)};
      }
    }
    // The first picture decides what the others must be like, so that is the reference's right.
    if (const auto reference = status_of(options_.align.reference)) {
      std::stable_partition(plan_.frames.begin(), plan_.frames.end(), [&](FrameId frame) {
        const auto own = status_of(frames_.input(frame.input).path);
        return own && own->id == reference->id;
      });
    }
    if (survey != nullptr) place(survey->align(outer_, frames_, plan_.frames));
    if (is_cut_short()) return;
    CombineWriter writer(frames_, plan_, outer_.progress);
    add_frames(writer);
    if (const std::optional<InputError>& failure = writer.failure()) throw InputError(*failure);
    if (writer.reduction() == nullptr || is_cut_short()) return;
    write(writer);
    if (const auto count = std::ranges::count(writer.endings(), true, &Ending::is_committed);
        2 * count < std::ssize(frames_.all())) {
      outer_.progress.warn(message(
          "the result has only {} of {} pictures; if {} is the odd one, {}", count, frames_.all().size(),
          options_.align.reference.empty() ? frames_.input(writer.first().input).path
                                           : options_.align.reference,
          options_.align.reference.empty() ? "leave it out" : message("take another `reference`")));
    }
  }

  void tell() {
    using enum InputResult::Status;
    if (is_cut_short()) outer_.progress.warn("the run stopped early, so no picture is written");
    for (std::size_t input = 0; input < fates_.size(); ++input) {
      Fate& fate = fates_[input];
      const bool is_in_picture = fate.counts && written_.status == ok;
      if (fate.error && fate.more_failures > 0)
        fate.error = {fate.error->code(), fmt::format("{} (and {} more of its pages failed)",
                                                      fate.error->what(), fate.more_failures)};
      InputResult result{.index = input,
                         .input = frames_.input(input).path,
                         .status = fate.error      ? failed
                                   : is_in_picture ? ok
                                                   : skipped,
                         .error = fate.error,
                         .warnings = std::move(fate.warnings)};
      if (is_in_picture) {
        result.outputs = written_.outputs;
        result.results = written_.results;
      }
      for (OutputDetails& details : result.results) details.matrix = fate.matrix;
      outer_.progress.tell(result);
    }
  }

 private:
  /// What became of one input's frames.
  struct Fate {
    bool counts = false;
    /// This is the error of the first frame that failed.
    std::optional<InputError> error;
    std::int64_t more_failures = 0;
    std::vector<std::string> warnings;
    /// It leads from the first frame to the canvas.
    std::optional<Homography> matrix;
  };

  bool is_cut_short() const {
    return was_stopped_ || (to_.options.fail_fast && std::ranges::any_of(fates_, [](const Fate& fate) {
                              return fate.error.has_value();
                            }));
  }

  void leave_out(FrameId frame, const InputError& error) {
    Fate& fate = fates_[frame.input];
    if (fate.error) {
      ++fate.more_failures;
    } else {
      fate.error = frames_.blamed(frame, error);
    }
  }

  Box choose_canvas(Size reference) const {
    if (options_.canvas == CombineCanvas::reference) return {.size = reference};
    const std::optional<Box> box =
        options_.canvas == CombineCanvas::all ? box_around(placed_) : common_box(reference, placed_);
    if (!box)
      fail(ErrorCode::too_large,
           "a picture reaches the horizon of the reference, so no canvas holds them all; take a `reference` "
           "nearer the middle");
    if (box->size.width == 0)
      fail(ErrorCode::mismatch,
           "no pixel of the reference is in all the pictures; use `canvas` reference or all");
    check_pixel_limit(box->size, to_.options.max_pixels, "the output");
    return *box;
  }

  /// Keeps the frames that were aligned, and lays them on the canvas.
  void place(const std::vector<Surveyed>& found) {
    std::vector<FrameId> aligned;
    for (std::size_t i = 0; i < found.size(); ++i) {
      const auto& [alignment, error] = found[i];
      if (alignment && found[i].is_reliable()) {
        aligned.push_back(plan_.frames[i]);
        placed_.push_back({alignment->picture, alignment->result.fit.matrix});
        reference_ = alignment;
      } else if (alignment || error) {
        leave_out(plan_.frames[i], error ? *error : failure_of(fit_of(alignment.value().result)));
      } else {
        was_stopped_ = true;
      }
    }
    plan_.frames.clear();
    if (!reference_ || was_stopped_) return;
    const Box canvas = choose_canvas(reference_->reference);
    plan_.canvas = canvas.size;
    for (std::size_t i = 0; i < aligned.size(); ++i) {
      const Matrix matrix = translation(static_cast<double>(-canvas.left), static_cast<double>(-canvas.top)) *
                            placed_[i].matrix;
      const Coverage coverage(canvas.size, {placed_[i].size, matrix});
      if (coverage.box().size.width == 0) {
        leave_out(aligned[i], {ErrorCode::mismatch,
                               message("it lies outside the canvas; `canvas` all holds every picture")});
        continue;
      }
      plan_.frames.push_back(aligned[i]);
      plan_.coverages.push_back(coverage);
      matrices_.push_back(matrix);
    }
  }

  void add_frames(CombineWriter& writer) {
    std::vector<Input> inputs(plan_.frames.size());
    std::ranges::transform(plan_.frames, inputs.begin(),
                           [&](FrameId frame) { return opener_.input_for(frame); });
    const auto arguments_for = [&](std::size_t i) {
      return matrices_.empty()
                 ? StepArguments()
                 : StepArguments{.parameters = CombineStep::Placing{matrices_[i], plan_.coverages[i].box()}};
    };
    InnerRun(options_, to_.options).run(outer_, inputs, arguments_for, writer, to_.options.fail_fast);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const Ending& ending = writer.endings()[i];
      const FrameId frame = plan_.frames[i];
      Fate& fate = fates_[frame.input];
      if (ending.error) leave_out(frame, *ending.error);
      was_stopped_ |= !ending.error && !ending.is_committed && !writer.failure();
      fate.counts |= ending.is_committed;
      if (frame.number == 0)
        fate.matrix =
            matrices_.empty() ? kSamePlace : followed_by(std::bit_cast<Homography>(matrices_[i]), kSamePlace);
      for (const std::string& warning : ending.warnings) {
        if (std::ranges::count(fate.warnings, warning) == 0) fate.warnings.push_back(warning);
      }
    }
  }

  /// Pictures that are not aligned all cover the canvas, so a sample without a value is missing in all of
  /// them.
  Color background_for(const Layout& canvas) const {
    const Color given = options_.align.warp.background;
    const bool keeps_nan = !reference_ && is_float(canvas.type) && given == kDefaultBackground &&
                           !frames_.facts_of(plan_.frames.front().input).nodata;
    return keeps_nan ? Color{.level = NAN} : given;
  }

  /// The picture goes through the user's own chain and writer, as the only input of a run on the host.
  void write(const CombineWriter& combined) {
    const std::vector inputs{combined_picture(
        combined, opener_.input_for(combined.first()), to_.options, background_for(combined.canvas()),
        reference_ ? &reference_->reference_resolution : nullptr, plan_.threads)};
    ResultKeeper keeper;
    Progress progress(keeper, inputs);
    const Destination to{to_.options, to_.outputs, to_.rules_for, nullptr, progress, to_.spool_bytes};
    FileWriter file(to, false);
    PipeWriter pipe(to);
    RunPlan plan = outer_.plan;
    plan.threads_per_sample = plan.threads;
    plan.memory_bytes = plan.machine_bytes;
    const Indices all = all_of(inputs);
    FileReader reader(inputs, all);
    run_samples(plan, reader,
                to.outputs.target() == Outputs::Target::file ? static_cast<Writer&>(file) : pipe,
                {.threads = plan.threads, .stop = outer_.schedule.stop}, progress, outer_.timeline);
    written_ = std::move(keeper.result);
    for (const std::string& warning : written_.warnings)
      outer_.progress.warn(fmt::format("{}: {}", to.options.output, warning));
    if (written_.error) throw InputError(*written_.error);
    const BatchSummary own = progress.take_summary();
    outer_.progress.update([&](BatchSummary& summary) {
      summary.replaced += own.replaced;
      summary.encoded += own.encoded;
      summary.profiles_dropped += own.profiles_dropped;
    });
  }

  const OuterRun& outer_;
  const CombineOptions& options_;
  const Destination& to_;
  FrameList frames_;
  FrameOpener opener_;
  std::vector<Fate> fates_;
  CombineWriter::Plan plan_;
  /// These are the aligned frames as they lie on the reference, and any one of their alignments.
  std::vector<PlacedPicture> placed_;
  std::optional<AlignedPicture> reference_;
  /// Each leads from one of the plan's frames to the canvas, if they are aligned.
  std::vector<Matrix> matrices_;
  bool was_stopped_ = false;
  InputResult written_;
};

/// Fails now what would fail after all the work.
void check_may_write(const Destination& to) {
  if (to.outputs.target() != Outputs::Target::file ||
      to.rules_for(to.options.output).replacing != Replacing::own)
    return;
  if (OlderFile older(to.options.output); older.exists() && !older.is_own()) older.refuse();
}

}  // namespace

void combine_inputs(const OuterRun& outer, const CombineOptions& options, const Survey* survey,
                    const std::vector<Input>& inputs, const Destination& to) {
  if (to.is_kept_out(inputs.front())) {
    for (const std::size_t input : all_of(inputs)) outer.progress.skip(input);
    return;
  }
  Combination combination(outer, options, inputs, to);
  try {
    check_may_write(to);
    combination.make(survey);
  } catch (const InputError& error) {
    outer.progress.update([&](BatchSummary& summary) { summary.stack_failure = error; });
  }
  combination.tell();
}

}  // namespace warpline

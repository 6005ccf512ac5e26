#include "data/combine/combine_writer.h"

#include "core/error.h"
#include "data/combine/median.h"
#include "data/memory/memory_sink.h"

namespace warpline {

class CombineWriter::LayerSink final : public MemorySink {
 public:
  LayerSink(CombineWriter& writer, std::size_t number) : writer_(writer), number_(number) {}

  void seal() override { writer_.add(number_, take_results().front()); }

 private:
  CombineWriter& writer_;
  std::size_t number_;
};

std::unique_ptr<Sink> CombineWriter::open(const Sample& sample) {
  return has_failed_ ? nullptr : std::make_unique<LayerSink>(*this, sample.number);
}

void CombineWriter::add(std::size_t number, const Payload& picture) {
  const FrameId frame = plan_.frames[number];
  const bool is_aligned = !plan_.coverages.empty();
  const Layout canvas = is_aligned ? with_size(picture.layout, plan_.canvas) : picture.layout;
  const Size size = pictures_of(canvas).size();
  const Layer layer{is_aligned ? plan_.coverages[number] : Coverage(size, {size}),
                    frames_.facts_of(frame.input).nodata};
  if (!reduction_) begin(frame, canvas, layer);
  check_is_alike(frame, canvas);
  reduction_->add(layer, picture.data);
}

void CombineWriter::begin(FrameId frame, const Layout& canvas, const Layer& layer) {
  const std::size_t bytes = canvas.bytes() + reduction_bytes(plan_.method, canvas, plan_.feathers, layer);
  if (bytes > plan_.machine_bytes)
    fail(ErrorCode::too_large, "the combined picture needs {} MiB of memory, and this process may use {}",
         bytes / kMiB, plan_.machine_bytes / kMiB);
  canvas_ = canvas;
  first_ = frame;
  reduction_ = plan_.method == CombineMethod::mean  ? make_mean(canvas, plan_.feathers, plan_.threads)
               : plan_.method == CombineMethod::max ? make_maximum(canvas, plan_.threads)
                                                    : make_median(canvas, plan_.memory_bytes / 2);
}

void CombineWriter::check_is_alike(FrameId frame, const Layout& canvas) const {
  const Pictures own = pictures_of(canvas);
  const Pictures wanted = pictures_of(canvas_);
  const std::string first =
      frames_.input(first_.input).path +
      (frames_.facts_of(first_.input).count > 1 ? fmt::format(" (page {})", first_.number) : "");
  if (own.size() != wanted.size())
    fail(ErrorCode::mismatch, "it is {}x{}, and {} is {}x{}; add `reference` or `sequence` to align them",
         own.width, own.height, first, wanted.width, wanted.height);
  if (own.channels != wanted.channels || has_alpha(canvas) != has_alpha(canvas_)) {
    const auto channels_of = [](const Layout& layout) {
      return fmt::format("{}{}", pictures_of(layout).channels, has_alpha(layout) ? " with alpha" : "");
    };
    fail(ErrorCode::mismatch,
         "its channels are {}, and those of {} are {}; add `channels` to make them alike",
         channels_of(canvas), first, channels_of(canvas_));
  }
  // An image's floats have white at 1, and an array's are levels.
  const auto has_levels = [](const Layout& layout) {
    return !is_float(layout.type) || !layout.is_image || layout.is_in_levels;
  };
  if (canvas.type != canvas_.type || has_levels(canvas) != has_levels(canvas_))
    fail(ErrorCode::mismatch,
         "its samples are {}, and those of {} are {}{}; give them one `depth` first, as a resize by `scale` "
         "1 does",
         name_of(canvas.type), first, name_of(canvas_.type),
         canvas.type == canvas_.type ? " on another scale" : "");
  if (frames_.facts_of(frame.input).profile != frames_.facts_of(first_.input).profile)
    fail(ErrorCode::mismatch, "its colour profile is not that of {}; add `color` srgb to convert them",
         first);
}

void CombineWriter::finish(const Sample& sample, Ending ending) {
  ending.sink.reset();
  if (ending.error && (ending.error->code() == ErrorCode::write_failed || is_out_of_memory(*ending.error))) {
    const std::lock_guard lock(mutex_);
    failure_ = std::exchange(ending.error, std::nullopt);
    has_failed_ = true;
  }
  const std::size_t next = sample.number + 1;
  if (next == plan_.frames.size() || plan_.frames[next].input != plan_.frames[sample.number].input) {
    progress_.advance(sample, ending);
  } else if (ending.is_committed) {
    progress_.update([&](BatchSummary& summary) { summary.input_pixels += ending.input_pixels; });
  }
  endings_[sample.number] = std::move(ending);
}

}  // namespace warpline

#include "engine/pass.h"

#include <algorithm>
#include <tuple>

#include "core/error.h"

namespace warpline {
namespace {

/// Whether an output in that format takes all the frames of a file that has several.
bool takes_all_frames(const RunPlan& run, const Sequence& sequence, const FormatFacts& format) {
  const OutputRole role = run.chain.back().traits.role();
  if (run.outputs.splits_pages() || run.audit != nullptr) return true;
  if (sequence.kind == Sequence::Kind::animation)
    return format.open_animation != nullptr && (role == OutputRole::picture || role == OutputRole::elements);
  if (format.format != Format::npy && format.open_pages == nullptr) {
    fail(ErrorCode::mismatch,
         "it has {} pages, and one {} file holds one; put {{n}} in `name` for a file each, keep them "
         "together with `format` tiff or npy, or take one with `frames` first",
         sequence.count, format.name);
  }
  return true;
}

/// Formats can share a pass if these agree: the frames taken, whether HDR stays, and which palettes do.
auto pixels_taken(const Header& first, const Sequence& taken, const FormatFacts& format) {
  const bool has_several = taken.count > 1;
  // A later page may have what the first lacks.
  const bool may_vary = has_several && taken.kind == Sequence::Kind::pages;
  const int palettes = may_vary ? static_cast<int>(format.palettes)
                                : static_cast<int>(first.palette && holds_palette(format, *first.palette));
  return std::tuple(has_several, format.names_hdr && (may_vary || first.hdr), palettes);
}

}  // namespace

std::vector<Pass::Group> Pass::groups_for(SampleState& sample, const Decoder& decoder) {
  const RunPlan& run = sample.run;
  const Sequence sequence = run.options.frames == Frames::first ? Sequence() : decoder.sequence();
  sample.has_chosen_frames = run.options.frames == Frames::first || sequence.count > 1;
  if (run.outputs.splits_pages() && !sample.input.is_member() && sequence.count > sample.input.pages)
    fail(ErrorCode::unreadable, "it has gained pages since the run began; run again");
  const std::span<const Format> formats = run.outputs.formats_of(sample.input);
  std::vector<Group> groups;
  for (std::size_t place = 0; place < formats.size(); ++place) {
    const FormatFacts& format = facts_of(formats[place]);
    // An audit writes no picture, so it loses none. The decoder's warning tells what it did not see.
    if (sequence.has_unread_frames && run.audit == nullptr &&
        (sequence.kind == Sequence::Kind::pages || takes_all_frames(run, sequence, format)))
      sequence.require_all_frames();
    const bool takes_all = sequence.count > 1 && takes_all_frames(run, sequence, format);
    const bool could_animate = run.chain.back().traits.role() == OutputRole::picture;
    if (sequence.count > 1 && !takes_all)
      sample.warn(
          message("it has {} frames, and only the first is used in {}; {{n}} in `name` gives a file each{}",
                  sequence.count, format.name,
                  could_animate ? message(", and `format` webp or png keeps an animation") : ""));
    const Sequence taken = takes_all ? sequence : Sequence();
    const auto same = std::ranges::find_if(groups, [&](const Group& group) {
      return pixels_taken(decoder.header(), group.sequence, facts_of(formats[group.places.front()])) ==
             pixels_taken(decoder.header(), taken, format);
    });
    if (same != groups.end()) {
      same->places.push_back(place);
    } else {
      groups.insert(takes_all ? groups.begin() : groups.end(), {{place}, taken});
    }
  }
  return groups;
}

Pass::Pass(SampleState& sample, std::unique_ptr<Decoder> decoder, Group group, bool is_first)
    : sample_(sample) {
  const RunPlan& run = sample.run;
  const std::int64_t count = group.sequence.count;
  const bool is_animation = group.sequence.kind == Sequence::Kind::animation;
  for (const std::size_t place : group.places)
    request_.formats.push_back(run.outputs.formats_of(sample.input)[place]);
  request_.threads = static_cast<int>(std::max<std::int64_t>(run.threads_per_sample / count, 1));
  request_.has_siblings = count > 1;
  request_.may_keep_palette = run.audit == nullptr && (!is_animation || run.outputs.splits_pages());
  Packer::Plan plan{std::move(group.sequence), std::move(group.places), is_first};

  if (count == 1) {
    count_pixels(decoder->header().layout);
    Frame& frame = only_.emplace(sample, checks_, std::move(decoder), std::move(request_));
    plan.pixel_bytes = measure(frame);
    piece_count_ = frame.piece_count();
    packer_.emplace(sample, std::move(plan), frame).offer_encoding(frame);
    return;
  }
  file_ = std::move(decoder);
  piece_count_ = count;
  const Frame first(sample, checks_, file_->open_frame(0), request_);
  std::uint64_t frame_bytes = measure(first);
  Layout previous = file_->header().layout;
  for (std::int64_t number = 0; number < count; ++number) {
    // Planning takes longer than reading a header, and most pages are like the one before.
    if (std::unique_ptr<Decoder> page = is_animation || number == 0 ? nullptr : file_->open_frame(number)) {
      const Layout& layout = page->header().layout;
      if (layout.type != previous.type || layout.shape != previous.shape) {
        previous = layout;
        frame_bytes = measure(Frame(sample, checks_, std::move(page), request_, number));
      }
    }
    count_pixels(previous);
    if (number > 0 && input_pixels_ > run.options.max_pixels) {
      fail(ErrorCode::too_large,
           "its {} {} have more than {} pixels together; raise `max_pixels`, or take one with `frames` first",
           count, is_animation ? "frames" : "pages", run.options.max_pixels);
    }
    plan.pixel_bytes += frame_bytes;
  }
  packer_.emplace(sample, std::move(plan), first);
}

void Pass::count_pixels(const Layout& layout) {
  const Shape& shape = layout.shape;
  if (is_picture(layout)) input_pixels_ += product(shape) / (shape.size() > 2 ? shape.back() : 1);
}

// Makes room for the frame, and returns the size of its largest output.
std::uint64_t Pass::measure(const Frame& frame) {
  piece_bytes_ = std::max(piece_bytes_, frame.piece_bytes());
  std::uint64_t largest = 0;
  for (const FileOutput& output : frame.planned().outputs)
    largest = std::max<std::uint64_t>(largest, frame.layout_of(output).bytes());
  return largest;
}

Frame& Pass::frame_of(std::size_t piece) {
  if (only_) return *only_;
  const std::lock_guard lock(mutex_);
  if (const auto found = frames_.find(piece); found != frames_.end()) return found->second;
  const auto number = static_cast<std::int64_t>(piece);
  Frame& frame =
      frames_.try_emplace(piece, sample_, checks_, file_->open_frame(number), request_, number).first->second;
  packer_.value().offer_encoding(frame);
  return frame;
}

Parcel Pass::encode(std::size_t piece, std::span<const Payload> results) {
  Frame& frame = frame_of(piece);
  frame.computed(results);
  // The verdict comes with the last piece to be computed, and so before the last one is written.
  if (++pieces_computed_ == piece_count_) checks_.conclude(sample_);
  Parcel parcel = packer_.value().pack(frame, file_ ? static_cast<std::int64_t>(piece) : 0,
                                       place_in_frame(piece), results);
  if (file_) {
    const std::lock_guard lock(mutex_);
    frames_.erase(piece);
  }
  return parcel;
}

void Pass::note_placements() {
  const std::size_t frames = file_ && sample_.run.outputs.splits_pages() ? piece_count_ : 1;
  for (std::size_t number = 0; number < frames; ++number) {
    packer_.value().note_placements(frame_of(number), static_cast<std::int64_t>(number));
    frames_.erase(number);
  }
}

std::optional<InputError> Pass::conclude() {
  if (file_) sample_.warn_of(*file_);
  return packer_.value().failure();
}

}  // namespace warpline

#include "data/frames/frame_list.h"

#include "codecs/color/color_decoder.h"
#include "codecs/color/profiles.h"
#include "core/byte_order.h"
#include "core/error.h"
#include "core/thread_pool.h"
#include "data/files/inputs.h"
#include "data/files/page_count.h"

namespace warpline {
namespace {

/// One picture of an array that is a batch.
class RowDecoder final : public Decoder {
 public:
  RowDecoder(Decoder& batch, std::int64_t row) : batch_(batch), row_(row) {
    header_ = batch.header();
    header_.layout.shape.erase(header_.layout.shape.begin());
  }

  void decode(RowRange /*range*/, std::uint8_t* destination) override {
    batch_.decode({row_, 1}, destination);
  }

 private:
  Decoder& batch_;
  std::int64_t row_;
};

FrameFacts read_facts(const Input& input, const BatchOptions& options, bool splits_batches) try {
  if (const std::optional<InputError> error = error_of(input)) return {.error = error};
  std::unique_ptr<Decoder> decoder = input.source().load(heap()).decoder;
  const Layout layout = decoder->header().layout;
  FrameFacts facts{.is_batch = splits_batches && !layout.is_image && is_batch(layout) && is_picture(layout)};
  if (layout.is_image || facts.is_batch) facts.count = page_count(*decoder, options.frames);
  if (facts.count == 0) fail(ErrorCode::mismatch, "it is a batch of no pictures");
  if (layout.is_image && facts.count > 1) {
    if (static_cast<double>(facts.count) * static_cast<double>(pictures_of(layout).pixels()) >
        static_cast<double>(options.max_pixels))
      fail(ErrorCode::too_large, "its {} frames have more than {} pixels together; raise `max_pixels`",
           facts.count, options.max_pixels);
    facts.groups = page_groups(decoder->sequence());
  }
  decoder = with_colors(std::move(decoder), options.colors, false);
  const Header& header = decoder->header();
  if (!header.profile.empty() && !is_srgb_profile(header.profile))
    facts.profile = hash_of(as_text(header.profile));
  facts.nodata = header.annotations.nodata;
  return facts;
} catch (const std::exception&) {
  return {.error = current_input_error()};
}

}  // namespace

FrameList::FrameList(const std::vector<Input>& inputs, const BatchOptions& options, bool splits_batches,
                     int threads)
    : inputs_(inputs), facts_(inputs.size()) {
  parallel_for(std::ssize(inputs), threads, [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t i = first; i < end && !(options.stop != nullptr && *options.stop); ++i)
      facts_[i] = read_facts(inputs[i], options, splits_batches);
  });
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    starts_.push_back(all_.size());
    for (std::int64_t number = 0; number < facts_[input].count; ++number) all_.push_back({input, number});
  }
}

InputError FrameList::blamed(FrameId frame, const InputError& error) const {
  const std::string_view text = error.what();
  // A decoder names the frame itself.
  if (facts_[frame.input].count == 1 || text.starts_with("page ") || text.starts_with("frame ")) return error;
  return {error.code(), fmt::format("page {}: {}", frame.number, text)};
}

Input FrameOpener::input_for(FrameId frame) {
  const FrameFacts& facts = frames_.facts_of(frame.input);
  const Input& whole = frames_.input(frame.input);
  if (facts.count == 1 && !facts.is_batch && !facts.error) return whole;
  return {.path = whole.path,
          .held = std::make_shared<const Held>(
              Held{.content = InputFile(Buffer()), .picture = [this, frame] { return open(frame); }})};
}

std::unique_ptr<Decoder> FrameOpener::open(FrameId frame) {
  const FrameFacts& facts = frames_.facts_of(frame.input);
  if (facts.error) throw InputError(*facts.error);
  const std::shared_ptr<const Source::Loaded> file = file_of(frame.input);
  std::unique_ptr<Decoder> decoder = facts.is_batch
                                         ? std::make_unique<RowDecoder>(*file->decoder, frame.number)
                                         : file->decoder->open_frame(frame.number);
  decoder->keep_alive(file);
  return decoder;
}

std::shared_ptr<const Source::Loaded> FrameOpener::file_of(std::size_t input) {
  constexpr std::size_t kMostFiles = 2;
  const std::lock_guard lock(mutex_);
  if (const auto found = files_.find(input); found != files_.end()) return found->second;
  auto file = std::make_shared<const Source::Loaded>(frames_.input(input).source().load(heap()));
  const FrameFacts& facts = frames_.facts_of(input);
  if (page_count(*file->decoder, Frames::all) != facts.count ||
      file->decoder->header().layout.is_image == facts.is_batch)
    fail(ErrorCode::unreadable, "it has changed since the run began; run again");
  if (files_.size() == kMostFiles) files_.erase(files_.begin());
  return files_[input] = std::move(file);
}

}  // namespace warpline

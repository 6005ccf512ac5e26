#pragma once

#include "codecs/png/png_plain.h"
#include "codecs/staged/two_part_decoder.h"
#include "core/palette.h"
#include "kernels/png/png_decode.h"

namespace warpline {

/// The plan of two_part_decoder.h for a plain PNG. Its serial part inflates and unfilters.
class PngDecodePlan {
 public:
  using Job = math::png::DecodeJob;
  using Item = DecodeItem<PngDecodePlan>;

  /// A file with a palette gives `color_bytes` of each pixel's colour, or with 1 its index. The result is
  /// null if the file is irregular outside its stream, or the host would be much quicker.
  static std::shared_ptr<const PngDecodePlan> of(const Buffer& file, const PlainPng& png,
                                                 const PngChunks& chunks,
                                                 std::shared_ptr<const Palette> palette, int color_bytes);

  const Buffer& coded() const { return coded_; }
  std::chrono::microseconds latency() const;
  std::size_t scratch_bytes() const;
  Job place_job(const ScratchSource& kept) const;

  template <typename Runner>
  static void run_serial_part(Runner& runner, std::span<Item> items) {
    std::vector<math::deflate::StreamPart> parts;
    for (const Item& item : items)
      parts.insert(parts.end(), item.plan->parts_.begin(), item.plan->parts_.end());
    const void* const copy = runner.upload(bytes_of<math::deflate::StreamPart>(parts));
    runner.run(math::png::Inflating(), inflating_jobs(items, copy, scratch_of(runner)));
  }

  template <typename Runner>
  static void run_parallel_part(Runner& runner, std::span<Item> items) {
    const Bytes colors = all_colors(items);
    runner.run(math::png::Expanding(),
               expanding_jobs(items, colors.empty() ? nullptr : runner.upload(colors)));
  }

 private:
  bool find_stream(const Buffer& file, const PngChunks& chunks);
  std::uint32_t stream_number(int first, int bytes) const;
  std::size_t entry_count() const;

  /// These two take the runner's copy of all the items' parts, or of `all_colors`.
  static std::vector<Job> inflating_jobs(std::span<const Item> items, const void* parts,
                                         const ScratchSource& scratch);
  static std::vector<Job> expanding_jobs(std::span<const Item> items, const void* colors);
  static Bytes all_colors(std::span<const Item> items);

  /// Its pointers are all null.
  Job job_{};
  /// This runs from the first IDAT chunk to the last.
  Buffer coded_;
  std::vector<math::deflate::StreamPart> parts_;
  std::shared_ptr<const Palette> palette_;
};

using PngDecodeAction = TwoPartDecodeAction<PngDecodePlan>;

}  // namespace warpline

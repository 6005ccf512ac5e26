#include "codecs/png/png_decode_plan.h"

#include <cmath>

#include "codecs/png/png_chunk.h"
#include "core/byte_order.h"

namespace warpline {

std::shared_ptr<const PngDecodePlan> PngDecodePlan::of(const Buffer& file, const PlainPng& png,
                                                       const PngChunks& chunks,
                                                       std::shared_ptr<const Palette> palette,
                                                       int color_bytes) {
  auto plan = std::make_shared<PngDecodePlan>();
  Job& job = plan->job_;
  job.size = static_cast<int>(png.inflated_bytes());
  job.width = static_cast<int>(png.size.width);
  job.height = static_cast<int>(png.size.height);
  job.channels = png.channels;
  job.bits = png.bits;
  job.row_bytes = static_cast<int>(png.row_bytes());
  job.color_count = palette ? static_cast<int>(palette->entries.size()) : 0;
  job.color_bytes = color_bytes;
  plan->palette_ = std::move(palette);
  if ((png.is_indexed && job.color_count == 0) || !plan->find_stream(file, chunks)) return nullptr;
  // A picture of few columns, or of few rows, leaves the wavefront with nothing to do side by side.
  const std::chrono::nanoseconds on_host(std::int64_t{4} * job.size + std::int64_t{5} * job.stream_bytes);
  return plan->latency() <= kLongestQuickPart + on_host ? plan : nullptr;
}

bool PngDecodePlan::find_stream(const Buffer& file, const PngChunks& chunks) {
  using namespace math::deflate;
  const std::uint8_t* const start = chunks.pixel_runs().front().data();
  const ByteView last = chunks.pixel_runs().back();
  coded_ = file.part(start - file.data(), last.data() + last.size() - start);
  if (coded_.size() > kMostStreamBytes) return false;
  // A group copies its share of the stream a part at a time, so the parts must not be tiny.
  const std::size_t most_parts = 64 + coded_.size() / 256;
  for (ByteView run : chunks.pixel_runs()) {
    while (const std::optional<PngChunk> chunk = PngChunk::take(run)) {
      if (parts_.size() == most_parts || !chunk->is_sound()) return false;
      parts_.push_back({static_cast<int>(chunk->content().data() - start), job_.stream_bytes});
      job_.stream_bytes += static_cast<int>(chunk->content().size());
    }
  }
  job_.part_count = static_cast<int>(parts_.size());
  parts_.push_back({0, job_.stream_bytes});
  // Two bits give at most one copy, so a file that claims more is refused before it gets memory for it.
  const std::int64_t blocks_bytes = job_.stream_bytes - kZlibHeaderBytes - kZlibTrailerBytes;
  if (blocks_bytes * 4 * kLongestCopy < job_.size) return false;
  job_.adler = stream_number(job_.stream_bytes - kZlibTrailerBytes, kZlibTrailerBytes);
  // The header must name Deflate with a window of up to 32 KiB, and no dictionary.
  const std::uint32_t header = stream_number(0, kZlibHeaderBytes);
  return header % 31 == 0 && (header & 0x8F20U) == 0x0800U;
}

std::uint32_t PngDecodePlan::stream_number(int first, int bytes) const {
  std::uint32_t number = 0;
  for (int at = first; at < first + bytes; ++at) {
    const auto part = std::ranges::upper_bound(parts_, at, {}, &math::deflate::StreamPart::start) - 1;
    number = number << 8U | coded_.data()[part->source + at - part->start];
  }
  return number;
}

std::chrono::microseconds PngDecodePlan::latency() const {
  // These were measured on an H100.
  constexpr double kMicrosecondsPerCodedByte = 0.0045;
  constexpr double kMicrosecondsPerByte = 0.0007;
  constexpr double kMicrosecondsPerDiagonal = 1.5;
  return std::chrono::microseconds(std::llround(kMicrosecondsPerCodedByte * job_.stream_bytes +
                                                kMicrosecondsPerByte * job_.size +
                                                kMicrosecondsPerDiagonal * (job_.height + job_.columns())));
}

std::size_t PngDecodePlan::entry_count() const {
  return round_up(job_.size + math::png::kSpareBytes, math::deflate::kEntriesAtOnce);
}

std::size_t PngDecodePlan::scratch_bytes() const {
  return job_.stream_bytes + entry_count() * sizeof(*job_.entries);
}

PngDecodePlan::Job PngDecodePlan::place_job(const ScratchSource& kept) const {
  Job job = job_;
  place(job.findings, 1, kept);
  place(job.has_bad_filter, 1, kept);
  place(job.cells, static_cast<std::size_t>(job.columns()) * job.height, kept);
  return job;
}

std::vector<PngDecodePlan::Job> PngDecodePlan::inflating_jobs(std::span<const Item> items, const void* parts,
                                                              const ScratchSource& scratch) {
  std::vector<Job> jobs;
  const auto* next = static_cast<const math::deflate::StreamPart*>(parts);
  for (const Item& item : items) {
    Job& job = jobs.emplace_back(item.job);
    job.file = item.coded;
    job.parts = std::exchange(next, next + item.plan->parts_.size());
    place(job.words, job.word_count(), scratch);
    place(job.entries, item.plan->entry_count(), scratch);
  }
  return jobs;
}

Bytes PngDecodePlan::all_colors(std::span<const Item> items) {
  Bytes colors;
  for (const Item& item : items) {
    if (item.plan->palette_) append(colors, bytes_of<Palette::Entry>(item.plan->palette_->entries));
  }
  return colors;
}

std::vector<PngDecodePlan::Job> PngDecodePlan::expanding_jobs(std::span<const Item> items,
                                                              const void* colors) {
  std::vector<Job> jobs;
  const auto* next = static_cast<decltype(Job::colors)>(colors);
  for (const Item& item : items) {
    Job& job = jobs.emplace_back(item.job);
    job.is_irregular = item.is_irregular;
    job.pixels = item.pixels;
    if (job.color_count > 0) job.colors = std::exchange(next, next + job.color_count);
  }
  return jobs;
}

}  // namespace warpline

#include "codecs/png/png_compress.h"

#include <array>

#include "codecs/zlib_streams.h"
#include "core/error.h"
#include "kernels/png/png_encode.h"

namespace warpline {
namespace {

constexpr std::int64_t kMostRowBytes = 1 << 30;

math::png::EncodeJob filtering_job(const Layout& picture, const void* pixels, bool is_indexed) {
  const Pictures shape = pictures_of(picture);
  math::png::EncodeJob job{};
  job.pixels = static_cast<const std::uint8_t*>(pixels);
  job.height = static_cast<int>(shape.height);
  job.pixel_bytes = static_cast<int>(shape.channels * size_of(picture.type));
  if (shape.width * job.pixel_bytes > kMostRowBytes)
    fail(ErrorCode::too_large, "PNG: a row of more than 1 GiB is not written");
  job.row_bytes = static_cast<int>(shape.width * job.pixel_bytes);
  job.has_16_bits = size_of(picture.type) == 2;
  job.is_indexed = is_indexed;
  job.size = shape.height * (job.row_bytes + 1);
  return job;
}

void place_filtered(math::png::EncodeJob& job, const ScratchSource& scratch) {
  place(job.filtered, job.size + 2 * math::png::kMarginBytes, scratch);
  if (job.filtered != nullptr) job.filtered += math::png::kMarginBytes;
}

void place_arrays(math::png::EncodeJob& job, const ScratchSource& scratch) {
  place_filtered(job, scratch);
  place(job.entries, job.size, scratch);
  place(job.piece_starts, job.pieces() + 1, scratch);
  place(job.blocks, job.most_blocks(), scratch);
}

/// Gives the entries of `Parsing`. One thread needs to index nothing twice, and keeps the candidates in its
/// cache.
void parse_in_order(const math::png::EncodeJob& job) {
  using namespace math::png;
  // Two pieces are a whole number of the search's steps.
  constexpr int kPieces = 2;
  std::array<std::uint16_t, std::size_t{kPieces} * kPieceBytes> candidates{};
  FindCandidates::Shared index{};
  std::uint16_t* end = job.entries;
  for (int piece = 0; piece < job.pieces(); ++piece) {
    if (piece % kPieces == 0) {
      FindCandidates::search(math::SerialTeam(), index, job, std::int64_t{piece} * kPieceBytes,
                             candidates.size(), candidates.data());
    }
    std::uint16_t* const entries = &candidates[piece % kPieces * kPieceBytes];
    end = std::copy_n(entries, ParsePieces::parse(job, piece, entries), end);
  }
  job.piece_starts[job.pieces()] = end - job.entries;
}

}  // namespace

math::png::EncodeJob png_encode_job(const Layout& picture, const void* pixels, bool is_indexed,
                                    const ScratchSource& scratch) {
  math::png::EncodeJob job = filtering_job(picture, pixels, is_indexed);
  place_arrays(job, scratch);
  place(job.candidates, round_up<std::size_t>(job.size, math::png::FindCandidates::kStep), scratch);
  return job;
}

Buffer png_stream_of(const Payload& picture, bool is_indexed) {
  const math::SerialTeam team;
  math::png::StreamMeasures measures{};
  math::png::EncodeJob job = filtering_job(picture.layout, picture.data.data(), is_indexed);
  // The heap keeps one large block for the next picture, where it would give several back to the system.
  std::size_t bytes = 0;
  place_arrays(job, carve(nullptr, bytes));
  const Buffer scratch = heap().allocate(std::exchange(bytes, 0));
  place_arrays(job, carve(scratch.data(), bytes));
  job.measures = &measures;
  team.run(math::png::Filtering(), job);
  job.adler = libdeflate_adler32(1, job.filtered, job.size);
  parse_in_order(job);
  team.run(math::png::Measuring(), job);
  const Buffer stream = heap().allocate(measures.bytes + 8);
  job.words = stream.as<std::uint32_t>();
  team.run(math::png::Emitting(), job);
  return stream.part(0, measures.bytes);
}

Buffer optimised_png_stream_of(const Payload& picture, bool is_indexed) {
  constexpr int kThoroughLevel = 10;
  HostRunner runner;
  math::png::EncodeJob job = filtering_job(picture.layout, picture.data.data(), is_indexed);
  place_filtered(job, scratch_of(runner));
  // The average suits noise. In pictures that shrink well it hides repeats, though its residuals are small.
  const Buffer quick = png_stream_of(picture, is_indexed);
  job.is_thorough = true;
  job.tries_average = 2 * quick.size() > picture.data.size();
  math::SerialTeam().run(math::png::Filtering(), job);
  const Buffer thorough = zlib_stream_of({job.filtered, static_cast<std::size_t>(job.size)}, kThoroughLevel);
  // On flat pictures and on noise libdeflate's search can do worse.
  return thorough.size() < quick.size() ? thorough : quick;
}

}  // namespace warpline

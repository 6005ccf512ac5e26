#pragma once

#include "kernels/common/element.h"
#include "kernels/common/grid.h"
#include "kernels/convert/rounding_stats.h"
#include "kernels/dct/fixed_dct.h"

namespace warpline::kernels {

/// Describes what a pass of a transform reads and writes: floats of its precision, or bytes. Source and
/// destination may be one array.
struct DctData {
  const void* source;
  void* destination;
  bool reads_bytes;
  /// If this is set, the results are rounded to bytes, and the effect of that is added here.
  math::RoundingStats* stats;
};

/// Describes lines that are transformed wholly in shared memory, which is [pair][slot]. A block takes
/// `pairs_per_block` pairs of lines.
struct LinePairs {
  /// Up to this many interleaved lines are a pixel's channels. A line is then paired with the same channel
  /// of the next row, and else with its neighbour; either way a block's accesses are contiguous.
  static constexpr int kMostChannels = 4;

  /// These hold the peaks of the lines, and where the lines start.
  static constexpr int kNoteSlots = 3;

  /// There must be fewer than 2^31 lines, and a line's elements must be under 2^31 bytes apart.
  LinePairs(const math::Lines& all, const DctData& arrays)
      : lines(all),
        data(arrays),
        across(math::SmallDivisor::of(pairs_rows() ? lines.inners : (lines.inners + 1) / 2)),
        down(
            math::SmallDivisor::of(pairs_rows() ? (lines.rows_per_group() + 1) / 2 : lines.rows_per_group())),
        segments(math::SmallDivisor::of(lines.segments)),
        count(static_cast<unsigned>(lines.groups * down.value * across.value)) {}

  math::Lines lines;
  DctData data;
  /// A group has `down` times `across` pairs. A thread has too few points to pay for a true division.
  math::SmallDivisor across;
  math::SmallDivisor down;
  math::SmallDivisor segments;
  unsigned count;
  int pairs_per_block = 1;
  /// Neighbouring threads take this many neighbouring pairs in turn, since their elements lie side by side.
  math::SmallDivisor in_turn{};
  /// The slots of neighbouring pairs lie this far apart, which leaves at least kNoteSlots after those of the
  /// FFT.
  int pair_pitch = 0;
  unsigned first_block = 0;

  WARPLINE_PORTABLE bool pairs_rows() const { return lines.inners <= kMostChannels; }
  /// Tells whether the two lines' elements are aligned neighbours throughout.
  WARPLINE_PORTABLE bool pairs_neighbours() const { return !pairs_rows() && lines.inners % 2 == 0; }
  std::int64_t blocks() const { return (std::int64_t{count} + pairs_per_block - 1) / pairs_per_block; }
};

template <typename Real>
struct PairedDctJob : LinePairs {
  math::PairedDct<Real> dct;
  /// This many threads share a pair.
  math::SmallDivisor team{};
};

/// A block keeps its PairedDctJob in this many bytes of shared memory, before the pairs.
inline constexpr int kPairedJobBytes = 384;

/// This block size leaves a thread 64 registers in f32, and 128 in f64.
template <typename Real>
inline constexpr int kMostPairedThreads = sizeof(Real) == 4 ? 1024 : 512;

struct PairedShape {
  int threads;
  int shared_bytes;
  /// The device allows a block at most this many bytes of shared memory.
  int shared_limit;
};

/// `convolves` tells whether all the jobs' FFTs do, or none.
template <typename Real>
cudaError_t launch(const Grid<PairedDctJob<Real>>& grid, bool convolves, const PairedShape& shape,
                   cudaStream_t stream);

/// Transforms pairs in f32, for lines that span under 2^31 elements and have a math::FixedPlan. All the pairs
/// of a block are taken in turn.
struct FixedDctJob : LinePairs {
  math::FixedDct dct;
};

struct FixedKernel {
  /// Only type 2 reads bytes, and only type 3 writes them. Each further case in one kernel would spill
  /// registers.
  enum Form { kType2, kType3, kType3ToBytes };

  /// This is the plan's position in math::for_each_fixed_plan.
  int plan;
  Form form;
};

/// A block has exactly the plan's team for each of its pairs.
cudaError_t launch(const Grid<FixedDctJob>& grid, const FixedKernel& which, const PairedShape& shape,
                   cudaStream_t stream);

/// Transforms both axes of 8x8 tiles in f32, as two matrix products.
struct BlockDctJob {
  static constexpr int kSide = 8;
  /// A block takes this many samples of a row, which are whole tiles for 1, 2, 3 or 4 channels.
  static constexpr int kThreads = 192;
  static constexpr int kTilesDown = 4;

  /// Each matrix is [output][input]. The first is for a whole tile, and the second for the last, smaller
  /// tile, padded with zeros.
  const float* down[2];
  const float* across[2];
  DctData data;
  std::int64_t pictures;
  int height;
  int width;
  int channels;
  unsigned first_block = 0;

  WARPLINE_PORTABLE int blocks_across() const { return (width * channels - 1) / kThreads + 1; }
  WARPLINE_PORTABLE int blocks_down() const { return (height - 1) / (kSide * kTilesDown) + 1; }
  std::int64_t blocks() const { return pictures * blocks_down() * blocks_across(); }
};

cudaError_t launch(const Grid<BlockDctJob>& grid, cudaStream_t stream);

/// Holds some lines on their way to cuFFT and back, in f64 whatever their precision.
struct GeneralDctChunk {
  math::GeneralDct dct;
  math::Lines lines;
  DctData data;
  bool is_f64;
  /// Lines are numbered consecutively through all groups.
  std::int64_t first_line;
  int line_count;
  /// The spectra are laid out as [line][period].
  math::Complex<double>* spectra;
};

cudaError_t launch_before_fft(const GeneralDctChunk& chunk, cudaStream_t stream);
cudaError_t launch_after_fft(const GeneralDctChunk& chunk, cudaStream_t stream);

}  // namespace warpline::kernels

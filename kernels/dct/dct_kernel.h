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

/// Describes lines of type 2 or 3 that are transformed wholly in shared memory. A block takes
/// `pairs_per_block` pairs of lines.
struct LinePairs {
  /// Up to this many interleaved lines are a pixel's channels. A line is then paired with the same channel
  /// of the next row, and else with its neighbour; either way a block's accesses are contiguous.
  static constexpr int kMostChannels = 4;

  math::Lines lines;
  DctData data;
  int pairs_per_block = 1;
  unsigned first_block = 0;

  WARPLINE_PORTABLE bool pairs_rows() const { return lines.inners <= kMostChannels; }
  /// Tells whether the two lines' elements are aligned neighbours throughout.
  WARPLINE_PORTABLE bool pairs_neighbours() const { return !pairs_rows() && lines.inners % 2 == 0; }
  WARPLINE_PORTABLE std::int64_t pairs_across() const {
    return pairs_rows() ? lines.inners : (lines.inners + 1) / 2;
  }
  WARPLINE_PORTABLE std::int64_t pairs_down() const {
    return pairs_rows() ? (lines.rows_per_group() + 1) / 2 : lines.rows_per_group();
  }
  /// Returns the number of pairs, which must be below 2^31.
  WARPLINE_PORTABLE std::int64_t pairs() const { return lines.groups * pairs_down() * pairs_across(); }
  std::int64_t blocks() const { return (pairs() + pairs_per_block - 1) / pairs_per_block; }
};

template <typename Real>
struct PairedDctJob : LinePairs {
  math::PairedDct<Real> dct;

  /// A pair needs its slots, and one more that marks its lines as not finite.
  std::int64_t bytes_per_pair() const {
    return (std::int64_t{dct.fft.slots} + 1) * sizeof(math::Complex<Real>);
  }
};

/// This block size leaves a thread 64 registers in f32, and all it can have in f64.
template <typename Real>
inline constexpr int kMostPairedThreads = sizeof(Real) == 4 ? 1024 : 256;

struct PairedShape {
  int threads;
  int shared_bytes;
  /// The device allows a block at most this many bytes of shared memory.
  int shared_limit;
};

cudaError_t launch(const Grid<PairedDctJob<float>>& grid, const PairedShape& shape, cudaStream_t stream);
cudaError_t launch(const Grid<PairedDctJob<double>>& grid, const PairedShape& shape, cudaStream_t stream);

/// Transforms pairs in f32, for lines of one segment that span under 2^31 elements and have a
/// math::FixedPlan.
struct FixedDctJob : LinePairs {
  math::FixedDct dct;
  /// The slots of neighbouring pairs lie this far apart. That is more than the plan needs, to leave room for
  /// the mark of lines that are not finite.
  int pair_pitch;
  /// These are `pairs()`, `pairs_per_block`, `pairs_across()` and `pairs_down()`, ready for use: a thread has
  /// too few points to pay for working them out.
  unsigned count;
  math::Divisor in_block;
  math::Divisor across;
  math::Divisor down;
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

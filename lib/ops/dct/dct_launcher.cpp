#include "kernels/dct/dct_kernel.h"

#include <algorithm>
#include <bit>
#include <map>

#include "core/layout.h"
#include "ops/dct/dct_action.h"
#include "runtime/cuda/stream.h"

namespace warpline::gpu {
namespace {

using Part = DctAction::Part;

/// The device's constants that derive from one LineTransform.
enum Variant { kPairedF32, kPairedF64, kFixed, kGeneral, kMatrix };

/// `lay_out` gives a pair at most this many slots more than its FFT needs.
constexpr int kSpareSlots = kernels::LinePairs::kNoteSlots + 15;

int bytes_for_pairs(const CudaDevice& device) {
  return device.most_shared_bytes_per_block() - kernels::kPairedJobBytes;
}

/// Tells whether a part is for the kernel that works in shared memory; else it goes through cuFFT.
bool is_paired(const Part& part, ElementType precision, const CudaDevice& device) {
  const LineRecipe& recipe = part.transform->recipe();
  const auto most_slots =
      static_cast<std::int64_t>(bytes_for_pairs(device) / (2 * size_of(precision))) - kSpareSlots;
  const int length = recipe.fft_length();
  if (length > most_slots || part.lines.groups * part.lines.per_group() > INT32_MAX ||
      part.lines.inners * size_of(precision) > INT32_MAX)
    return false;
  return 4 * length <= most_slots || fft_slots(fft_radices(length, math::kLargestRadix)) <= most_slots;
}

/// Lays out a block of `pairs`, each of `slots` and with `team` threads, of which `in_turn` are taken in
/// turn.
void lay_out(kernels::LinePairs& job, int pairs, int in_turn, int team, int slots, int slot_bytes) {
  // The threads that reach shared memory together then meet different banks.
  const int banks = 128 / slot_bytes;
  const int skew = (in_turn == 1 ? team : divide_up(banks, in_turn)) % banks;
  job.pairs_per_block = pairs;
  job.in_turn = math::SmallDivisor::of(in_turn);
  job.pair_pitch = round_up(std::max(slots + kernels::LinePairs::kNoteSlots - skew, 0), banks) + skew;
}

bool is_for_block_kernel(const DctAction& action) {
  const Layout& layout = action.floats();
  const auto is_spatial = [&](const DctAction::Pass& pass) {
    return pass.axis == height_axis(layout) || pass.axis == height_axis(layout) + 1;
  };
  return action.block() == kernels::BlockDctJob::kSide && layout.type == ElementType::f32 &&
         is_picture(layout) && action.passes().size() == 2 &&
         std::ranges::all_of(action.passes(), is_spatial);
}

/// The jobs of one pass whose lengths have kernels of their own.
class FixedLaunches {
 public:
  /// Returns false if the part is not for them.
  bool add(Stream& stream, const Part& part, const kernels::DctData& data) {
    const auto plan = fixed_plan_for(part.lines.length);
    if (!plan || !part.transform->recipe().is_type_2_or_3() ||
        part.lines.length * part.lines.inners > INT32_MAX)
      return false;
    const bool is_type_2 = part.transform->recipe().type == 2;
    if (is_type_2 ? data.stats != nullptr : data.reads_bytes) return false;
    const Kernel::Form form = is_type_2               ? Kernel::kType2
                              : data.stats == nullptr ? Kernel::kType3
                                                      : Kernel::kType3ToBytes;
    const auto& tables = part.transform->tables<FixedTables>();
    Job job{{part.lines, data},
            tables.bind(stream.constant_copy(part.transform, kFixed, tables.blob.bytes()))};
    const int pairs = pairs_per_block(job, *plan, stream.device().most_shared_bytes_per_block());
    lay_out(job, pairs, pairs, plan->team_size, plan->slots, kSlotBytes);
    jobs_[{plan->number, form, pairs * plan->team_size}].push_back(job);
    return true;
  }

  void launch(Stream& stream) {
    for (auto& [key, jobs] : jobs_) {
      const auto [plan, form, threads] = key;
      const int bytes = jobs.front().pairs_per_block * jobs.front().pair_pitch * kSlotBytes;
      stream.run(jobs, Kernel{plan, form},
                 kernels::PairedShape{threads, bytes, stream.device().most_shared_bytes_per_block()});
    }
  }

 private:
  using Job = kernels::FixedDctJob;
  using Kernel = kernels::FixedKernel;
  static constexpr int kSlotBytes = sizeof(math::Complex<float>);

  static int pairs_per_block(const Job& job, const FixedPlanFacts& plan, int shared_limit) {
    const int most = std::min(plan.most_threads / plan.team_size,
                              shared_limit / ((plan.slots + kSpareSlots) * kSlotBytes));
    if (job.pairs_rows()) return std::min(static_cast<int>(job.lines.inners), most);
    // Eight pairs of columns move 64 bytes of a row. A convolution gains more from a second block beside it.
    return static_cast<int>(std::bit_floor<unsigned>(std::min(plan.convolves ? 4 : 8, most)));
  }

  /// The key is the plan, the form and the threads of a block.
  std::map<std::tuple<int, Kernel::Form, int>, std::vector<Job>> jobs_;
};

/// The other paired jobs of one pass and one precision.
template <typename Real>
class PairedLaunches {
 public:
  using Job = kernels::PairedDctJob<Real>;

  void add(Stream& stream, const Part& part, const kernels::DctData& data) {
    const auto& tables = part.transform->tables<PairedTables<Real, math::kLargestRadix>>();
    Job job{{part.lines, data},
            tables.bind(stream.constant_copy(part.transform, sizeof(Real) == 4 ? kPairedF32 : kPairedF64,
                                             tables.bytes()))};
    const int slots = job.dct.fft.slots;
    const int room = bytes_for_pairs(stream.device()) / ((slots + kSpareSlots) * kSlotBytes);
    const int in_turn = std::min(pairs_in_turn(job), room);
    const int team = team_for(tables.radices(), job.dct.fft.points, kMostThreads / in_turn);
    constexpr int kUsualThreads = kMostThreads / 4;
    const int pairs = in_turn * std::clamp(kUsualThreads / (in_turn * team), 1, room / in_turn);
    lay_out(job, pairs, in_turn, team, slots, kSlotBytes);
    job.team = math::SmallDivisor::of(team);
    jobs_[{round_up(pairs * team, 32), job.dct.fft.filter != nullptr}].push_back(job);
  }

  void launch(Stream& stream) {
    for (auto& [key, jobs] : jobs_) {
      const auto [threads, convolves] = key;
      int slots = 0;
      for (const Job& job : jobs) slots = std::max(slots, job.pairs_per_block * job.pair_pitch);
      stream.run(jobs, convolves,
                 kernels::PairedShape{threads, kernels::kPairedJobBytes + slots * kSlotBytes,
                                      stream.device().most_shared_bytes_per_block()});
    }
  }

 private:
  static constexpr int kSlotBytes = sizeof(math::Complex<Real>);
  static constexpr int kMostThreads = kernels::kMostPairedThreads<Real>;

  /// Columns are taken a cache line at a time if they are short, and else down to a sector at a time, so that
  /// several blocks share a multiprocessor and some compute while others wait for memory.
  static int pairs_in_turn(const Job& job) {
    if (job.pairs_rows()) return static_cast<int>(job.lines.inners);
    constexpr int kUsualBytes = 56 * 1024;
    const auto fitting = std::bit_floor<unsigned>(kUsualBytes / (job.dct.fft.slots * kSlotBytes));
    return static_cast<int>(std::min<std::int64_t>(
        std::clamp<int>(fitting, 32 / kSlotBytes, 128 / kSlotBytes), job.across.value));
  }

  /// Of the teams that give a thread up to 20 points, returns the one that idles least in the stages' last
  /// rounds.
  static int team_for(const std::vector<int>& radices, int points, int most) {
    constexpr int kMostPoints = 20;
    const auto work_of = [&](int team) {
      int work = 0;
      for (const int radix : radices) work += round_up(points / radix, team) * radix;
      return work;
    };
    const int least = std::min(std::max(divide_up(points, kMostPoints), std::min(points, 4)), most);
    int best = least;
    for (int team = least + 1; team <= std::min(least * 8 / 5, most); ++team) {
      if (work_of(team) < work_of(best)) best = team;
    }
    return best;
  }

  /// The key is the threads of a block, and whether the FFT is a convolution.
  std::map<std::pair<int, bool>, std::vector<Job>> jobs_;
};

void run_through_cufft(Stream& stream, const Part& part, const kernels::DctData& data, bool is_f64) {
  constexpr std::int64_t kPointsPerChunk = 1 << 22;
  const auto& tables = part.transform->tables<GeneralTables>();
  const math::GeneralDct dct =
      tables.bind(stream.constant_copy(part.transform, kGeneral, tables.blob.bytes()));
  // The count is a power of two that the picture alone decides: plans are few, and results repeat in any
  // batch.
  const std::int64_t most = std::clamp<std::int64_t>(kPointsPerChunk / dct.period, 1, part.lines.per_group());
  const auto count = static_cast<int>(std::bit_ceil<std::uint64_t>(most));
  const std::size_t bytes = sizeof(math::Complex<double>) * count * dct.period;
  const Stream::Scratch memory = stream.scratch(bytes);
  auto* spectra = static_cast<math::Complex<double>*>(memory.get());
  const std::int64_t lines = part.lines.groups * part.lines.per_group();
  if (lines < count) stream.clear(spectra, bytes);
  for (std::int64_t first = 0; first < lines; first += count) {
    const kernels::GeneralDctChunk chunk{
        dct,    part.lines, data,
        is_f64, first,      static_cast<int>(std::min<std::int64_t>(count, lines - first)),
        spectra};
    check(kernels::launch_before_fft(chunk, stream.get()), "launching a kernel");
    stream.cufft().transform(stream, {dct.period, count}, spectra);
    check(kernels::launch_after_fft(chunk, stream.get()), "launching a kernel");
  }
}

kernels::BlockDctJob block_job(Stream& stream, const DctAction& action, const kernels::DctData& data) {
  const Pictures shape = pictures_of(action.floats());
  kernels::BlockDctJob job{{},
                           {},
                           data,
                           shape.count,
                           static_cast<int>(shape.height),
                           static_cast<int>(shape.width),
                           shape.channels};
  const auto matrix_of = [&](const Part& part) {
    return static_cast<const float*>(
        stream.constant_copy(part.transform, kMatrix, part.transform->tables<MatrixTables>().blob.bytes()));
  };
  for (const DctAction::Pass& pass : action.passes()) {
    const float** matrices = pass.axis == height_axis(action.floats()) ? job.down : job.across;
    matrices[0] = matrix_of(pass.parts.front());
    matrices[1] = matrix_of(pass.parts.back());
  }
  return job;
}

/// A call whose passes are launched one by one.
struct Staged {
  const DctAction& action;
  kernels::DctData whole;
  /// Holds the values between passes.
  void* floats;

  kernels::DctData data_of(std::size_t pass) const {
    const bool is_last = pass + 1 == action.passes().size();
    return {pass == 0 ? whole.source : floats, is_last ? whole.destination : floats,
            pass == 0 && whole.reads_bytes, is_last ? whole.stats : nullptr};
  }
};

void launch_pass(Stream& stream, const std::vector<Staged>& calls, std::size_t pass) {
  FixedLaunches fixed;
  PairedLaunches<float> singles;
  PairedLaunches<double> doubles;
  for (const Staged& call : calls) {
    if (pass >= call.action.passes().size()) continue;
    const ElementType precision = call.action.floats().type;
    for (const Part& part : call.action.passes()[pass].parts) {
      if (!is_paired(part, precision, stream.device())) {
        run_through_cufft(stream, part, call.data_of(pass), precision == ElementType::f64);
      } else if (precision == ElementType::f64) {
        doubles.add(stream, part, call.data_of(pass));
      } else if (!fixed.add(stream, part, call.data_of(pass))) {
        singles.add(stream, part, call.data_of(pass));
      }
    }
  }
  fixed.launch(stream);
  singles.launch(stream);
  doubles.launch(stream);
}

void check_dct(const CudaDevice& device, const DctAction& dct) {
  if (is_for_block_kernel(dct)) return;
  for (const DctAction::Pass& pass : dct.passes()) {
    for (const Part& part : pass.parts) {
      if (!is_paired(part, dct.floats().type, device)) CufftPlans::require_library();
    }
  }
}

void launch_dct(Stream& stream, Calls<DctAction> calls) {
  std::vector<kernels::BlockDctJob> blocks;
  std::vector<Staged> staged;
  std::size_t passes = 0;
  for (const auto& call : calls) {
    const DctAction& action = call.action;
    auto* stats = action.rounds() ? static_cast<math::RoundingStats*>(call.outputs[1].data) : nullptr;
    if (stats != nullptr) stream.clear(stats, sizeof(*stats));
    if (action.floats().bytes() == 0) continue;
    const kernels::DctData data{call.input->data, call.outputs[0].data,
                                call.input->layout.type == ElementType::u8, stats};
    if (is_for_block_kernel(action)) {
      blocks.push_back(block_job(stream, action, data));
    } else {
      staged.push_back(
          {action, data, action.rounds() ? stream.allocate(action.floats().bytes()) : data.destination});
      passes = std::max(passes, action.passes().size());
    }
  }
  stream.run(blocks);
  for (std::size_t pass = 0; pass < passes; ++pass) launch_pass(stream, staged, pass);
}

}  // namespace

template <>
Launcher<DctAction> launcher_for() {
  return {launch_dct, check_dct};
}

}  // namespace warpline::gpu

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

/// Tells whether a part is for the kernel that works in shared memory; else it goes through cuFFT.
bool is_paired(const Part& part, ElementType precision, const CudaDevice& device) {
  const LineRecipe& recipe = part.transform->recipe();
  const auto most_slots =
      static_cast<std::int64_t>(device.most_shared_bytes_per_block() / (2 * size_of(precision)));
  if (!recipe.can_pair() || recipe.length >= most_slots ||
      part.lines.groups * part.lines.per_group() > INT32_MAX)
    return false;
  return 4 * recipe.length < most_slots ||
         fft_slots(fft_radices(recipe.length, math::kLargestRadix)) < most_slots;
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
    if (!plan || part.lines.segments != 1 || part.lines.axis_length * part.lines.inners > INT32_MAX)
      return false;
    const bool is_type_2 = part.transform->recipe().type == 2;
    if (is_type_2 ? data.stats != nullptr : data.reads_bytes) return false;
    const Kernel::Form form = is_type_2               ? Kernel::kType2
                              : data.stats == nullptr ? Kernel::kType3
                                                      : Kernel::kType3ToBytes;
    const auto& tables = part.transform->tables<FixedTables>();
    Job job{{part.lines, data},
            tables.bind(stream.constant_copy(part.transform, kFixed, tables.blob.bytes()))};
    const int pairs = job.pairs_per_block =
        pairs_per_block(job, *plan, stream.device().most_shared_bytes_per_block());
    // The 16 threads that reach shared memory together have the pairs in turn, and then meet different banks.
    job.pair_pitch = round_up(plan->slots, kBanks) + divide_up(kBanks, pairs);
    job.count = static_cast<unsigned>(job.pairs());
    job.in_block = math::Divisor::of(pairs);
    job.across = math::Divisor::of(job.pairs_across());
    job.down = math::Divisor::of(job.pairs_down());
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
  static constexpr int kBanks = 16;

  static int pairs_per_block(const Job& job, const FixedPlanFacts& plan, int shared_limit) {
    const int most =
        std::min(plan.most_threads / plan.team_size, shared_limit / ((plan.slots + 2 * kBanks) * kSlotBytes));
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
                                             tables.blob.bytes()))};
    job.pairs_per_block = pairs_per_block(job, stream.device().most_shared_bytes_per_block());
    jobs_[threads_for(job)].push_back(job);
  }

  void launch(Stream& stream) {
    for (auto& [threads, jobs] : jobs_) {
      std::int64_t bytes = 0;
      for (const Job& job : jobs) bytes = std::max(bytes, job.pairs_per_block * job.bytes_per_pair());
      stream.run(jobs, kernels::PairedShape{threads, static_cast<int>(bytes),
                                            stream.device().most_shared_bytes_per_block()});
    }
  }

 private:
  /// They must be enough for contiguous accesses and for a block's worth of work, but few, so that several
  /// blocks share a multiprocessor and some compute while others wait for memory.
  static int pairs_per_block(const Job& job, int shared_limit) {
    constexpr int kLeastPoints = 2048;
    constexpr int kMostPairs = 96;
    constexpr int kSectorBytes = 32;
    const auto contiguous =
        static_cast<int>(job.pairs_rows() ? job.lines.inners : kSectorBytes / (2 * sizeof(Real)));
    const auto multiple =
        static_cast<int>(std::bit_ceil<unsigned>(divide_up(kLeastPoints, contiguous * job.dct.fft.points)));
    return std::min(
        {contiguous * multiple, kMostPairs, static_cast<int>(shared_limit / job.bytes_per_pair())});
  }

  static int threads_for(const Job& job) {
    constexpr int kPointsPerThread = 16;
    return std::clamp(round_up(divide_up(job.pairs_per_block * job.dct.fft.points, kPointsPerThread), 64),
                      128, kernels::kMostPairedThreads<Real>);
  }

  /// The key is the threads of a block.
  std::map<int, std::vector<Job>> jobs_;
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
    stream.cufft().transform(stream, {CUFFT_Z2Z, 1, dct.period, count}, spectra, spectra);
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

#include "kernels/align/align_kernel.h"
#include "kernels/align/align_refine.h"
#include "kernels/common/teams.cuh"

namespace warpline::kernels {
namespace {

using math::AlignProblem;
using math::FeatureSet;

constexpr int kTeamThreads = 256;
constexpr int kWarps = kTeamThreads / 32;
using Team = BlockTeam<kTeamThreads>;

/// Finds each feature's match by brute force. A lane keeps one descriptor in registers. All warps of a block
/// hold the same 32 descriptors, and divide those of the reference among them.
__global__ void __launch_bounds__(kTeamThreads) find_partners(const AlignProblem* problems) {
  constexpr int kParts = FeatureSet::kDescriptorBytes / sizeof(uint4);
  __shared__ uint4 staged[kWarps][32 * kParts];
  __shared__ int staged_norms[kWarps][32];
  __shared__ int3 of_warps[kWarps][32];
  const AlignProblem& problem = problems[blockIdx.y];
  const FeatureSet& own = *problem.features;
  const FeatureSet& theirs = *problem.reference_features;
  if (blockIdx.x * 32 >= own.count) return;
  const int lane = threadIdx.x % 32;
  const int warp = threadIdx.x / 32;
  const int index = min(blockIdx.x * 32 + lane, own.count - 1);
  uint4 descriptor[kParts];
#pragma unroll
  for (int part = 0; part < kParts; ++part)
    descriptor[part] = reinterpret_cast<const uint4*>(own.descriptors[index])[part];
  const int norm = own.norms[index];
  const int count = theirs.count;
  math::Neighbours neighbours;
  for (int first = warp * 32; first < count; first += kTeamThreads) {
    const int here = min(count - first, 32);
    for (int i = lane; i < here * kParts; i += 32)
      staged[warp][i] = reinterpret_cast<const uint4*>(theirs.descriptors[first])[i];
    if (lane < here) staged_norms[warp][lane] = theirs.norms[first + lane];
    __syncwarp();
#pragma unroll 4
    for (int i = 0; i < here; ++i) {
      unsigned product = 0;
#pragma unroll
      for (int part = 0; part < kParts; ++part) {
        const uint4 a = descriptor[part];
        const uint4 b = staged[warp][i * kParts + part];
        product = __dp4a(a.x, b.x, __dp4a(a.y, b.y, __dp4a(a.z, b.z, __dp4a(a.w, b.w, product))));
      }
      neighbours.add(norm + staged_norms[warp][i] - 2 * static_cast<int>(product), first + i);
    }
    __syncwarp();
  }
  of_warps[warp][lane] = {neighbours.nearest, neighbours.second, neighbours.index};
  __syncthreads();
  if (warp > 0 || blockIdx.x * 32 + lane >= own.count) return;
  for (int other = 1; other < kWarps; ++other) {
    neighbours.add(of_warps[other][lane].x, of_warps[other][lane].z);
    neighbours.add(of_warps[other][lane].y, -1);
  }
  problem.state->partners[index] = neighbours.match();
}

__global__ void __launch_bounds__(kTeamThreads) gather_matches(const AlignProblem* problems) {
  math::gather_matches(Team{}, problems[blockIdx.x]);
}

__global__ void __launch_bounds__(kTeamThreads) check_alignment(const AlignProblem* problems) {
  math::check_alignment(Team{}, problems[blockIdx.x]);
}

__global__ void __launch_bounds__(kTeamThreads) track_patches(const AlignProblem* problems) {
  __shared__ math::Patch patches[kWarps];
  math::track_patch(WarpTeam{}, problems[blockIdx.y], blockIdx.x * kWarps + threadIdx.x / 32,
                    patches[threadIdx.x / 32]);
}

__global__ void __launch_bounds__(kTeamThreads) refit_to_patches(const AlignProblem* problems) {
  math::refit_to_patches(Team{}, problems[blockIdx.x]);
}

__global__ void __launch_bounds__(kTeamThreads) finish_alignment(const AlignProblem* problems) {
  math::finish_alignment(Team{}, problems[blockIdx.x]);
}

}  // namespace

cudaError_t launch_matching(const AlignBatch& batch, cudaStream_t stream) {
  find_partners<<<dim3(FeatureSet::kMost / 32, batch.count), kTeamThreads, 0, stream>>>(batch.problems);
  gather_matches<<<batch.count, kTeamThreads, 0, stream>>>(batch.problems);
  return cudaGetLastError();
}

cudaError_t launch_refinement(const AlignBatch& batch, cudaStream_t stream) {
  check_alignment<<<batch.count, kTeamThreads, 0, stream>>>(batch.problems);
  for (int round = 0; round < math::kMostPatchRounds; ++round) {
    track_patches<<<dim3(math::AlignState::kPatches / kWarps, batch.count), kTeamThreads, 0, stream>>>(
        batch.problems);
    refit_to_patches<<<batch.count, kTeamThreads, 0, stream>>>(batch.problems);
  }
  finish_alignment<<<batch.count, kTeamThreads, 0, stream>>>(batch.problems);
  return cudaGetLastError();
}

}  // namespace warpline::kernels

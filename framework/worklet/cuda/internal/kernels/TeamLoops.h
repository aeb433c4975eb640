#pragma once

// A team on a GPU is a thread block of whole warps.

#include <framework/worklet/cuda/internal/kernels/Block.h>

#include <cub/warp/warp_scan.cuh>

// The GPU's system call behind `assert`. Unlike `__assert_fail`, it does not depend on `NDEBUG`.
extern "C" __device__ void __assertfail(const char* message, const char* file, unsigned line,
                                        const char* function, std::size_t characterBytes);

namespace framework::worklet::cuda::internal {

inline constexpr int MaxTeamWarps = 32;

__device__ inline bool IsTeamLeader() {
  return threadIdx.x == 0;
}

__device__ inline void TeamBarrier() {
  __syncthreads();
}

/// Nobody waits for an unchecked kernel's errors, so it can only fail as an assertion does.
[[noreturn]] __device__ inline void FailForScratch(const char* /*name*/, int /*view*/, Id /*count*/,
                                                   Id /*room*/) {
  if (IsTeamLeader()) {
    __assertfail("the scratch views of a team fit in Teams::ScratchBytes", __FILE__, __LINE__,
                 "Team::Scratch", sizeof(char));
  }
  asm volatile("exit;");
  __builtin_unreachable();
}

/// Calls `body` for every `stride`-th index, several at a time, so that their loads overlap.
template <typename Body>
__device__ __forceinline__ void Stride(Id at, Id end, int stride, const Body& body) {
  constexpr int batch = 4;
#pragma unroll 1
  for (; at + (batch - 1) * stride < end; at += batch * stride) {
#pragma unroll
    for (int step = 0; step < batch; ++step) {
      body(at + step * stride);
    }
  }
#pragma unroll 1
  for (; at < end; at += stride) {
    body(Id{at});
  }
}

template <typename Body>
__device__ __forceinline__ void TeamFor(Id count, const Body& body) {
  Stride(threadIdx.x, count, blockDim.x, body);
}

template <typename Body>
__device__ __forceinline__ void TeamFor(Id2 range, const Body& body) {
  // The threads form rows whose width is a power of two, so that finding one's place takes shifts.
  const int widest = __ffs(blockDim.x) - 1;
  const int shift = range.X > 1 ? min(64 - __clzll(range.X - 1), widest) : 0;
#pragma unroll 1
  for (Id x = threadIdx.x & ((1 << shift) - 1); x < range.X; x += 1 << shift) {
    Stride(threadIdx.x >> shift, range.Y, blockDim.x >> shift, [&](Id y) { body(Id2{x, y}); });
  }
}

template <typename T, typename Operator, typename ValueAt>
__device__ __forceinline__ T TeamReduce(Id count, const T& initial, const Operator& combine,
                                        const ValueAt& valueAt) {
  // A few long rows keep few multiprocessors busy, so each needs many loads in flight.
  constexpr int batch = sizeof(T) <= 8 ? 16 : sizeof(T) <= 32 ? 4 : 1;
  if (count <= 0) {
    return initial;
  }
  const T own = FoldOwnValues<batch>(count, blockDim.x, initial, combine, valueAt);
  const auto threads = static_cast<int>(min(count, Id{blockDim.x}));
  return combine(initial, ReduceBlock<MaxTeamWarps>(own, threads, combine));
}

template <typename T, typename Operator, typename ValueAt, typename Store>
__device__ __forceinline__ T TeamScan(Id count, T total, const Operator& combine,
                                      const ValueAt& valueAt, const Store& store) {
  typename cub::WarpScan<T>::TempStorage unused; // Whole warps only shuffle.
  const int thread = threadIdx.x;
  const int lane = thread % WarpThreads;
  const int warp = thread / WarpThreads;
  for (Id first = 0; first < count; first += blockDim.x) {
    const int threads = count - first < blockDim.x ? static_cast<int>(count - first) : blockDim.x;
    const int warps = (threads + WarpThreads - 1) / WarpThreads;
    // The values of the threads past the end come after all others, and reach no result.
    T inWarp = thread < threads ? valueAt(first + thread) : total;
    cub::WarpScan<T>(unused).InclusiveScan(T(inWarp), inWarp, combine);
    const int lastLane = min(threads - warp * WarpThreads, WarpThreads) - 1;
    T ofWarps = ExchangeBetweenWarps<MaxTeamWarps>(inWarp, lastLane, warps);
    cub::WarpScan<T>(unused).InclusiveScan(T(ofWarps), ofWarps, combine);

    const T earlierWarps = cub::ShuffleIndex<WarpThreads>(ofWarps, max(warp - 1, 0), AllLanes);
    const T earlierLanes = cub::ShuffleUp<WarpThreads>(inWarp, 1, 0, AllLanes);
    if (thread < threads) {
      const T beforeWarp = warp > 0 ? combine(total, earlierWarps) : total;
      store(first + thread, lane > 0 ? combine(beforeWarp, earlierLanes) : beforeWarp);
    }
    total = combine(total, cub::ShuffleIndex<WarpThreads>(ofWarps, warps - 1, AllLanes));
  }
  return total;
}

} // namespace framework::worklet::cuda::internal

#pragma once

// Reductions within a thread block. CUB's block primitives fix the block's size at compile time,
// and a team's is chosen at run time, so these join two levels of its warp primitives.

#include <framework/Types.h>

#include <cub/warp/warp_reduce.cuh>

namespace framework::worklet::cuda::internal {

inline constexpr int WarpThreads = 32;
inline constexpr unsigned AllLanes = ~0U;

/// Returns shared memory with room for a value of each warp.
template <int MaxWarps, typename T>
__device__ __forceinline__ T* GetValuesOfWarps() {
  static_assert(MaxWarps * sizeof(T) <= 32768, "a reduction's result has at most 4,096 bytes on a "
                                               "GPU, and that of a team at most 1,024");
  __shared__ alignas(T) unsigned char storage[MaxWarps * sizeof(T)];
  return reinterpret_cast<T*>(storage);
}

/// Gives each lane the value of the warp with its number, from lane `holder` of that warp. The
/// lanes from `warps` on get the last warp's value.
template <int MaxWarps, typename T>
__device__ __forceinline__ T ExchangeBetweenWarps(const T& value, int holder, int warps) {
  T* const values = GetValuesOfWarps<MaxWarps, T>();
  const int lane = threadIdx.x % WarpThreads;
  if (lane == holder) {
    values[threadIdx.x / WarpThreads] = value;
  }
  __syncthreads();
  const T received = values[min(lane, warps - 1)];
  __syncthreads();
  return received;
}

/// Combines the values of the block's first `threads` threads, at least one, for every thread.
template <int MaxWarps, typename T, typename Operator>
__device__ __forceinline__ T ReduceBlock(T value, int threads, const Operator& combine) {
  typename cub::WarpReduce<T>::TempStorage unused; // Whole warps only shuffle.
  const int warps = (threads + WarpThreads - 1) / WarpThreads;
  const int lanes = threads - static_cast<int>(threadIdx.x / WarpThreads * WarpThreads);
  if (lanes > 0) {
    value = cub::WarpReduce<T>(unused).Reduce(value, combine, min(lanes, WarpThreads));
  }
  value = ExchangeBetweenWarps<MaxWarps>(value, 0, warps);
  value = cub::WarpReduce<T>(unused).Reduce(value, combine, warps);
  return cub::ShuffleIndex<WarpThreads>(value, 0, AllLanes);
}

/// Combines the values of the block's first `threads` threads, at least one, for its first thread.
/// It has the order of `ReduceBlock`, but half of its barriers and fewer shuffles. A second call
/// needs a barrier before it.
template <int Warps, typename T, typename Operator>
__device__ __forceinline__ T ReduceToFirstThread(T value, int threads, const Operator& combine) {
  const int thread = threadIdx.x;
  // A lane stands for `each` threads. CUB's groups of under 32 lanes would cost a slow vote.
  const auto reduceGroups = [&](int lanes, int each) {
#pragma unroll
    for (int apart = 1; apart < lanes; apart *= 2) {
      const T other = cub::ShuffleDown<WarpThreads>(value, apart, WarpThreads - 1, AllLanes);
      if ((thread & (2 * apart - 1)) == 0 && (thread + apart) * each < threads) {
        value = combine(value, other);
      }
    }
  };
  T* const values = GetValuesOfWarps<Warps, T>();
  reduceGroups(WarpThreads, 1);
  if (thread % WarpThreads == 0) {
    values[thread / WarpThreads] = value;
  }
  __syncthreads();
  if (thread < WarpThreads) {
    value = values[thread % Warps];
    reduceGroups(Warps, WarpThreads);
  }
  return value;
}

/// Combines this thread's share of the values from 0 to `count`, in a block of `threads`. It asks
/// for them in rising order, up to `Batch` at a time, so that their loads are in flight together.
/// A thread that has none gets `placeholder`, which is any `T`.
template <int Batch, typename T, typename Operator, typename ValueAt>
__device__ __forceinline__ T FoldOwnValues(Id count, int threads, const T& placeholder,
                                           const Operator& combine, const ValueAt& valueAt) {
  T total = placeholder;
  Id at = threadIdx.x;
  const auto foldBatches = [&]<int Size>(std::integral_constant<int, Size>) {
#pragma unroll 1
    for (; at + (Size - 1) * threads < count; at += Size * threads) {
      T batch = valueAt(at);
#pragma unroll
      for (int step = 1; step < Size; ++step) {
        batch = combine(batch, valueAt(at + step * threads));
      }
      total = at < threads ? batch : combine(total, batch);
    }
  };
  if constexpr (Batch > 4) {
    foldBatches(std::integral_constant<int, Batch>());
  }
  if constexpr (Batch > 1) {
    foldBatches(std::integral_constant<int, 4>());
  }
  foldBatches(std::integral_constant<int, 1>());
  return total;
}

} // namespace framework::worklet::cuda::internal

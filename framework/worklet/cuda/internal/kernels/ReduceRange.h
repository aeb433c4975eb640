#pragma once

// Reduces a worklet's values, and calls the worklet exactly once for each index. Each block folds a
// run of indices, and one block then folds their totals. The order is fixed, so a float sum is the
// same on every run.

#include <framework/worklet/cuda/internal/kernels/Block.h>
#include <framework/worklet/cuda/internal/kernels/KernelViews.h>
#include <framework/worklet/cuda/internal/launch/Launch.h>
#include <framework/worklet/internal/common/Index.h>

namespace framework::worklet::cuda::internal {

/// Gives a thread's indices in turn, a block apart, with no division for each.
template <typename Index>
class Walker {
public:
  __device__ Walker(Id3 range, Id position)
      : Range(range), At(Split(position)), Stride(Split(DefaultBlockThreads)) {}

  __device__ Index Next() {
    const Index index = worklet::internal::MakeIndex<Index>(At.X, At.Y, At.Z);
    At = {At.X + Stride.X, At.Y + Stride.Y, At.Z + Stride.Z};
    if (Axes > 1 && At.X >= Range.X) {
      At = {At.X - Range.X, At.Y + 1, At.Z};
    }
    if (Axes > 2 && At.Y >= Range.Y) {
      At = {At.X, At.Y - Range.Y, At.Z + 1};
    }
    return index;
  }

private:
  static constexpr int Axes = worklet::internal::AxesOf<Index>;

  __device__ Id3 Split(Id position) const {
    if constexpr (Axes == 1) {
      return {position, 0, 0};
    } else {
      const Id row = position / Range.X;
      const Id layer = Axes == 2 ? 0 : row / Range.Y;
      return {position - row * Range.X, row - layer * Range.Y, layer};
    }
  }

  Id3 Range;
  Id3 At;
  Id3 Stride;
};

/// Carries a block's total to another block of the same kernel. Each word holds four bytes and a
/// flag, so no fence is needed, which would take longer than a small kernel's work.
template <typename T>
struct Slot {
  static constexpr int Words = (sizeof(T) + 3) / 4;
  static constexpr unsigned long long Flag = 1ULL << 32;

  __device__ void Send(const T& value) {
    unsigned parts[Words]{};
    memcpy(parts, &value, sizeof(T));
    for (int word = 0; word < Words; ++word) {
      Flagged[word] = Flag | parts[word];
    }
  }

  /// Waits for the value, and leaves the slot zero for the next kernel.
  __device__ T Receive(T value) {
    unsigned parts[Words];
    for (unsigned long long flags = 0; flags == 0;) {
      flags = Flag;
      for (int word = 0; word < Words; ++word) {
        const unsigned long long found = Flagged[word];
        parts[word] = static_cast<unsigned>(found);
        flags &= found;
      }
    }
    for (int word = 0; word < Words; ++word) {
      Flagged[word] = 0;
    }
    memcpy(static_cast<void*>(&value), parts, sizeof(T));
    return value;
  }

  volatile unsigned long long Flagged[Words];
};

template <typename T>
struct Reduction {
  Id3 Range;
  Id Count;
  Id IndicesPerBlock;
  /// A `Slot<T>` for each block, or a `T` if a second kernel folds the totals.
  void* Totals;
  T* Result;
};

/// Combines the values from 0 to `count`, at least one, for the block's first thread. With a
/// `Batch` of 0, there is at most one for each thread.
template <int Batch, typename T, typename Operator, typename ValueAt>
__device__ __forceinline__ T FoldInBlock(Id count, const T& placeholder, const Operator& combine,
                                         const ValueAt& valueAt) {
  constexpr int warps = DefaultBlockThreads / WarpThreads;
  const auto threads = static_cast<int>(min(count, Id{DefaultBlockThreads}));
  if constexpr (Batch == 0) {
    const int thread = threadIdx.x;
    return ReduceToFirstThread<warps, T>(thread < threads ? valueAt(thread) : placeholder, threads,
                                         combine);
  } else {
    return ReduceToFirstThread<warps>(
        FoldOwnValues<Batch>(count, DefaultBlockThreads, placeholder, combine, valueAt), threads,
        combine);
  }
}

/// Combines `initial` and the values from 0 to `count` into `result`, in one block.
template <int Batch, typename T, typename Operator, typename ValueAt>
__device__ __forceinline__ void FinishInBlock(T* result, Id count, const T& initial,
                                              const Operator& combine, const ValueAt& valueAt) {
  const T total = FoldInBlock<Batch>(count, initial, combine, valueAt);
  if (threadIdx.x == 0) {
    *result = combine(initial, total);
  }
}

/// If `IsSmall`, a thread has at most one index and one block's total. That version has no loops,
/// which would take longer than its work.
template <bool IsOneKernel, bool IsSmall, typename Index, typename T, typename Operator,
          typename Worklet, typename... Ts>
__global__ void BERTH_SPEND_REGISTERS ReduceRangeKernel(const Reduction<T> job, const T initial,
                                                        const Operator combine,
                                                        const Worklet worklet,
                                                        const Sizes<sizeof...(Ts)> sizes,
                                                        typename Unaliased<Ts>::type... data) {
  const Id first = blockIdx.x * job.IndicesPerBlock;
  const Id count = min(job.Count - first, job.IndicesPerBlock);
  if (count == 0) {
    if (threadIdx.x == 0) {
      *job.Result = initial;
    }
    return;
  }
  Walker<Index> walker(job.Range, first + threadIdx.x);
  const T total = FoldInBlock<IsSmall           ? 0
                              : sizeof(T) <= 32 ? 4
                                                : 1>(count, initial, combine, [&](Id /*position*/) {
    return static_cast<T>(CallWithViews(worklet, walker.Next(), sizes, data...));
  });

  if (gridDim.x == 1) {
    if (threadIdx.x == 0) {
      *job.Result = combine(initial, total);
    }
  } else if constexpr (IsOneKernel) {
    Slot<T>* const slots = static_cast<Slot<T>*>(job.Totals);
    if (threadIdx.x == 0) {
      slots[blockIdx.x].Send(total);
    }
    // Only one block waits, so the others always have room to run.
    if (blockIdx.x == gridDim.x - 1) {
      __syncthreads();
      FinishInBlock<IsSmall ? 0 : 1>(job.Result, gridDim.x, initial, combine,
                                     [&](Id block) { return slots[block].Receive(initial); });
    }
  } else if (threadIdx.x == 0) {
    static_cast<T*>(job.Totals)[blockIdx.x] = total;
  }
}

template <typename T, typename Operator>
__global__ void FoldTotalsKernel(const T* totals, Id count, T* result, const T initial,
                                 const Operator combine) {
  FinishInBlock<1>(result, count, initial, combine, [totals](Id block) { return totals[block]; });
}

template <typename T>
constexpr bool CheckAccumulator() {
  constexpr bool isPlain =
      std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T>;
  static_assert(isPlain, "a GPU copies a reduction's accumulator as bytes, so it must be trivially "
                         "copyable, unlike a std::vector; use a std::array, or compile this source "
                         "with HOST_ONLY");
  return isPlain;
}

template <typename Index, typename T, typename Operator, typename Worklet, typename... Ts>
void RunReduceRangeInto(const KernelLauncher& launcher, Index /*type*/, T* result, Id3 range,
                        const T& initial, const Operator& combine, const Worklet& worklet,
                        View<Ts>... views) {
#ifdef BERTH_CHECKED_VIEWS
  constexpr bool isOneKernel =
      false; // A block that stops at a bad index would be awaited for ever.
#else
  constexpr bool isOneKernel = sizeof(T) <= 32;
#endif
  constexpr auto kernel = ReduceRangeKernel<isOneKernel, false, Index, T, Operator, Worklet, Ts...>;
  constexpr auto smallKernel =
      ReduceRangeKernel<isOneKernel, isOneKernel, Index, T, Operator, Worklet, Ts...>;
  const Id count = range.X * range.Y * range.Z;
  constexpr Id maxBlocks =
      isOneKernel ? std::min<Id>(KernelLauncher::WorkspaceBytes / sizeof(Slot<T>), 2560) : 8192;
  const ReductionShape shape =
      ShapeReduction(launcher.GetDevice(), FindResources<kernel>(launcher), count, maxBlocks);
  constexpr Id3 block{DefaultBlockThreads, 1, 1};
  const bool isSmall = std::max(shape.IndicesPerBlock, shape.Blocks) <= DefaultBlockThreads;
  const auto launch = [&](void* totals) {
    LaunchFunction(
        launcher, isSmall ? FindFunction<smallKernel>(launcher) : FindFunction<kernel>(launcher),
        {shape.Blocks, 1, 1}, block, 0,
        Reduction<T>{range, count, shape.IndicesPerBlock, totals, result}, initial, combine,
        worklet, Sizes<sizeof...(Ts)>{{views.GetSize()...}}, views.GetData()...);
  };
  if (shape.Blocks == 1) {
    launch(nullptr);
  } else if constexpr (isOneKernel) {
    launch(launcher.GetWorkspace());
  } else {
    const Scratch totals(launcher, shape.Blocks * Id{sizeof(T)});
    launch(totals.Get());
    Launch<FoldTotalsKernel<T, Operator>>(launcher, {1, 1, 1}, block, totals.Get<const T>(),
                                          shape.Blocks, result, initial, combine);
  }
}

template <typename Index, typename T, typename Operator, typename Worklet, typename... Views>
T RunReduceRange(const KernelLauncher& launcher, Index type, Id3 range, const T& initial,
                 const Operator& combine, const Worklet& worklet, Views... views) {
  if constexpr (CheckAccumulator<T>()) {
    const PinnedResult result(launcher);
    RunReduceRangeInto(launcher, type, result.Get<T>(), range, initial, combine, worklet, views...);
    return result.Receive<T>();
  } else {
    return initial;
  }
}

} // namespace framework::worklet::cuda::internal

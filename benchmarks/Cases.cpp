#include "Trials.h"

#include <framework/Config.h>

namespace benchmarks {
namespace {

constexpr Target CostAtMost(double ratio) {
  return {false, ratio};
}
constexpr Target RateAtLeast(double ratio) {
  return {true, ratio};
}

} // namespace

std::span<const Case> GetCases() {
  static const std::vector<Case> cases{
#if BERTH_HAS_KERNELS
      {"cuda", "initialize on the host", RateAtLeast(100), PrepareInitialize},
      {"cuda", "start to first kernel", CostAtMost(1.05), PrepareFirstKernel},
      {"cuda", "read a limit", RateAtLeast(10), PrepareLimitQuery},
      {"cuda", "read an attribute", RateAtLeast(10), PrepareAttributeQuery},
      {"cuda", "read a limit, all threads", CostAtMost(1), PrepareCrowdedLimitQuery},
      {"cuda", "read an attribute, all threads", CostAtMost(1), PrepareCrowdedAttributeQuery},
      {"cuda", "empty worklet, queued", CostAtMost(1.05), PrepareQueuedLaunch},
      {"cuda", "empty worklet, awaited", CostAtMost(1.05), PrepareAwaitedLaunch},
      {"cuda", "triad", RateAtLeast(0.98), PrepareTriad},
      {"cuda", "byte to float", RateAtLeast(1.5), PrepareWiden},
      {"cuda", "stencil", RateAtLeast(0.7), PrepareStencil},
      {"cuda", "reduce", CostAtMost(1.03), PrepareReduce},
      {"cuda", "scan", CostAtMost(1.03), PrepareScan},
      {"cuda", "sort", CostAtMost(1.03), PrepareSort},
      {"cuda", "upload", RateAtLeast(3), PrepareUpload},
      {"cuda", "temporary array", RateAtLeast(30), PrepareTemporary},
      {"cuda", "volume", RateAtLeast(20), PrepareVolume},
      {"cuda", "launch, allocations", CostAtMost(1), PrepareLaunchAllocations, "allocations"},
      {"cuda", "scan, scratch", CostAtMost(1), PrepareScanScratch, "bytes"},
      {"cuda", "sort, scratch", CostAtMost(1), PrepareSortScratch, "bytes"},
      {"cuda", "volume, peak memory", CostAtMost(2), PrepareVolumeOnGpuMemory, "bytes"},
#endif
      {"tbb", "triad", CostAtMost(1.03), PrepareTriad},
      {"tbb", "stencil", CostAtMost(1.03), PrepareStencil},
      {"tbb", "reduce", CostAtMost(1.03), PrepareReduce},
      {"tbb", "scan", CostAtMost(1.03), PrepareScan},
      {"tbb", "sort", RateAtLeast(3), PrepareSort},
      {"tbb", "100 elements", CostAtMost(1), PrepareSmallTriad},
      {"tbb", "volume, peak memory", CostAtMost(2), PrepareVolumeMemory, "bytes"},
      {"serial", "triad", CostAtMost(1.02), PrepareTriad},
      {"serial", "launch, allocations", CostAtMost(1), PrepareLaunchAllocations, "allocations"}};
  return cases;
}

} // namespace benchmarks

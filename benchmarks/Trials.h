#pragma once

#include "Case.h"

#include <framework/worklet/Array.h>

namespace benchmarks {

// WorkletTrials.cpp
Trial PrepareTriad(Size size);
Trial PrepareSmallTriad(Size size);
Trial PrepareWiden(Size size);
Trial PrepareStencil(Size size);
Trial PrepareReduce(Size size);
Trial PrepareScan(Size size);
Trial PrepareSort(Size size);
Trial PrepareQueuedLaunch(Size size);
Trial PrepareAwaitedLaunch(Size size);
Trial PrepareLaunchAllocations(Size size);

/// For sources that cannot instantiate a worklet.
void ScanKeys(const framework::worklet::Array<std::uint32_t>& keys);
void SortKeys(const framework::worklet::Array<std::uint32_t>& keys);

// GpuTrials.cpp
Trial PrepareUpload(Size size);
Trial PrepareTemporary(Size size);
Trial PrepareScanScratch(Size size);
Trial PrepareSortScratch(Size size);
Trial PrepareVolume(Size size);
Trial PrepareVolumeOnGpuMemory(Size size);
Trial PrepareLimitQuery(Size size);
Trial PrepareAttributeQuery(Size size);
Trial PrepareCrowdedLimitQuery(Size size);
Trial PrepareCrowdedAttributeQuery(Size size);

// ProcessTrials.cpp
Trial PrepareInitialize(Size size);
Trial PrepareFirstKernel(Size size);
Trial PrepareVolumeMemory(Size size);

/// The calls of `operator new` on this thread so far.
Id CountAllocations();

} // namespace benchmarks

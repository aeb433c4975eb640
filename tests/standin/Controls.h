#pragma once

// What a test can ask of the stand-in driver beyond CUDA's own functions. Tests call these through
// the DRIVER macro of tests/support/Driver.h.

#include <cuda.h>

namespace standin {

/// The bytes that have been copied so far.
struct Traffic {
  std::size_t ToGpu = 0;
  std::size_t ToHost = 0;
  std::size_t BetweenGpus = 0;
};

} // namespace standin

extern "C" {

/// Queues a kernel that reads or writes `bytes` of device memory, and checks its order as for a
/// copy. The test itself changes the memory.
void StandInPlayKernel(CUstream stream, const void* data, std::size_t bytes, bool writes);

/// Queues a kernel that adds 1 to each of `count` ints of device memory. It can be captured.
void StandInAddOne(CUstream stream, int* data, std::size_t count);

/// Queues a kernel that runs until `StandInEndLongKernels`. A host wait that depends on it counts
/// as a stall. That wait blocks if `blocksWaiters` is set, and otherwise ends the kernel.
void StandInStartLongKernel(CUstream stream, bool blocksWaiters);
void StandInEndLongKernels();
/// Whether the work queued on `stream` depends on a long kernel that is still running.
bool StandInIsBehindLongKernel(CUstream stream);
/// The number of host waits that have depended on a long kernel.
long StandInCountStalls();

/// The multiprocessors that a stream's kernels may use.
long StandInCountMultiprocessors(CUstream stream);
/// The streams, events and graphs that exist.
long StandInCountHandles();
/// The most nodes that lay on one path through the graph that was launched last.
long StandInGetGraphDepth();

void StandInGetTraffic(standin::Traffic* traffic);
}

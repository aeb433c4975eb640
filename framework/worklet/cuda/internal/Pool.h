#pragma once

#include <framework/worklet/cuda/internal/Handles.h>

namespace framework::worklet::cuda::internal {

/// A GPU's memory, in stream order. The pool is Berth's own, so its settings affect no other
/// library. It keeps what is freed until it is trimmed. A GPU without pools gets plain allocations.
class Pool {
public:
  explicit Pool(Gpu& gpu) : Device(gpu) {}

  /// If memory has run out, trims the pool and tries once more. Throws `cont::ErrorOutOfMemory`.
  [[nodiscard]] void* Allocate(Id bytes, CUstream stream);
  void Free(void* data, CUstream stream) noexcept;
  /// Returns what was freed before the last wait.
  void Trim();

  /// 0 without a pool.
  [[nodiscard]] Id Query(CUmemPool_attribute attribute);
  /// Restarts the high-water mark of the bytes in use.
  void ResetPeak();
  /// Lets kernels on another GPU use the memory.
  void GrantAccess(Id ordinal);

private:
  /// Null if the GPU has no pools.
  [[nodiscard]] CUmemoryPool GetHandle();

  Gpu& Device;
  std::mutex Mutex;
  std::atomic<bool> IsReady = false;
  OwnedPool Handle;
};

} // namespace framework::worklet::cuda::internal

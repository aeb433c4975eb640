#pragma once

#include <framework/worklet/cuda/internal/LaunchShape.h>
#include <framework/worklet/cuda/internal/Session.h>
#include <framework/worklet/internal/Call.h>

#include <cuda_runtime.h>

namespace framework::worklet::cuda::internal {

using framework::internal::DivideRoundingUp;

inline dim3 ToDim3(Id3 size) {
  return {static_cast<unsigned>(size.X), static_cast<unsigned>(size.Y),
          static_cast<unsigned>(size.Z)};
}

inline void CheckRuntime(const Call& call, cudaError_t status) {
  if (status != cudaSuccess) [[unlikely]] {
    static_cast<void>(cudaGetLastError());
    FailLaunch(call, status);
  }
}

/// Reports through the return value, so that an error that the user's own calls left is not taken
/// for this launch's, nor cleared. The arguments have exactly the kernel's parameter types.
template <typename Kernel, typename... Arguments>
void Launch(Call& call, Kernel* kernel, Id3 grid, Id3 block, Arguments... arguments) {
  void* addresses[] = {&arguments...};
  const cudaError_t status = cudaLaunchKernel(reinterpret_cast<const void*>(kernel), ToDim3(grid),
                                              ToDim3(block), addresses, 0, StartLaunch(call));
  if (status != cudaSuccess) [[unlikely]] {
    static_cast<void>(cudaGetLastError());
    FailLaunch(call, status,
               " with " + std::to_string(block.X * block.Y * block.Z) + " threads a block");
  }
}

} // namespace framework::worklet::cuda::internal

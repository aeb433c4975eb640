#pragma once

#include <framework/worklet/cuda/internal/LaunchShape.h>
#include <framework/worklet/cuda/internal/Session.h>
#include <framework/worklet/internal/Call.h>

#include <cuda_runtime.h>

namespace framework::worklet::cuda::internal {

using framework::internal::DivideRoundingUp;

inline void CheckRuntime(const Call& call, cudaError_t status) {
  if (status != cudaSuccess) [[unlikely]] {
    static_cast<void>(cudaGetLastError());
    FailLaunch(call, status);
  }
}

/// The runtime only finds the kernel, and the driver launches it. That saves a look-up each time,
/// and an error that the user's own calls left is neither taken for this launch's nor cleared.
/// The arguments have exactly the kernel's parameter types.
template <auto Kernel, typename... Arguments>
void Launch(Call& call, Id3 grid, Id3 block, Arguments... arguments) {
  thread_local cudaFunction_t function = nullptr;
  thread_local Id foundOn = -1;
  if (const Id ordinal = call.GetDevice().GetInstance(); ordinal != foundOn) [[unlikely]] {
    foundOn = -1;
    CheckRuntime(call, cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(Kernel)));
    foundOn = ordinal;
  }
  void* addresses[] = {&arguments...};
  LaunchFunction(call, function, grid, block, addresses);
}

} // namespace framework::worklet::cuda::internal

#pragma once

#include <framework/worklet/cuda/internal/launch/KernelLauncher.h>
#include <framework/worklet/cuda/internal/launch/LaunchShape.h>

#include <cuda_runtime.h>

namespace framework::worklet::cuda::internal {

using framework::internal::DivideRoundingUp;

inline void CheckRuntime(const KernelLauncher& launcher, cudaError_t status) {
  if (status != cudaSuccess) [[unlikely]] {
    static_cast<void>(cudaGetLastError());
    launcher.Fail(status);
  }
}

/// Returns the driver's handle for a kernel on the call's GPU.
template <auto Kernel>
cudaFunction_t FindFunction(const KernelLauncher& launcher) {
  thread_local cudaFunction_t function = nullptr;
  thread_local const void* foundIn = nullptr;
  if (launcher.GetContextKey() != foundIn) [[unlikely]] {
    foundIn = nullptr;
    CheckRuntime(launcher, cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(Kernel)));
    foundIn = launcher.GetContextKey();
  }
  return function;
}

/// Returns the registers and the shared memory that a kernel uses on the call's GPU.
template <auto Kernel>
const cont::cuda::KernelResources& FindResources(const KernelLauncher& launcher) {
  thread_local cont::cuda::KernelResources resources;
  thread_local const void* foundIn = nullptr;
  if (launcher.GetContextKey() != foundIn) [[unlikely]] {
    cudaFuncAttributes attributes{};
    CheckRuntime(launcher,
                 cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(Kernel)));
    resources = {attributes.numRegs, static_cast<Id>(attributes.sharedSizeBytes)};
    foundIn = launcher.GetContextKey();
  }
  return resources;
}

/// Launches through the driver instead of the runtime. That saves a look-up each time, and an error
/// that the user's own calls left is neither taken for this launch's nor cleared. The arguments
/// must have exactly the kernel's parameter types.
template <typename... Arguments>
void LaunchFunction(const KernelLauncher& launcher, cudaFunction_t function, Id3 grid, Id3 block,
                    Id sharedBytes, Arguments... arguments) {
  void* addresses[] = {&arguments...};
  launcher.Launch(function, grid, block, addresses, sharedBytes);
}

template <auto Kernel, typename... Arguments>
void Launch(const KernelLauncher& launcher, Id3 grid, Id3 block, Arguments... arguments) {
  LaunchFunction(launcher, FindFunction<Kernel>(launcher), grid, block, 0, arguments...);
}

} // namespace framework::worklet::cuda::internal

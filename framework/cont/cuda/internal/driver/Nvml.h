#pragma once

#include <framework/cont/DeviceProperties.h>
#include <framework/cont/internal/BackendDescription.h>

namespace framework::cont::cuda::internal {

/// Asks NVML, which needs no context. By UUID, since its indices are not CUDA's.
/// Without NVML, or where it denies an answer, the values are empty and `Problem` says why.
DeviceStatus QueryNvml(const std::string& uuid);

/// Lists each process once. In a container, NVML may list none, or give the host's numbers.
std::vector<cont::internal::DeviceUse> ListNvmlProcesses(const std::string& uuid);

/// Counts the GPUs that NVML sees, which `CUDA_VISIBLE_DEVICES` does not affect.
std::optional<Id> CountNvmlGpus();

} // namespace framework::cont::cuda::internal

#pragma once

#include <framework/cont/DeviceProperties.h>

namespace framework::cont::cuda::internal {

/// Asks NVML, which needs no context. By UUID, since its indices are not CUDA's.
/// Without NVML, or where it denies an answer, the values are empty and `Problem` says why.
DeviceStatus QueryNvml(const std::string& uuid);

} // namespace framework::cont::cuda::internal

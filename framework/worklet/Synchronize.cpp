#include <framework/worklet/Synchronize.h>

#include <framework/Config.h>

#if BERTH_HAS_CUDA
#include <framework/worklet/cuda/internal/Gpu.h>
#endif

namespace framework::worklet {

void Synchronize() {
#if BERTH_HAS_CUDA
  cuda::internal::Gpu::ForEachInUse(&cuda::internal::Gpu::Synchronize);
#endif
}

void TrimMemory() {
#if BERTH_HAS_CUDA
  cuda::internal::Gpu::ForEachInUse(&cuda::internal::Gpu::Trim);
#endif
}

} // namespace framework::worklet

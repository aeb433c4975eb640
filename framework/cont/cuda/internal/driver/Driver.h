#pragma once

// libcuda.so.1, opened at run time so that one binary runs with or without it.

#include <framework/cont/cuda/internal/driver/Lifetime.h>

#include <cuda.h>

#include <string>
#include <string_view>

// All that Berth calls. cuda.h turns some of these names into versioned ones.
// clang-format off
#define BERTH_DRIVER_FUNCTIONS(X) \
  BERTH_GREEN_CONTEXT_FUNCTIONS(X) \
  X(cuCtxEnablePeerAccess) \
  X(cuCtxGetCurrent) \
  X(cuCtxGetDevice) \
  X(cuCtxGetId) \
  X(cuCtxSetCurrent) \
  X(cuCtxSynchronize) \
  X(cuDeviceCanAccessPeer) \
  X(cuDeviceGet) \
  X(cuDeviceGetAttribute) \
  X(cuDeviceGetCount) \
  X(cuDeviceGetName) \
  X(cuDevicePrimaryCtxRelease) \
  X(cuDevicePrimaryCtxRetain) \
  X(cuDeviceTotalMem) \
  X(cuDriverGetVersion) \
  X(cuEventCreate) \
  X(cuEventDestroy) \
  X(cuEventElapsedTime) \
  X(cuEventQuery) \
  X(cuEventRecord) \
  X(cuEventSynchronize) \
  X(cuGetErrorName) \
  X(cuGraphDestroy) \
  X(cuGraphExecDestroy) \
  X(cuGraphInstantiateWithFlags) \
  X(cuGraphLaunch) \
  X(cuGraphRetainUserObject) \
  X(cuInit) \
  X(cuLaunchKernel) \
  X(cuMemAlloc) \
  X(cuMemAllocFromPoolAsync) \
  X(cuMemFree) \
  X(cuMemFreeAsync) \
  X(cuMemFreeHost) \
  X(cuMemGetInfo) \
  X(cuMemHostAlloc) \
  X(cuMemHostRegister) \
  X(cuMemHostUnregister) \
  X(cuMemPoolCreate) \
  X(cuMemPoolDestroy) \
  X(cuMemPoolGetAttribute) \
  X(cuMemPoolSetAccess) \
  X(cuMemPoolSetAttribute) \
  X(cuMemPoolTrimTo) \
  X(cuMemcpyDtoDAsync) \
  X(cuMemcpyDtoHAsync) \
  X(cuMemcpyHtoDAsync) \
  X(cuMemcpyPeerAsync) \
  X(cuMemsetD32Async) \
  X(cuMemsetD8Async) \
  X(cuPointerGetAttributes) \
  X(cuStreamBeginCapture) \
  X(cuStreamCreateWithPriority) \
  X(cuStreamDestroy) \
  X(cuStreamEndCapture) \
  X(cuStreamGetCtx) \
  X(cuStreamSynchronize) \
  X(cuStreamWaitEvent) \
  X(cuThreadExchangeStreamCaptureMode) \
  X(cuUserObjectCreate)

#define BERTH_GREEN_CONTEXTS_VERSION 12050 // NOLINT(modernize-macro-to-enum): #if needs it
#if CUDA_VERSION >= BERTH_GREEN_CONTEXTS_VERSION
#define BERTH_GREEN_CONTEXT_FUNCTIONS(X) \
  X(cuDevResourceGenerateDesc) \
  X(cuDevSmResourceSplitByCount) \
  X(cuDeviceGetDevResource) \
  X(cuGreenCtxCreate) \
  X(cuGreenCtxGetDevResource) \
  X(cuGreenCtxStreamCreate) \
  X(cuStreamGetGreenCtx)
#else
#define BERTH_GREEN_CONTEXT_FUNCTIONS(X)
#endif
// clang-format on

namespace framework::cont::cuda::internal {

template <typename Signature>
class DriverFunction;

/// A driver function. It returns an error instead of being called when a call would be unsafe, or
/// when an old driver lacks it.
template <typename... Arguments>
class DriverFunction<CUresult(Arguments...)> {
public:
  void Bind(void* symbol) noexcept { Pointer = reinterpret_cast<decltype(Pointer)>(symbol); }

  [[nodiscard]] CUresult operator()(Arguments... arguments) const noexcept {
    if (!MayCallDriver()) {
      return CUDA_ERROR_DEINITIALIZED;
    }
    return Pointer != nullptr ? Pointer(arguments...) : CUDA_ERROR_NOT_SUPPORTED;
  }

private:
  CUresult (*Pointer)(Arguments...) = nullptr;
};

struct Driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration
#define BERTH_DECLARE(name) DriverFunction<decltype(::name)> name;
  BERTH_DRIVER_FUNCTIONS(BERTH_DECLARE) // NOLINT(readability-identifier-naming): the driver's names
#undef BERTH_DECLARE
  /// Gives a MIG slice's own UUID.
  DriverFunction<CUresult(CUuuid*, CUdevice)> GetUuid;
  /// Gives the UUID of the whole GPU.
  DriverFunction<CUresult(CUuuid*, CUdevice)> GetParentUuid;
  /// The version of `cuStreamGetCaptureInfo` that CUDA 12 and 13 both have.
  DriverFunction<CUresult(CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*,
                          const CUgraphNode**, std::size_t*)>
      GetCaptureInfo;
  /// The version of `cuStreamUpdateCaptureDependencies` that CUDA 12 and 13 both have.
  DriverFunction<CUresult(CUstream, CUgraphNode*, std::size_t, unsigned)> UpdateCaptureDependencies;

  /// The file that was loaded; empty if none could be.
  std::string Path;
  /// The loader's message, if no file could be loaded.
  std::string LoadError;
  CUresult InitStatus = CUDA_ERROR_NOT_INITIALIZED;
  /// 0 if unknown.
  int Version = 0;
};

/// Opens and starts the driver on first use, which takes 100 to 200 ms. Never destroyed.
const Driver& GetDriver();

/// Names a status, as in "CUDA_ERROR_NO_DEVICE (100)".
std::string DescribeStatus(CUresult status);

/// Throws the error that suits `status`. `attempt` completes a message that starts with "cannot".
[[noreturn]] void ThrowDriverError(CUresult status, std::string_view attempt);

inline void Check(CUresult status, std::string_view attempt) {
  if (status != CUDA_SUCCESS) [[unlikely]] {
    ThrowDriverError(status, attempt);
  }
}

} // namespace framework::cont::cuda::internal

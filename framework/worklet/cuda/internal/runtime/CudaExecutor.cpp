#include <framework/worklet/cuda/internal/runtime/CudaExecutor.h>

#include <framework/worklet/cuda/internal/runtime/Graph.h>
#include <framework/worklet/internal/array/Buffer.h>

// The toolkits of conda and of Linux distributions have NVTX in a package of its own.
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#else
#define nvtxRangePushA(name) static_cast<void>(name)
#define nvtxRangePop() static_cast<void>(0)
#endif

namespace framework::worklet::cuda::internal {

auto CudaExecutor::BeginCall(cont::Device device, const char* name) -> Binding {
  Gpu& gpu = Gpu::Get(device.GetInstance());
  ContextGuard guard(gpu.GetContext());
  Stream& stream = gpu.GetCurrentStream(ToPart(device));
  Binding binding{.Queue = &stream};
  if (stream.FindCapture()) [[unlikely]] {
    RelaxedCapture relaxed;
    binding.SetupQueue = &gpu.GetSetupStream();
    binding.PreviousCaptureMode = relaxed.Detach();
  } else {
    stream.PrepareForWork();
  }
  nvtxRangePushA(name);
  binding.Previous = guard.Detach();
  return binding;
}

void CudaExecutor::EndCall(const Binding& binding) noexcept {
  nvtxRangePop();
  const ContextGuard guard(AsStream(*binding.Queue).GetGpu().GetContext(),
                           static_cast<CUcontext>(binding.Previous));
  if (binding.SetupQueue != nullptr) [[unlikely]] {
    const RelaxedCapture relaxed(binding.PreviousCaptureMode);
  }
}

std::shared_ptr<DeviceQueue> CudaExecutor::CreateQueue(cont::Device device, bool isHighPriority) {
  Gpu& gpu = Gpu::Get(device.GetInstance());
  const ContextGuard guard(gpu.GetContext());
  const std::shared_ptr<Stream> stream =
      Stream::Create(gpu, ToPart(device), CU_STREAM_NON_BLOCKING, isHighPriority);
  gpu.Watch(stream);
  // Arrays keep the stream alive after the user's last handle has gone.
  return {stream.get(), [stream](DeviceQueue* /*unused*/) { stream->EndScope(); }};
}

std::unique_ptr<worklet::internal::DeviceGraph>
CudaExecutor::Capture(DeviceQueue& queue,
                      worklet::internal::FunctionRef<void(worklet::internal::GraphBuilder&)> work) {
  return std::make_unique<Graph>(AsStream(queue), work);
}

void CudaExecutor::Synchronize() {
  Gpu::ForEachInUse([](Gpu& gpu) { gpu.Synchronize(); });
}

void CudaExecutor::Trim() {
  Gpu::ForEachInUse([](Gpu& gpu) {
    worklet::internal::Buffer::Evict(gpu, worklet::internal::Eviction::Stale, INT64_MAX);
    gpu.Trim();
  });
}

} // namespace framework::worklet::cuda::internal

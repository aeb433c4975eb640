#pragma once

#include <framework/worklet/internal/call/DeviceExecutor.h>

namespace framework::worklet::cuda::internal {

/// Runs calls on NVIDIA GPUs. Each call is an NVTX range, named after its worklet.
class CudaExecutor final : public worklet::internal::DeviceExecutor {
public:
  [[nodiscard]] Binding BeginCall(cont::Device device, const char* name) override;
  void EndCall(const Binding& binding) noexcept override;
  [[nodiscard]] std::shared_ptr<worklet::internal::DeviceQueue>
  CreateQueue(cont::Device device, bool isHighPriority) override;
  [[nodiscard]] std::unique_ptr<worklet::internal::DeviceGraph>
  Capture(worklet::internal::DeviceQueue& queue,
          worklet::internal::FunctionRef<void(worklet::internal::GraphBuilder&)> work) override;
  void Synchronize() override;
  void Trim() override;
};

} // namespace framework::worklet::cuda::internal

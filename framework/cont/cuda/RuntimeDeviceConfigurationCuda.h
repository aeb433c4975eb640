#pragma once

#include <framework/cont/RuntimeDeviceConfigurationBase.h>

struct cudaDeviceProp; // NOLINT(readability-identifier-naming)

namespace framework::cont::cuda {

/// NVIDIA GPUs, through a driver that is opened when first needed. Only in a build with CUDA.
class RuntimeDeviceConfigurationCuda final : public RuntimeDeviceConfigurationBase {
public:
  /// For the registry. Users call `Get`.
  RuntimeDeviceConfigurationCuda();

  /// The registry's `cuda` backend.
  [[nodiscard]] static RuntimeDeviceConfigurationCuda& Get();

  /// The CUDA runtime's structs for all GPUs, by ordinal; read once. `NOT_APPLIED` if the runtime
  /// refuses. The struct differs between CUDA 12 and 13: use the toolkit Berth was built with.
  RuntimeDeviceConfigReturnCode GetCudaDeviceProp(std::vector<cudaDeviceProp>& properties) const;

private:
  [[nodiscard]] Census CountInstances() const override;
  [[nodiscard]] DeviceProperties QueryProperties(Id instance) const override;
  [[nodiscard]] DeviceLimits QueryLimits(Id instance) const override;
  [[nodiscard]] DeviceStatus QueryStatus(Id instance) const override;
  [[nodiscard]] std::optional<std::string> FindObstacle(Id instance) const override;
  [[nodiscard]] std::optional<Id> FindBoundInstance() const override;
  void Activate(Id instance) override;
  std::function<void()> BindThread(Id instance) override;

  [[nodiscard]] const DeviceProperties& GetCached(Id instance) const;
};

} // namespace framework::cont::cuda

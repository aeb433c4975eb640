#pragma once

#include <framework/cont/RuntimeDeviceConfigurationBase.h>
#include <framework/cont/host/internal/HostDevice.h>

namespace framework::cont::serial::internal {

/// The calling thread. Always available.
class RuntimeDeviceConfigurationSerial final : public RuntimeDeviceConfigurationBase {
public:
  RuntimeDeviceConfigurationSerial()
      : RuntimeDeviceConfigurationBase("serial", BackendKind::CallingThread) {}

private:
  [[nodiscard]] Census CountInstances() const override { return {.Count = 1}; }

  [[nodiscard]] DeviceProperties QueryProperties(Id /*instance*/) const override {
    return host::internal::QueryHostProperties();
  }

  [[nodiscard]] DeviceLimits QueryLimits(Id /*instance*/) const override {
    return host::internal::QueryHostLimits(1);
  }

  [[nodiscard]] DeviceStatus QueryStatus(Id /*instance*/) const override {
    return host::internal::QueryHostStatus();
  }
};

} // namespace framework::cont::serial::internal

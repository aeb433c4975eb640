#pragma once

#include <framework/Types.h>
#include <framework/cont/PciAddress.h>

#include <memory>
#include <optional>
#include <string>

namespace framework::cont {
namespace internal {
class DeviceDetails;
}

/// Which device this is. Read once, and cached.
struct DeviceProperties {
  /// The model, as its maker names it.
  std::string Name{};
  /// `GPU-…` or `MIG-…`, as `nvidia-smi -L` prints it; empty for a device without one.
  std::string Uuid{};
  /// Empty for a device that is not on the PCI bus.
  std::optional<PciAddress> Pci{};
  /// What only a built-in backend understands; `cuda::Device` reads it. Other backends leave it.
  std::shared_ptr<const internal::DeviceDetails> Details{};
};

/// What changes from moment to moment. Never cached.
struct DeviceStatus {
  /// Memory that could be allocated now.
  std::optional<Id> FreeMemoryBytes{};
  /// Memory held by all processes.
  std::optional<Id> UsedMemoryBytes{};
  /// The number that the vendor's monitor (nvidia-smi) gives this device.
  std::optional<Id> MonitorIndex{};
  /// Why the memory is unknown, if it is.
  std::string Problem{};
};

} // namespace framework::cont

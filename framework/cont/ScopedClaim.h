#pragma once

// Claims that end before their process does, so that other jobs can have the GPU.

#include <framework/cont/CurrentDevice.h>

#include <optional>
#include <vector>

namespace framework::cont {

/// A `ScopedDevice` whose claim ends with it. It counts the process's other `ScopedClaim`s as it
/// counts other jobs, so threads that each ask for `cuda:free/wait=1h` get a GPU each.
///
/// While it lives, a `ScopedDevice` on its GPU makes no further claim. Free the GPU's memory
/// before it ends: a process that holds over 1 GiB without a claim still keeps waiting jobs away.
class [[nodiscard]] ScopedClaim {
public:
  /// Throws as `SetDevice` does, or `ErrorCancelled` if the program stops the wait.
  explicit ScopedClaim(std::string_view selector);

  /// Returns the device that is current within the scope.
  [[nodiscard]] Device GetDevice() const noexcept { return Devices.front(); }
  /// Returns that device, and after it the others that the selector's `count` asks for.
  [[nodiscard]] const std::vector<Device>& GetDevices() const noexcept { return Devices; }

private:
  std::vector<Device> Devices;
  std::shared_ptr<const void> Claims;
  std::optional<ScopedDevice> Scope;
};

/// Ends the claims that this process made, other than those of a `ScopedClaim`. That includes the
/// one that `berth run` made, if it started this very process. The current device stays, so choose
/// again before further work on a GPU.
void ReleaseClaims();

} // namespace framework::cont

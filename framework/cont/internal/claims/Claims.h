#pragma once

// Advisory claims, by which a process tells others that it has chosen a GPU, and how much of its
// memory it means to use. Each GPU has a ledger, and a claim is an entry in it.

#include <framework/cont/internal/claims/Admission.h>
#include <framework/cont/internal/claims/Survey.h>
#include <framework/cont/internal/parse/Settings.h>

#include <thread>

namespace framework::cont::internal {

/// Returns the device's claims as they count for a new claim of this process.
Claims ReadClaims(Device device, ClaimLife life = ClaimLife::Process);
/// Does the same, and also finds how much of their memory they have allocated.
Claims ReadClaims(Device device, ClaimLife life, const DeviceStatus& status);

/// Returns a warning if another job queued to have the GPU to itself, and this process is not on
/// it.
std::optional<std::string> WarnIfHeldAlone(Device device, ClaimLife life);

/// Returns whether a choice that names no GPU should look at the others first. Once it is true, it
/// stays so until a claim of this process ends, so that a library's scopes agree on their GPU.
bool ShouldAvoid(Device device, ClaimLife life);

/// Returns whether a `ScopedClaim` that this thread opened holds the device.
bool IsHeldByThisThread(Device device);

/// A claim on one GPU. It is released on destruction, unless `Keep` was called.
class Claim {
public:
  /// Does nothing if the device is not claimable, or a claim of this process covers the options.
  /// Throws `Error` if the GPU's ledger cannot be written.
  Claim(Device device, const SelectorOptions& options, ClaimLife life);
  Claim(Claim&&) noexcept = default;
  Claim& operator=(Claim&&) = delete;
  ~Claim();

  /// Returns false if no entry had to be made.
  [[nodiscard]] bool IsNew() const noexcept { return static_cast<bool>(Entry); }
  /// Holds the claim until the process ends or releases its claims.
  void Keep();

private:
  const DeviceSlot* Slot;
  LedgerHandle Entry;
  std::thread::id Maker = std::this_thread::get_id();
  /// Whether the process has a lasting claim that it made before `exec`, or none is possible.
  bool IsCovered = true;
};

/// Claims a device if it can, and otherwise says nothing.
void ClaimQuietly(Device device, ClaimLife life);
/// Does that for a `ScopedDevice`. It is quick from the second time on.
void BorrowQuietly(Device device);

/// Lets the programs that this process starts inherit its claims.
void PassOnClaims();

/// Ends the claims that this process has kept, and those on `devices` that it made before `exec`.
void EndClaims(const std::vector<Device>& devices);

} // namespace framework::cont::internal

#include <framework/cont/ScopedClaim.h>

#include <framework/cont/DeviceRegistry.h>
#include <framework/cont/internal/claims/Claims.h>
#include <framework/cont/internal/resolve/Resolver.h>
#include <framework/cont/internal/state/ProcessState.h>

namespace framework::cont {

using namespace internal;

ScopedClaim::ScopedClaim(std::string_view selector) {
  Settings settings = WithProcessPlacement(ParseCall("ScopedClaim", selector));
  settings.Life = ClaimLife::Scope;
  Plan plan = ResolveDevice(settings, DeviceRegistry::Get(),
                            [this](Device device) { Scope.emplace(device); });
  Devices = plan.Devices;
  Claims = std::move(plan.ScopedClaims);
  ThreadScope.Threads = plan.HostThreads.value_or(ThreadScope.Threads);
  plan.Log();
}

void ReleaseClaims() {
  EndClaims(DeviceRegistry::Get().GetDevices());
}

} // namespace framework::cont

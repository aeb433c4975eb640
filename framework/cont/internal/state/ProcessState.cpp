#include <framework/cont/internal/state/ProcessState.h>

#include <framework/cont/host/internal/plan/Host.h>
#include <framework/cont/internal/state/Scope.h>
#include <framework/support/ProcessLock.h>

namespace framework::cont::internal {

using namespace support;

__thread Scope ThreadScope{nullptr, 0};
constinit std::atomic<DeviceSlot*> ProcessSlot = nullptr;

namespace {

/// Guarded by the quick process lock.
struct Process {
  std::optional<Settings> Initial;
  std::optional<Id> CpuBudget;
};

constinit Lazy<Process> ThisProcess;

} // namespace

void SetInitialSettings(const Settings& settings) {
  const ProcessLock lock(LockLevel::Quick);
  ThisProcess.Get().Initial = settings;
}

bool HasInitialSettings() noexcept {
  const ProcessLock lock(LockLevel::Quick);
  return ThisProcess.Get().Initial.has_value();
}

std::optional<Id> FindInitialThreads() {
  const ProcessLock lock(LockLevel::Quick);
  const auto& initial = ThisProcess.Get().Initial;
  return initial ? initial->Threads : std::nullopt;
}

std::string GetInitialThreadsOrigin() {
  const ProcessLock lock(LockLevel::Quick);
  const auto& initial = ThisProcess.Get().Initial;
  return initial && initial->Threads ? initial->ThreadsOrigin : "";
}

std::optional<Id> FindThreadsVariable() {
  return HasInitialSettings() ? std::nullopt : ParseThreadsVariable({});
}

Settings WithProcessPlacement(Settings settings) {
  const ProcessLock lock(LockLevel::Quick);
  if (const auto& initial = ThisProcess.Get().Initial) {
    settings.Around = initial->Around;
    // The call binds nothing, but with the same request it finds the seat that the rank has.
    settings.Bind = initial->Bind;
    settings.ThreadsFlag = initial->ThreadsFlag;
  } else {
    settings.Around = ReadSurroundings({});
  }
  return settings;
}

Id GetCpuBudget() {
  const ProcessLock lock(LockLevel::Quick);
  auto& budget = ThisProcess.Get().CpuBudget;
  if (!budget) {
    const auto& allowance = host::internal::ThisHost().GetAllowance();
    budget = ComputeCpuBudget(allowance, WithProcessPlacement({}).Around.Launch).Threads;
  }
  return *budget;
}

void SetCpuBudget(Id cpus) {
  const ProcessLock lock(LockLevel::Quick);
  ThisProcess.Get().CpuBudget = cpus;
}

} // namespace framework::cont::internal

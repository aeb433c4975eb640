#include <framework/cont/internal/apply/Apply.h>

#include <framework/Error.h>
#include <framework/cont/CurrentDevice.h>
#include <framework/cont/DeviceRegistry.h>
#include <framework/cont/host/internal/machine/Affinity.h>
#include <framework/cont/internal/claims/Claims.h>
#include <framework/cont/internal/state/BackendState.h>
#include <framework/cont/internal/state/ProcessState.h>
#include <framework/support/ProcessLock.h>

namespace framework::cont::internal {

using namespace support;

namespace {

/// A scope overrides the process's device, so a thread inside one stays bound to the scope's.
void ActivateAndBind(Device device) {
  BackendState::Of(device).Activate(device.GetInstance());
  if (ThreadScope.Slot == nullptr) {
    std::ignore = BackendState::Of(device).BindThread(device.GetInstance());
  }
}

/// Makes the device current during its own activation, so that the hook may call `CurrentDevice`.
void ActivateAsCurrent(Device device) {
  const AdoptedScope scope({&GetSlot(device), ThreadScope.Threads});
  BackendState::Of(device).Activate(device.GetInstance());
}

/// Refuses a hook that asks for the current device while its answer is needed to choose one.
framework::internal::ScopedValue<bool> BeginChoice() {
  static constinit thread_local bool isChoosing = false;
  if (isChoosing) {
    throw Error("a backend's hook asked for the current device while that was being chosen; "
                "remove the call, such as CurrentDevice or CurrentLimits, from the hook");
  }
  return {isChoosing, true};
}

void ApplyCpus(const Plan& plan) {
  SetCpuBudget(plan.CpuBudget);
  for (const RuntimeDeviceConfigurationBase* backend : DeviceRegistry::Get().GetConfigurations()) {
    BackendState::Of(*backend).InvalidateCpuBudget();
  }
  ApplyBinding(plan);
  host::internal::NoteProcessAffinity(plan.Binding.value_or(plan.InheritedCpus));
}

void Publish(const Plan& plan) {
  BackendState::Of(plan.Chosen).SetChosenInstance(plan.Chosen.GetInstance());
  if (plan.HostThreads) {
    BackendState::Of(plan.Chosen).RequestThreads(*plan.HostThreads);
  }
  ProcessSlot.store(&GetSlot(plan.Chosen));
  plan.Log();
  Log(LogLevel::Info, "running on " + plan.Chosen.ToString());
}

} // namespace

Plan InitializeProcess(const Settings& settings) {
  const ProcessLock lock(LockLevel::Slow);
  Plan plan = MakePlan(settings, DeviceRegistry::Get(), ActivateAndBind);

  AdoptRegisteredLogger();
  if (plan.Requested.Level) {
    SetLogLevel(*plan.Requested.Level);
  }
  SetInitialSettings(plan.Requested);
  for (const RuntimeDeviceConfigurationBase* backend : DeviceRegistry::Get().GetConfigurations()) {
    BackendState::Of(*backend).RequestThreads(plan.Requested.Threads.value_or(0));
  }
  ApplyCpus(plan);
  Publish(plan);
  return plan;
}

DeviceSlot& ChooseFromEnvironment() {
  const ProcessLock lock(LockLevel::Slow);
  if (ProcessSlot.load() == nullptr) {
    const auto choosing = BeginChoice();
    // This keeps what the program has set through a backend, and the calling thread's context.
    Settings settings = ParseSettings(Request(), {});
    settings.KeepsChosenInstance = true;
    const Plan plan = MakePlan(settings, DeviceRegistry::Get(), ActivateAsCurrent);
    // Another thread may have chosen while this one waited for a GPU.
    if (ProcessSlot.load() == nullptr) {
      ApplyCpus(plan);
      Publish(plan);
    }
  }
  return *ProcessSlot.load();
}

void SetProcessDevice(Settings settings) {
  const ProcessLock lock(LockLevel::Slow);
  Publish(ResolveDevice(WithProcessPlacement(std::move(settings)), DeviceRegistry::Get(),
                        ActivateAndBind));
}

void SetProcessInstance(Device device) {
  const ProcessLock lock(LockLevel::Slow);
  ActivateAndBind(device);
  ClaimQuietly(device, ClaimLife::Process);
  BackendState::Of(device).SetChosenInstance(device.GetInstance());
  const DeviceSlot* current = ProcessSlot.load();
  if (current != nullptr && current->State == &BackendState::Of(device)) {
    ProcessSlot.store(&GetSlot(device));
  }
}

void ApplyBinding(const Plan& plan) {
  if (!plan.Binding) {
    return;
  }
  try {
    host::internal::SetProcessBinding(*plan.Binding);
  } catch (const Error& error) {
    LogWarning("threads cannot be bound to CPUs {}: {}",
               host::internal::FormatCpuList(*plan.Binding), error.what());
  }
}

} // namespace framework::cont::internal

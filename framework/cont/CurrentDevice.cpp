#include <framework/cont/CurrentDevice.h>

#include <framework/cont/DeviceRegistry.h>
#include <framework/cont/Error.h>
#include <framework/cont/Selection.h>
#include <framework/cont/internal/apply/Apply.h>
#include <framework/cont/internal/claims/Claims.h>
#include <framework/cont/internal/state/BackendState.h>
#include <framework/cont/internal/state/Parts.h>
#include <framework/cont/internal/state/ProcessState.h>

namespace framework::cont {

using namespace internal;
using namespace support;

namespace {

void RequireThisMachine(Device device) {
  if (BackendState::Of(device).IsRecord) {
    throw ErrorDeviceUnavailable(
        fmt::format("{} comes from a snapshot, which never runs work; use a device of this machine",
                    device.ToString()));
  }
}

Settings Borrowing(Settings settings) {
  settings.Life = ClaimLife::Borrowed;
  return settings;
}

} // namespace

void SetDevice(std::string_view selector) {
  SetProcessDevice(ParseCall("SetDevice", selector));
}

void BindCurrentThread() {
  const Device device = CurrentDevice();
  std::ignore = BackendState::Of(device).BindThread(device.GetInstance());
}

/// Keeps `std::function`, which is slow to compile, out of the header.
struct ScopedDevice::ThreadBinding {
  std::function<void()> Undo;
};

ScopedDevice::ScopedDevice(std::string_view selector) {
  DeviceSlot* const before = FindCurrentSlot();
  const Plan plan =
      ResolveDevice(Borrowing(WithProcessPlacement(ParseCall("ScopedDevice", selector))),
                    DeviceRegistry::Get(), [this](Device device) { Enter(device); });
  plan.Log();
  ThreadScope.Threads = plan.HostThreads.value_or(ThreadScope.Threads);
  // A library that names its backend must not take the work off the part that its caller is on.
  if (before != nullptr && !plan.Matched.Options.Units &&
      GetWhole(Device(*before)) == plan.Chosen) {
    ThreadScope.Slot = before;
  }
}

ScopedDevice::ScopedDevice(Device device) {
  RequireThisMachine(device);
  try {
    if (const auto obstacle = FindObstacle(device)) {
      throw ErrorDeviceUnavailable(Printable(*obstacle));
    }
    Enter(device);
    BorrowQuietly(device);
  } catch (const std::exception& error) {
    throw ErrorDeviceUnavailable(
        fmt::format("{}: {}", SpellCall("ScopedDevice", device.ToString()), error.what()));
  }
}

ScopedDevice::ScopedDevice(const Selection& selection) {
  const Plan& plan = GetPlan(selection);
  RequireThisMachine(plan.Chosen);
  const Plan now = ResolveDevice(Borrowing(plan.Requested), DeviceRegistry::Get(),
                                 [this](Device device) { Enter(device); });
  now.Log();
  ThreadScope.Threads = plan.Requested.Threads.value_or(
      BackendState::Of(now.Chosen).CountDefaultThreads(plan.CpuBudget));
}

ScopedDevice::~ScopedDevice() {
  ThreadScope = Outer;
  try {
    if (Binding) {
      Binding->Undo();
    }
    if (Outer.Slot == nullptr && ProcessSlot.load() != ProcessSlotOnEntry) {
      BindCurrentThread();
    }
  } catch (const std::exception& error) {
    Log(LogLevel::Warn, error.what());
  }
}

void ScopedDevice::Enter(Device device) {
  const BackendState& backend = BackendState::Of(device);
  backend.Activate(device.GetInstance());
  if (auto undo = backend.BindThread(device.GetInstance())) {
    Binding = std::make_unique<ThreadBinding>(ThreadBinding{std::move(undo)});
  }
  ThreadScope.Slot = &GetSlot(device);
}

} // namespace framework::cont

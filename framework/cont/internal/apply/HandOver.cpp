#include <framework/cont/internal/apply/HandOver.h>

#include <framework/cont/CurrentDevice.h>
#include <framework/cont/Error.h>
#include <framework/cont/Graphics.h>
#include <framework/cont/internal/apply/Egl.h>
#include <framework/cont/internal/parse/Derived.h>
#include <framework/cont/internal/state/BackendState.h>
#include <framework/cont/internal/state/ProcessState.h>
#include <framework/support/Log.h>

#include <algorithm>

namespace framework::cont::internal {

using namespace support;

void AddGraphics(LibraryChoice& choice, Device device, bool isAsked,
                 std::optional<Id> mujocoVersion, const std::function<Id()>& findEglIndex) {
  if (!isAsked && (choice.Gpus.empty() || !HasDerivedGraphics({}))) {
    return;
  }
  try {
    choice.EglIndex = findEglIndex();
  } catch (const ErrorDeviceUnavailable& error) {
    if (isAsked) {
      throw;
    }
    throw ErrorDeviceUnavailable(fmt::format(
        "{} An earlier 'berth run --graphics' or HandOver asked for graphics; to go on without, "
        "unset VTK_DEFAULT_EGL_DEVICE_INDEX and EGL_DEVICE_ID.",
        error.what()));
  }
  if (mujocoVersion) {
    choice.MujocoIndex =
        *mujocoVersion >= 4 && HasCudaNumberInEgl(device) ? choice.Gpus.front() : choice.EglIndex;
  }
}

std::vector<VariableChange> HandOverTo(const HandOverOptions& options,
                                       std::optional<Id> mujocoVersion) {
  const Device device = CurrentDevice();
  const Environment environment;
  LibraryChoice choice{device.ToString(), CurrentThreads(),
                       KeepUsersOrigin(GetInitialThreadsOrigin(), environment)};
  if (GetSlot(device).Kind == BackendKind::Accelerator) {
    choice.Gpus = {device.GetInstance()};
  }
  AddGraphics(choice, device, options.Graphics, mujocoVersion,
              [&] { return FindEglDevice(device); });
  for (const std::string& sentence : ListContradictions(choice, environment)) {
    Log(LogLevel::Warn, sentence);
  }
  std::vector<VariableChange> changes =
      ListLibraryChanges(choice, LibraryVariable::Setter::HandOver, environment);
  std::vector<VariableChange> derived = ListDerived(environment);
  std::erase_if(derived, [&](const VariableChange& old) {
    return std::ranges::count(changes, old.Name, &VariableChange::Name) > 0;
  });
  derived.insert(derived.end(), changes.begin(), changes.end());
  changes.push_back(MarkAsDerived(derived));
  for (const auto& [name, value] : changes) {
    ChangeVariable(name, value);
  }
  return changes;
}

} // namespace framework::cont::internal

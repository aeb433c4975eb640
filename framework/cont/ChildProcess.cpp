#include <framework/cont/ChildProcess.h>

#include <framework/cont/DeviceRegistry.h>
#include <framework/cont/Error.h>
#include <framework/cont/Graphics.h>
#include <framework/cont/internal/BuiltInBackends.h>
#include <framework/cont/internal/apply/Apply.h>
#include <framework/cont/internal/apply/Egl.h>
#include <framework/cont/internal/apply/HandOver.h>
#include <framework/cont/internal/parse/Aliases.h>
#include <framework/cont/internal/parse/Derived.h>
#include <framework/cont/internal/state/BackendState.h>
#include <framework/cont/internal/state/Parts.h>

#include <algorithm>

namespace framework::cont {

using namespace internal;
using namespace support;

namespace {

/// Returns the number under which the child is to find the chosen device.
Id FindPosition(const Plan& plan, const ChildOptions& options) {
  if (!options.PlacesAtLocalRank) {
    return 0;
  }
  Id position = plan.Requested.Around.Launch ? plan.Requested.Around.Launch->Local.Rank : 0;
  if (const auto text = Environment().Find("LOCAL_RANK")) {
    const auto rank = ParseCount(*text);
    if (!rank) {
      throw ErrorBadValue(fmt::format(
          "LOCAL_RANK={}: this is not a whole number from 0; correct or unset it", Excerpt(*text)));
    }
    position = *rank;
  }
  if (const Id count = std::ssize(BackendState::Of(plan.Chosen).GetDevices()); position >= count) {
    throw ErrorDeviceUnavailable(fmt::format(
        "local rank {0} needs its GPU at position {0}, but this process sees only {1}; start at "
        "most {2} on this node, or drop --at-local-rank and have the program use device 0",
        position, CountOf(count, "GPU"), CountOf(count, "rank")));
  }
  return position;
}

std::vector<Device> ListVisible(const Plan& plan, Id position, bool keepsOthers) {
  std::vector<Device> visible;
  std::ranges::transform(plan.Devices, std::back_inserter(visible), GetWhole);
  for (const Device other : BackendState::Of(plan.Chosen).GetDevices()) {
    if (keepsOthers && std::ranges::count(visible, other) == 0) {
      visible.push_back(other);
    }
  }
  std::rotate(visible.begin(), visible.end() - position, visible.end());
  return visible;
}

/// Returns true if the user did not ask for the CPU, but got it because the machine has no device
/// of `backend`. Its variable may then be meant for another vendor's GPUs, whose runtime reads it
/// too.
bool IsMerelyAbsent(const BackendDescription& backend, const Settings& requested) {
  const std::string& first = requested.Choices.front().Backend;
  const Alias* alias = FindAlias(first);
  if (alias != nullptr ? std::ranges::count(alias->ListBackends(), &backend) > 0
                       : first == backend.Name) {
    const auto& configuration = DeviceRegistry::Get().GetConfiguration(std::string(backend.Name));
    return !BackendState::Of(configuration).HasHardware();
  }
  // An outer `berth run` may have made the choice, and not the user.
  return IsDerived(DeviceOption.Variable, {}) &&
         requested.Origin.find(DeviceOption.Variable) != std::string::npos;
}

/// Returns the changes for other libraries. `changes` are those that show the child its devices.
std::vector<VariableChange> ListForLibraries(const Plan& plan, const ChildOptions& options,
                                             std::optional<Id> mujocoVersion,
                                             const std::vector<VariableChange>& changes) {
  const bool isOnGpu = GetSlot(plan.Chosen).Kind == BackendKind::Accelerator;
  const Id position = isOnGpu ? FindPosition(plan, options) : 0;
  LibraryChoice choice = plan.DescribeForLibraries(position);
  AddGraphics(choice, plan.Chosen, options.Graphics, mujocoVersion, [&] {
    return options.FindEglIndex ? options.FindEglIndex(changes) : FindEglDevice(plan.Chosen);
  });
  if (choice.EglIndex && choice.EglIndex != position && !mujocoVersion &&
      HasCudaNumberInEgl(plan.Chosen) && !FindUsersVariable("MUJOCO_EGL_DEVICE_ID", {})) {
    LogWarning(
        "MuJoCo 4 and later count GPUs in another way than EGL; if the program uses one, set "
        "MUJOCO_EGL_DEVICE_ID={} yourself",
        position);
  }
  for (const std::string& sentence : ListContradictions(choice, {})) {
    Log(LogLevel::Warn, sentence);
  }
  return ListLibraryChanges(choice, LibraryVariable::Setter::HandOverAndRun, {});
}

} // namespace

std::vector<VariableChange> internal::ListVariablesForChild(const Plan& plan,
                                                            const ChildOptions& options,
                                                            std::optional<Id> mujocoVersion) {
  const bool keepsOthers = options.KeepsOthersVisible || options.PlacesAtLocalRank;
  const bool isOnHost = GetSlot(plan.Chosen).Kind != BackendKind::Accelerator;
  // The other options are met already, and the child would compete with its own claim for memory.
  Choice passed{plan.Chosen.GetBackend(),
                plan.Chosen.GetInstance(),
                {.Count = plan.Matched.Options.Count,
                 .Units = isOnHost ? plan.HostThreads : plan.Matched.Options.Units}};
  std::vector<VariableChange> changes;
  bool isOnHostByDefault = false;
  for (const BackendDescription* backend : ListBuiltInBackends()) {
    const bool isChosen = backend == BackendState::Of(plan.Chosen).Description;
    if (backend->ShowOnly == nullptr || (keepsOthers && !isChosen)) {
      continue;
    }
    if (backend->IsOnlyByName ? isOnHostByDefault
                              : isOnHost && IsMerelyAbsent(*backend, plan.Requested)) {
      isOnHostByDefault = true;
      continue;
    }
    std::vector<Device> visible;
    if (isChosen) {
      const Id position = FindPosition(plan, options);
      visible = ListVisible(plan, position, keepsOthers);
      passed.Instance = position;
    }
    std::ranges::move(backend->ShowOnly(visible, options.NamesByIndex),
                      std::back_inserter(changes));
  }
  if (const auto warning = ExplainReachOfPart(plan.Chosen);
      warning && std::ranges::count(plan.Warnings, *warning) == 0) {
    Log(LogLevel::Warn, *warning);
  }
  const VariableChange device{std::string(DeviceOption.Variable), ToString(passed)};
  const VariableChange threads{std::string(ThreadsOption.Variable), std::to_string(plan.Threads)};
  changes.insert(changes.end(),
                 {device, {std::string(InstanceOption.Variable), std::nullopt}, threads});

  const Environment inherited;
  std::vector<VariableChange> derived;
  if (isOnHostByDefault || (plan.Devices.size() > 1 && !keepsOthers)) {
    derived.push_back(device);
  }
  if (!plan.Requested.Threads ||
      (IsDerived(threads.Name, inherited) && inherited.Find(threads.Name) == threads.Value)) {
    derived.push_back(threads);
  }
  if (!FindUsersVariable("OMP_NUM_THREADS", inherited)) {
    changes.push_back({"OMP_NUM_THREADS", threads.Value});
    derived.push_back(changes.back());
  }
  for (const VariableChange& change : ListForLibraries(plan, options, mujocoVersion, changes)) {
    changes.push_back(change);
    derived.push_back(change);
  }
  changes.push_back(MarkAsDerived(derived));
  if (const auto& launch = plan.Requested.Around.Launch) {
    changes.push_back({host::internal::PlacedVariable,
                       launch->Record({GetKey(plan.Chosen), plan.Binding.has_value()})});
  }
  return changes;
}

std::vector<VariableChange> ListChildVariables(const Selection& selection,
                                               const ChildOptions& options) {
  return ListVariablesForChild(GetPlan(selection), options, std::nullopt);
}

void BindCpus(const Selection& selection) {
  ApplyBinding(GetPlan(selection));
}

} // namespace framework::cont

#include <framework/worklet/internal/call/Call.h>

#include <framework/support/Text.h>
#include <framework/worklet/host/internal/schedule/Task.h>
#include <framework/worklet/internal/common/Executors.h>
#include <framework/worklet/internal/record/Recorder.h>

namespace framework::worklet::internal {
namespace {

/// Finds how the device runs work, and refuses a call that cannot start.
const Executor* CheckStart(const char* name, Code code, cont::Device device) {
  const Executor* executor = FindExecutor(cont::internal::GetSlot(device).Configuration);
  if (executor == nullptr && code != Code::None) {
    throw cont::ErrorExecution(
        fmt::format("{} cannot run on {}, because that backend has no executor; open a "
                    "ScopedDevice on another, or register it with worklet::RegisterBackend",
                    name, device.ToString()));
  }
  if (code == Code::HostOnly && executor->Device != nullptr) {
    throw cont::ErrorExecution(fmt::format("{} cannot run on {}: its source was compiled with "
                                           "HOST_ONLY; drop that, or open a ScopedDevice(\"cpu\")",
                                           name, device.ToString()));
  }
  host::internal::ThrowIfCancelled(host::internal::ThreadTask.Stop);
  return executor;
}

} // namespace

DeviceExecutor* FindDeviceExecutor(cont::Device device) {
  const Executor* executor = FindExecutor(cont::internal::GetSlot(device).Configuration);
  return executor != nullptr ? executor->Device : nullptr;
}

auto Call::FindPurpose() noexcept -> Purpose {
  if (ThreadRecorder != nullptr) {
    return Purpose::Record;
  }
  return Replay::Current != nullptr ? Purpose::Replay : Purpose::Run;
}

Call::DeviceBinding::DeviceBinding(DeviceExecutor* executor, cont::Device device, const char* name)
    : Binding(executor != nullptr ? executor->BeginCall(device, name) : Binding()),
      Executor(executor) {}

Call::DeviceBinding::~DeviceBinding() {
  if (Executor != nullptr) {
    Executor->EndCall(*this);
  }
}

Call::Call(const char* name, Code code, std::span<const ArrayUse> arrays)
    : Name(name),
      Device(cont::CurrentDevice()),
      Backend(CheckStart(name, code, Device)),
      Binding(Mode == Purpose::Run && Backend != nullptr ? Backend->Device : nullptr, Device, name),
      Arrays(Mode == Purpose::Run ? arrays : std::span<const ArrayUse>(), Binding.Queue,
             Binding.SetupQueue) {
  if (IsProfiling() && Mode == Purpose::Run) [[unlikely]] {
    Profiled = std::make_unique<ProfiledCall>(name, Device);
  }
  if (Mode == Purpose::Record) {
    ThreadRecorder->BeginCall(name, Device, arrays);
  } else if (Mode == Purpose::Replay) {
    Binding.Queue =
        Replay::Current->Graph != nullptr ? &Replay::Current->Graph->GetQueue() : nullptr;
  } else if (Binding.SetupQueue != nullptr) {
    Mode = Purpose::UserGraph;
  }
}

Call::~Call() {
  if (Mode == Purpose::Record) {
    ThreadRecorder->EndCall();
  }
}

void Call::RequireMayWait() const {
  if (Mode == Purpose::UserGraph) {
    throw cont::ErrorExecution(fmt::format(
        "{} cannot be captured into a graph, because it must wait for the device or use the host's "
        "memory; call it before the capture begins, or after it ends",
        Name));
  }
  if (Mode != Purpose::Run) {
    ThrowCannotRecord(Name, "it must wait for the device, to learn a result or to check an "
                            "ErrorSink; call it after Run, or keep the result or an error flag in "
                            "an array, as TransformReduceInto does");
  }
}

void* Call::OpenForLater(ArrayUse use, bool keepsElements, Id bytes) {
  if (SkipsWork()) {
    ThreadRecorder->Open(use, keepsElements, bytes);
    return nullptr;
  }
  if (Mode == Purpose::Replay) {
    return Replay::Current->FindAddress(*use.Array);
  }
  // An output keeps its elements, since the user's graph may never be launched.
  return bytes == use.Array->GetBytes() ? Arrays.Fetch(use) : Arrays.Overwrite(*use.Array, bytes);
}

void Call::ForgoGraph() noexcept {
  ThreadRecorder->ForgoGraph();
}

void Call::SetStep(std::function<void()> step) noexcept {
  ThreadRecorder->SetStep(std::move(step));
}

void Call::NoteSingleLoop(Id elements) noexcept {
  ThreadRecorder->NoteSingleLoop(elements);
}

const Region& Call::KeepArray(const Region& array) {
  return ThreadRecorder->Keep(array);
}

host::internal::Loop Call::StartOnHost() {
  Start();
  const host::internal::Loop loop(cont::internal::GetSlot(Device), Backend->Host);
  // A call that the worklet makes is no part of the replay.
  return Mode == Purpose::Replay ? loop.JoinedTo(*std::exchange(Replay::Current, nullptr)->Loops)
                                 : loop;
}

} // namespace framework::worklet::internal

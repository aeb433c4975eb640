#pragma once

// One thread's steps in the model test: where each operation runs, and whether it is recorded.

#include "Model.h"
#include "support/Backends.h"

#include <framework/cont/Split.h>
#include <framework/worklet/Queue.h>
#include <framework/worklet/Recording.h>
#include <framework/worklet/Synchronize.h>

#if BERTH_HAS_CUDA
#include "support/Driver.h"

#include <framework/worklet/cuda/Interop.h>
#endif

#include <atomic>
#include <set>

namespace model {

struct Machine {
  /// The selectors among which each step picks.
  std::vector<std::string> Devices;
  bool IsStandIn = false;
  /// Queues of those devices and of their parts, which all threads share.
  std::vector<worklet::Queue> Queues{};
};

/// The operations and runs of recordings that this process has made.
inline std::atomic<Id> StepCount = 0;

inline bool IsOnGpu() {
  return cont::CurrentDevice().GetBackend() == "cuda";
}

template <typename T>
bool CanRun(Needs need, const State<T>& state, const Machine& machine) {
  switch (need) {
  case Needs::WholeArrays:
    return !state.IsShared;
  case Needs::Exposing:
    return state.MayExpose;
  case Needs::Worklets:
    return !IsOnGpu() || !machine.IsStandIn;
  case Needs::Gpu:
    return IsOnGpu() && state.MayCallDriver;
  case Needs::StandInGpu:
    return IsOnGpu() && state.MayCallDriver && machine.IsStandIn;
  default:
    return true;
  }
}

/// The operations among which a step picks.
enum class Among {
  All,
  Queued, ///< Those that neither wait nor look at a result.
  Loops   ///< Those of them that a recording may join to one loop.
};

template <typename T>
void RunOperation(State<T>& state, const Machine& machine, Among among) {
  static const std::array tables{ListArrayOperations<T>(), ListAlgorithms<T>(),
                                 ListFilterAlgorithms<T>(), ListGridAlgorithms<T>(),
                                 ListTeamAlgorithms<T>()};
  static const std::set<std::string_view> loops{"Map",
                                                "Fill",
                                                "Copy",
                                                "Iota",
                                                "Invoke",
                                                "InvokeTeams",
                                                "Invoke on grids",
                                                "Copy between grids",
                                                "queue a copy"};
  static const std::set<std::string_view> otherQueued{
      "InclusiveScan", "ExclusiveScan", "Sort", "SortByKey", "TransformReduceInto", "stall"};
  for (;;) {
    const std::vector<Operation<T>>& table = tables[state.Random() % tables.size()];
    const Operation<T>& operation = table[state.Random() % table.size()];
    if (CanRun(operation.Need, state, machine) &&
        (among == Among::All || loops.contains(operation.Name) ||
         (among == Among::Queued && otherQueued.contains(operation.Name)))) {
      state.Steps += std::string("\n    ") + operation.Name;
      return operation.Run(state);
    }
  }
}

/// Records `count` operations. The expected values are then those after one run.
template <typename T>
worklet::Recording RecordOperations(State<T>& state, const Machine& machine, Id count) {
  const bool isByArrays = state.Below(3) != 0;
  const Among among = state.Below(2) == 0 ? Among::Loops : Among::Queued;
  state.Steps +=
      "\n    record the next " + std::to_string(count) + (isByArrays ? " by arrays" : "");
  return worklet::Record(isByArrays ? worklet::Order::ByArrays : worklet::Order::AsRecorded, [&] {
    while (count > 0) {
      if (const Id inner = 1 + state.Below(count); inner < count && state.Below(8) == 0) {
        RecordOperations(state, machine, inner).Run();
        count -= inner;
      } else {
        RunOperation(state, machine, among);
        --count;
      }
    }
  });
}

/// Moves to one of the shared queues, if that is of the current backend.
template <typename T>
void EnterSharedQueue(std::optional<worklet::ScopedQueue>& scope, State<T>& state,
                      const Machine& machine) {
  const std::size_t index = state.Random() % machine.Queues.size();
  if (machine.Queues[index].GetDevice().GetBackend() == cont::CurrentDevice().GetBackend()) {
    state.Steps += "\n  on shared queue " + std::to_string(index);
    scope.emplace(machine.Queues[index]);
  }
}

template <typename T>
void Run(const worklet::Recording& recording, State<T>& state) {
  state.Steps += "\n    Run";
  recording.Run();
  ++StepCount;
  if (const Id way = state.Below(32); way < 2) {
    state.Steps += way == 0 ? ", Synchronize" : ", TrimMemory";
    way == 0 ? worklet::Synchronize() : worklet::TrimMemory();
  }
}

template <typename T>
void RunRecording(State<T>& state, const Machine& machine) {
  if (state.Below(4) == 0) { // A single call may resize its output.
    return Run(RecordOperations(state, machine, 1), state);
  }
  // As among threads, no size changes, and only the first two arrays are written.
  std::array before{state.Arrays[0].Expected, state.Arrays[1].Expected};
  const std::array saved{Array<T>(std::span<const T>(ToSpan(before[0]))),
                         Array<T>(std::span<const T>(ToSpan(before[1])))};
  const bool wasShared = std::exchange(state.IsShared, true);
  const worklet::Recording recording =
      RecordOperations(state, machine, 1 + state.Below(state.Below(4) == 0 ? 32 : 8));
  state.IsShared = wasShared;
  Run(recording, state);
  while (state.Below(4) != 0) {
    for (std::size_t array = 0; array < before.size(); ++array) {
      const auto& [actual, expected] = state.Arrays[array];
      std::optional<worklet::ScopedQueue> scope;
      EnterSharedQueue(scope, state, machine);
      if (state.Below(8) == 0) {
        state.Steps += "\n    restore one array on the host";
        const worklet::HostView<T> view = actual.WriteHost();
        RequireEqual(view, expected);
        std::ranges::copy(before[array], view.begin());
      } else {
        state.Steps += "\n    restore one array with a queued copy";
        QueueCopy(actual, saved[array]);
      }
      ++StepCount;
    }
    std::optional<worklet::ScopedQueue> scope;
    EnterSharedQueue(scope, state, machine);
    Run(recording, state);
  }
}

template <typename T>
void RunOperations(State<T>& state, const Machine& machine) {
  if (state.MayRecord && state.Below(4) == 0) {
    RunRecording(state, machine);
  }
  for (Id left = 1 + state.Below(3); left > 0; --left) {
    RunOperation(state, machine,
                 state.Below(100) < state.QueuedPercent ? Among::Queued : Among::All);
    ++StepCount;
  }
}

/// One of the current device's parts, or that device if it cannot be split.
inline cont::Device FindPart(bool isFirst) {
  try {
    const cont::Parts parts = cont::Split(cont::CurrentDevice(), 1);
    return isFirst ? parts.Part : parts.Rest;
  } catch (const cont::ErrorDeviceUnavailable&) {
    return cont::CurrentDevice();
  }
}

/// Runs operations on the default queue of the device or a part, and then on two new queues.
template <typename T>
void RunOnQueues(State<T>& state, const Machine& machine) {
  const Id where = state.Below(4);
  state.Steps += where == 0 ? ", the small part" : where == 1 ? ", the rest" : "";
  const cont::ScopedDevice device(where < 2 ? FindPart(where == 0) : cont::CurrentDevice());
  RunOperations(state, machine);
  const std::array queues{worklet::Queue(), worklet::Queue(worklet::Priority::High)};
  for (Id left = state.Below(4); left > 0; --left) {
    const std::size_t index = state.Random() % queues.size();
    state.Steps += "\n  on queue " + std::to_string(index);
    const worklet::ScopedQueue scope(queues[index]);
    RunOperations(state, machine);
    if (const Id way = state.Below(8); way == 0) {
      queues[index].Wait();
    } else if (way == 1) {
      queues[index].RecordEvent().Wait();
    } else if (way == 2) {
      queues[1 - index].WaitFor(queues[index].RecordEvent());
    }
  }
}

/// Runs operations on Berth's stream, a default stream or a new one, and in scopes within that.
template <typename T>
void RunOnStreams([[maybe_unused]] State<T>& state, [[maybe_unused]] const Machine& machine) {
#if BERTH_HAS_CUDA
  const support::UserStream blocking(CU_STREAM_DEFAULT);
  const support::UserStream nonBlocking;
  // NOLINTBEGIN(performance-no-int-to-ptr): cuda.h's handles
  const std::array<std::pair<const char*, CUstream>, 5> streams{
      {{"a blocking stream", blocking},
       {"a non-blocking stream", nonBlocking},
       {"a non-blocking stream", nonBlocking},
       {"the legacy stream", CU_STREAM_LEGACY},
       {"the per-thread stream", CU_STREAM_PER_THREAD}}};
  // NOLINTEND(performance-no-int-to-ptr)
  std::optional<worklet::cuda::ScopedStream> scope;
  if (state.Below(3) != 0) {
    const auto [name, stream] = streams[state.Random() % streams.size()];
    state.Steps += std::string("\n  enter ") + name;
    scope.emplace(stream);
  }
  RunOperations(state, machine);
  if (scope && state.Below(2) == 0) {
    RunOnStreams(state, machine);
    RunOperations(state, machine);
  }
  state.Steps += scope ? "\n  leave the stream" : "";
#endif
}

/// Runs a few operations on one of the machine's devices.
template <typename T>
void RunOnAnyDevice(State<T>& state, const Machine& machine) {
  const std::string& selector = machine.Devices[state.Random() % machine.Devices.size()];
  state.Steps += "\non " + selector;
  const cont::ScopedDevice device(selector);
  if (const Id way = state.Below(8); way < 2) {
    RunOnQueues(state, machine);
  } else if (way < 5 && IsOnGpu()) {
    RunOnStreams(state, machine);
  } else {
    std::optional<worklet::ScopedQueue> scope;
    EnterSharedQueue(scope, state, machine);
    RunOperations(state, machine);
  }
}

} // namespace model

#pragma once

#include <framework/cont/Error.h>
#include <framework/cont/internal/state/DeviceSlot.h>

#include <stop_token>

namespace framework::worklet {
class HostExecutor;
}

namespace framework::worklet::host::internal {

/// What a thread knows about the call that it is working for.
struct Task {
  /// Null if the call cannot be cancelled.
  const std::stop_token* Stop;
  /// Whether the thread is running a worklet, so that any call that it makes is a nested one.
  bool IsInsideWorklet;
  /// Whether the thread is running a task of a `HostExecutor`.
  bool IsInsideExecutor;
  /// The device of the call for which the thread is inside `HostExecutor::Run`, or null.
  const cont::internal::DeviceSlot* Awaited;
  /// Set while the thread makes the calls of a parallel region, whose threads then run its loops.
  HostExecutor* Crew = nullptr;
};

// This is __thread, because every read of an extern thread_local calls its initialiser.
extern __thread Task ThreadTask;

/// Hides the stop token from loops that must run to their end, such as copies.
struct Uncancellable : framework::internal::ScopedValue<const std::stop_token*> {
  Uncancellable() noexcept : ScopedValue(ThreadTask.Stop, nullptr) {}
};

/// How often a body looks at the stop token itself, if its pieces can be far longer than others.
inline constexpr Id IndicesBetweenStopChecks = 4096;

inline void ThrowIfCancelled(const std::stop_token* stop) {
  if (stop != nullptr && stop->stop_requested()) {
    throw cont::ErrorCancelled(
        "the work was cancelled through its stop token; its outputs are undefined");
  }
}

} // namespace framework::worklet::host::internal

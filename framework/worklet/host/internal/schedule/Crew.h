#pragma once

// Starting and joining a pool's threads costs several times as much as a barrier among threads that
// are awake. So a sequence of calls can keep them as a crew: one thread leads, and makes the calls,
// and the others wait for its loops.
//
// An executor may run its tasks one after another. The leader therefore takes any share that no
// other thread has begun, and can finish all of the work alone.

#include <framework/worklet/host/internal/schedule/Loop.h>

namespace framework::worklet::host::internal {

/// Calls `runNext` in one `Run` of the executor, until it returns false or a member has left.
void RunWithCrew(HostExecutor& executor, Id threads, cont::internal::Scope scope,
                 worklet::internal::FunctionRef<bool()> runNext);

/// Call this before waiting for another thread's call, which may need the pool's threads. If this
/// thread leads a crew and is in no worklet, it ends `runNext` by an exception.
void LeaveCrewToWait();

} // namespace framework::worklet::host::internal

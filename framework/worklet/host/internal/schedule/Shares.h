#pragma once

#include <framework/worklet/host/internal/schedule/Runner.h>

namespace framework::worklet::host::internal {

/// Gives each of `threads` threads of `executor` one contiguous share of the grains.
void RunFixedShares(HostExecutor& executor, Id threads, const Runner& runner);

/// Runs the grains from `first` on, on `threads` threads of `executor`, and returns the sum of the
/// nanoseconds that they worked. `nanosecondsPerGrain` is a guess, which only sizes the chunks.
/// Each thread starts on the share that `RunFixedShares` would give it.
float RunWithStealing(HostExecutor& executor, Id threads, const Runner& runner, Id first,
                      float nanosecondsPerGrain);

/// The number of loops that this thread has given to an executor so far.
Id CountParallelLoops() noexcept;

/// Whether this process was forked from one that had used a pool. The pool's threads are then gone.
bool HasLostThreadsToFork() noexcept;

} // namespace framework::worklet::host::internal

#pragma once

// The driver must not be called once exit has begun, nor in a child forked after it was started:
// the call itself can crash.

#include <atomic>

namespace framework::cont::cuda::internal {

enum class DriverState { Usable, Forked, Exiting };

extern std::atomic<DriverState> CurrentDriverState;

inline bool MayCallDriver() noexcept {
  return CurrentDriverState.load(std::memory_order_relaxed) == DriverState::Usable;
}

/// For when `MayCallDriver` is false.
const char* ExplainDriverState() noexcept;

/// Call after anything that may have made the driver register exit handlers, so that Berth's runs
/// before them.
void WatchForkAndExit();

/// Has exit noticed before the first static destructor, if the calling thread is the main one.
void WatchMainThread() noexcept;

} // namespace framework::cont::cuda::internal

#pragma once

// What the process remembers from `Initialize`, and what applies before that call.

#include <framework/cont/internal/parse/Settings.h>

namespace framework::cont::internal {

/// Records the settings of a successful `Initialize`.
void SetInitialSettings(const Settings& settings);
bool HasInitialSettings() noexcept;

/// Returns the thread count that `Initialize` was asked for, if it was.
std::optional<Id> FindInitialThreads();
/// Returns the flag or variable that asked for it, or nothing.
std::string GetInitialThreadsOrigin();
/// Returns `BERTH_NUM_THREADS` until `Initialize` has been called. Throws `ErrorBadValue`.
std::optional<Id> FindThreadsVariable();

/// Adds the process's rank and assigned GPUs to the settings of a call such as `SetDevice`.
Settings WithProcessPlacement(Settings settings);

/// Returns the number of CPUs that this rank may keep busy.
Id GetCpuBudget();
void SetCpuBudget(Id cpus);

} // namespace framework::cont::internal

#pragma once

#include <framework/cont/host/internal/CpuSet.h>

namespace framework::cont::host::internal {

/// The main thread's mask. Needs no topology, so it is quick.
CpuSet ReadProcessAffinity();

/// Moves the process's threads to `cpus`, and those that later call `FollowProcessBinding`.
/// Throws `Error`.
void SetProcessBinding(const CpuSet& cpus);

/// For TBB's workers, which start with the mask that TBB saw when it was first used.
void FollowProcessBinding() noexcept;

} // namespace framework::cont::host::internal

#pragma once

// The selector's `free`: the GPUs that other jobs use least.

#include <framework/cont/internal/resolve/Matcher.h>

namespace framework::cont::internal {

/// Returns the least used devices of `suitable` that meet the options now. It passes over the
/// devices in `lacks`, and adds those that it finds wanting.
/// Throws `ErrorDeviceUnavailable` if it has a choice to make, and knows no device's free memory.
std::optional<Candidate> FindFree(const std::vector<Device>& suitable,
                                  const SelectorOptions& options, ClaimLife life,
                                  const host::internal::Host& host, Lacks& lacks);

} // namespace framework::cont::internal

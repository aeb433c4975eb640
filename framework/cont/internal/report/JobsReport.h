#pragma once

// Who holds a machine's GPUs, and who waits for them, as text.

#include <framework/cont/Inventory.h>

namespace framework::cont::internal {

/// Returns the report of `berth queue`. With `isQuiet`, it is empty unless a GPU is in use or a job
/// waits.
std::string DescribeJobs(const Inventory& inventory, bool isQuiet);

} // namespace framework::cont::internal

#pragma once

// Who holds a machine's GPUs, and who waits for them. The reports include other users' commands.

#include <framework/cont/Inventory.h>

namespace framework::cont {

/// Returns what `berth queue` prints.
[[nodiscard]] std::string DescribeJobs(const Inventory& inventory);
/// Returns what `berth queue --json` prints.
[[nodiscard]] std::string DescribeJobsAsJson(const Inventory& inventory);
/// Returns what `Snapshot::Record` does, but with every job's command.
[[nodiscard]] std::string RecordWithCommands(const Inventory& inventory);

} // namespace framework::cont

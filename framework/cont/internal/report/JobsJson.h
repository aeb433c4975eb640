#pragma once

// Who holds a machine's GPUs, and who waits for them, as JSON: for `berth queue`, and in snapshots.

#include <framework/cont/Inventory.h>
#include <framework/cont/internal/claims/Admission.h>
#include <framework/support/Json.h>

namespace framework::cont::internal {

/// Whose commands to include. Snapshots get passed on, and a command line can hold a secret.
enum class Commands { Own, All };

/// Returns a server for each accelerator backend that has devices.
std::vector<Server> SurveyAccelerators(const Inventory& inventory);

/// Lists the waiters that could use a visible GPU, in the order of their turns.
std::vector<std::size_t> ListByTurn(const Server& server, const std::vector<Verdict>& verdicts);

support::Json JobsToJson(const Inventory& inventory);

/// Adds the keys `holders` and `outsiders` to a device's JSON, where it has any.
void AddHoldersToJson(const Server& server, Id instance, Commands commands, support::Json& json);
/// Adds the keys `waiters` and `queue` to a backend's JSON, where it has jobs.
void AddWaitersToJson(const Server& server, Commands commands, support::Json& json);

/// Reads back what those two wrote, in this release or an earlier one.
Server ReadServer(const support::JsonField& backend);

} // namespace framework::cont::internal

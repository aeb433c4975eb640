#pragma once

// Why a waiter does not start, in words.

#include <framework/cont/internal/claims/Admission.h>

namespace framework::cont::internal {

/// Says what a GPU lacks for the job, to follow the GPU's name: "has 1 claim".
std::string ExplainShortage(const Server& server, const Waiter& job, const Prospect& prospect);

/// Returns the lack that tells most about the job's wait, or null if no GPU has one.
const Prospect* FindMainShortage(const Verdict& verdict);

/// Says in one clause why the job waits.
std::string ExplainWait(const Server& server, const Waiter& job, const Verdict& verdict);

/// "0:12:07".
std::string FormatSeconds(Id seconds);

inline Id ToSeconds(Id nanoseconds) {
  return std::max<Id>(nanoseconds, 0) / 1'000'000'000;
}

} // namespace framework::cont::internal

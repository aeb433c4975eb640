#pragma once

#include <framework/worklet/internal/record/Dependencies.h>
#include <framework/worklet/internal/record/Step.h>

namespace framework::worklet::internal {

/// Returns steps that do the same on the host with fewer barriers. They go stage by stage, and the
/// single loops of a stage run as one. They refer to `steps`.
std::vector<Step> JoinSteps(std::span<const Step> steps, std::span<const Dependencies> places);

/// The current device's threads. On a device with queues, it has none.
host::internal::Loop GetCurrentLoop();

} // namespace framework::worklet::internal

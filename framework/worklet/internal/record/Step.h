#pragma once

#include <framework/worklet/internal/call/Call.h>
#include <framework/worklet/internal/record/ArraySet.h>

#include <optional>

namespace framework::worklet::internal {

class RecordedCalls;

/// A recorded call, or else a run of another recording.
struct Step {
  std::function<void()> Own;
  std::shared_ptr<const RecordedCalls> Inner{};

  // Only `Order::ByArrays` needs the rest.
  std::vector<ArraySet::Use> Uses{};
  /// Set for a call that is one loop on the host. It is then the call's `Footprint::Elements`.
  std::optional<Id> LoopElements{};
};

/// Gives a thread's calls their addresses, while a recording repeats them and holds their arrays.
struct Replay {
  const ArraySet& Arrays;
  const std::vector<void*>& Addresses;
  /// Set on a device with queues.
  GraphBuilder* Graph = nullptr;
  /// Set on the host.
  host::internal::JoinedLoops* Loops = nullptr;

  [[nodiscard]] void* FindAddress(const Region& array) const {
    return Addresses[Arrays.GetUses().at(array.GetKey()).Position];
  }

  /// This thread's replay, or null.
  static __thread const Replay* Current;
};

} // namespace framework::worklet::internal

#pragma once

// All that the host algorithms know about threads. Host backends differ only behind this class.

#include <framework/cont/internal/state/Scope.h>
#include <framework/worklet/host/internal/schedule/CostEstimate.h>
#include <framework/worklet/internal/common/FunctionRef.h>

namespace framework::worklet {
class HostExecutor;
}

namespace framework::worklet::host::internal {

class JoinedLoops;
class Runner;

/// Handles the indices from its first argument up to, but not including, its second.
using Body = worklet::internal::FunctionRef<void(Id, Id)>;

/// Runs loops on one backend's threads. A body sees the caller's device, stop token and
/// floating-point mode on any thread, and its exception reaches the caller.
class Loop {
public:
  /// Makes `device` the current one for bodies. Without an executor, they run on the caller.
  Loop(cont::internal::DeviceSlot& device, HostExecutor* executor) noexcept
      : Scope{&device, cont::internal::ThreadScope.Threads}, Pool(&device), Executor(executor) {}

  /// The threads for copying memory: the current backend's or, beside a GPU, the host's.
  [[nodiscard]] static Loop ForCopies();

  /// This loop with at most `threads` threads. With one, it runs in order on the caller.
  [[nodiscard]] Loop WithAtMost(Id threads) const noexcept {
    Loop limited = *this;
    limited.MaxThreads = threads;
    return limited;
  }

  /// This loop as one of several that run together.
  [[nodiscard]] Loop JoinedTo(JoinedLoops& loops) const noexcept {
    Loop joined = *this;
    joined.Joined = &loops;
    return joined;
  }

  [[nodiscard]] bool IsJoined() const noexcept { return Joined != nullptr; }
  [[nodiscard]] Id GetThreads() const;

  /// Covers each index from 0 to `count` once, on all threads.
  void Run(Id count, Body body) const;

  /// Covers each index from 0 to `count` once, with the schedule that has been the fastest for
  /// loops of this size. Pieces start at multiples of `grainSize`.
  void Run(Id count, CostEstimate& estimate, Body body, Id grainSize = 1) const;

  /// Calls `runNext` until it returns false, in one parallel region whose threads run all of its
  /// loops. If it throws before it has run a loop, it may be called again. Returns whether a
  /// region is likely to pay for the same calls.
  [[nodiscard]] bool RunInOneRegion(worklet::internal::FunctionRef<bool()> runNext) const;

private:
  Loop() = default;

  [[nodiscard]] HostExecutor& GetExecutor() const noexcept;
  void RunTimed(const Runner& run, Id done, CostEstimate& estimate,
                CostEstimate::SizeClass& size) const;

  cont::internal::Scope Scope = cont::internal::ThreadScope;
  /// The device whose thread count applies.
  const cont::internal::DeviceSlot* Pool = nullptr;
  HostExecutor* Executor = nullptr;
  Id MaxThreads = INT64_MAX;
  JoinedLoops* Joined = nullptr;
};

} // namespace framework::worklet::host::internal

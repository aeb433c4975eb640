#pragma once

#include <framework/worklet/host/internal/schedule/Loop.h>
#include <framework/worklet/host/internal/schedule/Task.h>

#include <algorithm>

namespace framework::worklet::host::internal {

/// Runs pieces of one loop, on any thread, with the caller's scope and stop token. It counts in
/// grains, each of which is `grainSize` indices.
class Runner {
public:
  /// Gives this thread the caller's scope and stop token.
  struct Membership {
    explicit Membership(const Runner& runner)
        : Device(runner.Scope),
          Own(ThreadTask,
              {runner.Stop, true, ThreadTask.IsInsideExecutor || ThreadTask.Crew != nullptr,
               ThreadTask.Awaited}) {}

    cont::internal::AdoptedScope Device;
    framework::internal::ScopedValue<Task> Own;
  };

  Runner(cont::internal::Scope scope, Id count, Id grainSize, Body body)
      : Scope(scope),
        Work(body),
        Count(count),
        GrainSize(grainSize),
        Grains(grainSize == 1 ? count : framework::internal::DivideRoundingUp(count, grainSize)) {}

  [[nodiscard]] Id GetGrains() const noexcept { return Grains; }
  /// The number of indices from grain `first` on.
  [[nodiscard]] Id CountIndices(Id first) const noexcept { return Count - first * GrainSize; }

  void operator()(Id begin, Id end) const {
    const Membership membership(*this);
    RunAsMember(begin, end);
  }

  void RunAsMember(Id begin, Id end) const {
    // Cancellation is checked about a thousand times in the whole range.
    const Id step = Stop != nullptr ? Grains / 1024 + 1 : Grains;
    for (; begin < end; begin += step) {
      ThrowIfCancelled(Stop);
      Work(begin * GrainSize, std::min(std::min(begin + step, end) * GrainSize, Count));
    }
  }

private:
  cont::internal::Scope Scope;
  Body Work;
  Id Count;
  Id GrainSize;
  Id Grains;
  const std::stop_token* Stop = ThreadTask.Stop;
};

} // namespace framework::worklet::host::internal

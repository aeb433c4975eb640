#pragma once

#include <framework/Types.h>

#include <array>

namespace framework::worklet::host::internal {

enum class Schedule {
  Alone,       ///< On the calling thread.
  FixedShares, ///< Each thread has the same share every time, so its data stays in its cache.
  Stealing     ///< A thread that has finished its share takes chunks of the others'.
};

/// Threads pay for this much work, even if they must first be woken from sleep.
inline constexpr float MaxAloneNanoseconds = 100'000;
/// About what it costs to start and join threads that are awake.
inline constexpr float WakeUpNanoseconds = 8'000;

/// Finds the fastest schedule for a loop that repeats. That depends on the executor, the caches,
/// the machine's load and how even the work is, so it now and then tries another for a few calls.
class ScheduleChooser {
public:
  [[nodiscard]] Schedule GetNext() const noexcept { return Next; }

  [[nodiscard]] bool IsOnTrial() const noexcept { return Next != Best; }

  /// Whether the next call may run alone without being timed. If so, it counts as made.
  [[nodiscard]] bool SkipsTiming() noexcept {
    return Next == Schedule::Alone && Best == Next && (UntilTrial -= BestTime) > 0;
  }

  /// Takes the time of a call that ran as `GetNext` said, and the time that one thread would take.
  void Note(float nanoseconds, float work) noexcept;
  /// Forgets all timings, and keeps to `schedule` until calls have taken `nanoseconds`.
  void Restart(Schedule schedule, float nanoseconds = 0) noexcept;

private:
  Schedule Best = Schedule::Alone;
  /// It differs from `Best` during a trial.
  Schedule Next = Schedule::Alone;
  Schedule LastTried = Schedule::Alone;
  int TrialCalls = 0;
  /// The next trial comes after this many times what the last one lost.
  float TimePerLoss = 0;
  // These are nanoseconds. The first two are running means, or 0 if there is none.
  float BestTime = 0;
  float TrialTime = 0;
  float TrialTotal = 0;
  float UntilTrial = 0;
};

/// What one thread remembers of a worklet's loops. A loop starts from this estimate, and corrects
/// it during the call, since the same worklet can be slow on other data.
struct CostEstimate {
  /// The loops whose counts have one highest bit, on one executor.
  struct SizeClass {
    const void* Executor = nullptr;
    Id Count = 0;
    ScheduleChooser Chooser;
  };

  /// The time that an index took when it was last measured, or 0.
  float NanosecondsPerIndex = 0;
  /// What the coarse clock showed during the last untimed call.
  Id LastTick = 0;
  std::array<SizeClass, 8> Sizes{};

  /// Until the worklet has been timed, this is so large that it gets all threads at once.
  [[nodiscard]] float PredictNanoseconds(Id count) const {
    return (NanosecondsPerIndex > 0 ? NanosecondsPerIndex : 1e12F) * static_cast<float>(count);
  }
};

/// Each thread has its own estimates, so that threads which run one worklet share no cache line.
template <typename... Key>
CostEstimate& GetCostEstimate() {
  static thread_local CostEstimate estimate;
  return estimate;
}

} // namespace framework::worklet::host::internal

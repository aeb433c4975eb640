#include <framework/worklet/host/internal/schedule/CostEstimate.h>

#include <algorithm>

namespace framework::worklet::host::internal {
namespace {

/// No executor starts and joins its threads faster than this.
constexpr float MinThreadsNanoseconds = 2'000;
/// Beside a loop this long, stealing costs nothing, and it protects against a slow core.
constexpr float MaxFixedNanoseconds = 250'000;
/// A trial lasts long enough for sleeping threads to wake and take part.
constexpr float TrialNanoseconds = 300'000;
/// Trials that keep losing take no more than one part in this many of a loop's time.
constexpr float MaxTimePerLoss = 200;

/// A call that was interrupted moves the mean only so far.
float AddToMean(float mean, float time) {
  return mean > 0 ? mean + (std::min(time, 4 * mean) - mean) / 4 : time;
}

bool MayWin(Schedule schedule, float bestTime, float work) {
  if (schedule == Schedule::Alone) { // The threads' misses of the cache inflate `work` a little.
    return work < std::min(MaxAloneNanoseconds, 4 * bestTime);
  }
  return std::min(bestTime, work) > MinThreadsNanoseconds &&
         (schedule == Schedule::Stealing || bestTime < MaxFixedNanoseconds);
}

} // namespace

void ScheduleChooser::Restart(Schedule schedule, float nanoseconds) noexcept {
  *this = {};
  Best = Next = schedule;
  UntilTrial = nanoseconds;
}

void ScheduleChooser::Note(float nanoseconds, float work) noexcept {
  if (IsOnTrial()) {
    // The first call wakes threads and moves the data between caches, so it counts only as a loss.
    TrialTime = TrialCalls++ > 0 ? AddToMean(TrialTime, nanoseconds) : 0;
    TrialTotal += nanoseconds;
    if (TrialCalls > 2 && (TrialTime * static_cast<float>(TrialCalls) > TrialNanoseconds ||
                           TrialTime < BestTime / 2)) {
      if (TrialTime < 0.95F * BestTime) {
        Best = Next;
        BestTime = TrialTime;
      }
      const float loss = TrialTotal - static_cast<float>(TrialCalls) * BestTime;
      // The first trials may have lost to something that passes, such as the creation of threads.
      TimePerLoss = Next == Best ? 0 : std::min(2 * TimePerLoss + 10, MaxTimePerLoss);
      UntilTrial = 16 * BestTime + TimePerLoss * std::max(loss, 0.0F);
      Next = Best;
    }
    return;
  }
  if (Best == Schedule::FixedShares && nanoseconds > MaxFixedNanoseconds) {
    Restart(Schedule::Stealing);
    return;
  }
  BestTime = AddToMean(BestTime, nanoseconds);
  UntilTrial -= nanoseconds;
  if (UntilTrial > 0) {
    return;
  }
  // The others take turns, except that a light loop first tries to do without threads.
  LastTried = work < WakeUpNanoseconds && Best == Schedule::Stealing ? Best : LastTried;
  for (int others = 0; others < 3 && Next == Best; ++others) {
    LastTried = static_cast<Schedule>((static_cast<int>(LastTried) + 1) % 3);
    Next = MayWin(LastTried, BestTime, work) ? LastTried : Best;
  }
  TrialCalls = 0;
  TrialTotal = 0;
  UntilTrial = Best == Schedule::Alone ? TrialNanoseconds : 0;
}

} // namespace framework::worklet::host::internal

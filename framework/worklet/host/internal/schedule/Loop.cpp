#include <framework/worklet/host/internal/schedule/Loop.h>

#include <framework/worklet/HostExecutor.h>
#include <framework/worklet/host/internal/schedule/Crew.h>
#include <framework/worklet/host/internal/schedule/JoinedLoops.h>
#include <framework/worklet/host/internal/schedule/Shares.h>
#include <framework/worklet/internal/common/Executors.h>

#include <bit>
#include <ctime>
#include <utility>

namespace framework::worklet::host::internal {

__thread Task ThreadTask{nullptr, false, false, nullptr};

namespace {

Id ReadNanoseconds(clockid_t clock) noexcept {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

Id FloorToPowerOfTwo(Id number) {
  return static_cast<Id>(std::bit_floor(static_cast<std::uint64_t>(number)));
}

/// Runs a loop that has been quick, with one look at the coarse clock, which ticks every 1 to 10 ms
/// and is several times cheaper than the precise one. If it has ticked since the last call, this
/// one or that one may be slow, so the rest is left to be timed. Returns how many grains it ran.
Id RunUntimed(const Runner& run, CostEstimate& estimate) {
  const Runner::Membership membership(run);
  const Id sample = FloorToPowerOfTwo(run.GetGrains() / 6 + 1);
  run.RunAsMember(0, sample);
  const Id tick = ReadNanoseconds(CLOCK_MONOTONIC_COARSE);
  if (std::exchange(estimate.LastTick, tick) != tick) {
    return sample;
  }
  run.RunAsMember(sample, run.GetGrains());
  return run.GetGrains();
}

/// Runs growing pieces on this thread, from grain `done` on, until the loop ends or the rest is
/// sure to pay for threads. Returns where it stopped, and corrects `nanosecondsPerGrain`.
Id RunWhileQuick(const Runner& run, Id done, float& nanosecondsPerGrain) {
  constexpr float reliableNanoseconds = 1'000;
  const Id grains = run.GetGrains();
  const auto reliable = static_cast<Id>(2 * reliableNanoseconds / nanosecondsPerGrain);
  Id piece = FloorToPowerOfTwo(std::min(reliable, grains / 8) + 1);
  for (Id start = ReadNanoseconds(CLOCK_MONOTONIC); done < grains; piece *= 4) {
    piece = std::min(piece, grains - done);
    run(done, done + piece);
    done += piece;
    const Id now = ReadNanoseconds(CLOCK_MONOTONIC);
    const auto taken = static_cast<float>(now - std::exchange(start, now));
    nanosecondsPerGrain = taken / static_cast<float>(piece);
    if (taken > reliableNanoseconds / 2 &&
        nanosecondsPerGrain * static_cast<float>(grains - done) > MaxAloneNanoseconds) {
      break;
    }
  }
  return done;
}

} // namespace

Loop Loop::ForCopies() {
  // A copy must not be what chooses the process's device, so it has no threads until one is chosen.
  Loop loop;
  if (const cont::internal::DeviceSlot* current = cont::internal::FindCurrentSlot()) {
    const auto* executor = worklet::internal::FindExecutor(current->Configuration);
    if (executor == nullptr || executor->Device != nullptr) {
      executor = worklet::internal::FindFirstThreadPool();
      const bool hasThreads = executor != nullptr && !executor->Backend->GetDevices().empty();
      current = hasThreads ? &cont::internal::GetSlot(executor->Backend->GetDevices()[0]) : nullptr;
    }
    loop.Pool = current;
    loop.Executor = current != nullptr ? executor->Host : nullptr;
  }
  return loop;
}

HostExecutor& Loop::GetExecutor() const noexcept {
  return ThreadTask.Crew != nullptr ? *ThreadTask.Crew : *Executor;
}

Id Loop::GetThreads() const {
  // A nested loop stays on its thread: a pool whose threads all wait for it would deadlock.
  if (Executor == nullptr || MaxThreads <= 1 || ThreadTask.IsInsideExecutor ||
      HasLostThreadsToFork()) {
    return 1;
  }
  const Id threads = GetExecutor().CountThreads(cont::internal::CountThreads(*Pool, Scope.Threads));
  return std::clamp<Id>(threads, 1, MaxThreads);
}

void Loop::Run(Id count, Body body) const {
  const Runner run(Scope, count, 1, body);
  if (const Id threads = count > 1 ? GetThreads() : 1; threads > 1) {
    RunWithStealing(GetExecutor(), threads, run, 0, WakeUpNanoseconds);
  } else {
    run(0, count);
  }
}

void Loop::Run(Id count, CostEstimate& estimate, Body body, Id grainSize) const {
  const Runner run(Scope, count, grainSize, body);
  const Id grains = run.GetGrains();
  if (Joined != nullptr) [[unlikely]] {
    Joined->Add(run);
    return;
  }
  if (Executor == nullptr || grains == 0) {
    run(0, grains);
    return;
  }
  const auto bits = static_cast<std::size_t>(std::bit_width(static_cast<std::uint64_t>(count)));
  // Threads cost far less in a region, so a loop has a schedule of its own there.
  const std::size_t place = bits + (ThreadTask.Crew != nullptr ? estimate.Sizes.size() / 2 : 0);
  CostEstimate::SizeClass& size = estimate.Sizes[place % estimate.Sizes.size()];
  if (size.Executor != Executor || size.Count >> (bits - 1) != 1) [[unlikely]] {
    size.Executor = Executor;
    size.Count = count;
    const bool looksQuick = estimate.PredictNanoseconds(count) < WakeUpNanoseconds;
    size.Chooser.Restart(looksQuick ? Schedule::Alone : Schedule::Stealing);
  }
  if (const Id done = size.Chooser.SkipsTiming() ? RunUntimed(run, estimate) : 0; done < grains) {
    RunTimed(run, done, estimate, size);
  }
}

void Loop::RunTimed(const Runner& run, Id done, CostEstimate& estimate,
                    CostEstimate::SizeClass& size) const {
  const Id grains = run.GetGrains();
  const Id threads = grains - done > 1 ? GetThreads() : 1;
  const Schedule chosen = size.Chooser.GetNext();
  const auto indices = static_cast<float>(run.CountIndices(done));
  // The time that one thread would take. Fixed shares do not measure it.
  float work = estimate.PredictNanoseconds(run.CountIndices(done));
  float perGrain = std::max(work / static_cast<float>(grains - done), 1e-3F);
  const Id start = ReadNanoseconds(CLOCK_MONOTONIC);
  const auto measure = [start] {
    return static_cast<float>(ReadNanoseconds(CLOCK_MONOTONIC) - start + 1);
  };

  Schedule used = threads > 1 ? chosen : Schedule::Alone;
  if (threads == 1) {
    run(done, grains);
  } else if (chosen == Schedule::FixedShares) {
    RunFixedShares(GetExecutor(), threads, run);
  } else if (chosen == Schedule::Stealing) {
    work = RunWithStealing(GetExecutor(), threads, run, done, perGrain);
  } else if (done = RunWhileQuick(run, done, perGrain); done < grains) {
    work = measure();
    work += RunWithStealing(GetExecutor(), threads, run, done, perGrain);
    used = Schedule::Stealing;
  }
  const float taken = measure();
  work = used == Schedule::Alone ? taken : work;
  estimate.NanosecondsPerIndex = work / indices;

  used = used == Schedule::Alone && work > MaxAloneNanoseconds ? Schedule::Stealing : used;
  if (used == chosen || (threads > 1 && size.Chooser.IsOnTrial())) {
    const float scale = static_cast<float>(size.Count) / indices;
    size.Chooser.Note(taken * scale, work * scale);
  } else { // What was a surprise may recur, so the new schedule stays for a while.
    size.Chooser.Restart(used, 30 * work);
  }
}

bool Loop::RunInOneRegion(worklet::internal::FunctionRef<bool()> runNext) const {
  const Id threads = GetThreads();
  const auto readClock = [&] { return threads > 1 ? ReadNanoseconds(CLOCK_MONOTONIC) : 0; };
  const Id start = readClock();
  Id inCalls = 0;
  Id loops = 0;
  bool hasMore = true;
  const auto runAndCount = [&] {
    const Id loopsBefore = CountParallelLoops();
    const Id before = readClock();
    hasMore = runNext();
    inCalls += readClock() - before;
    loops += CountParallelLoops() - loopsBefore;
    return hasMore;
  };
  // If a crew ends early, this thread makes the next call by itself.
  do {
    if (threads > 1) {
      RunWithCrew(*Executor, threads, Scope, runAndCount);
    }
  } while (hasMore && runAndCount());
  // On a crowded machine the region itself can take longer than short loops would without threads.
  const bool areShort =
      static_cast<float>(inCalls) < static_cast<float>(loops) * MaxAloneNanoseconds;
  return loops > 1 && !(areShort && readClock() - start > 4 * inCalls);
}

} // namespace framework::worklet::host::internal

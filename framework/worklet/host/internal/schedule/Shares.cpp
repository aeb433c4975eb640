#include <framework/worklet/host/internal/schedule/Shares.h>

#include <framework/worklet/HostExecutor.h>
#include <framework/worklet/internal/common/QueueScope.h>

#include <pthread.h>

#include <atomic>
#include <cfenv>
#include <chrono>
#include <exception>
#include <optional>
#include <vector>

namespace framework::worklet::host::internal {
namespace {

using Clock = std::chrono::steady_clock;
using framework::internal::DivideRoundingUp;
using framework::internal::ScopedValue;
using worklet::internal::QueueScope;

std::atomic<bool> HasUsedPool = false;
std::atomic<bool> IsForkedChild = false;
constinit thread_local Id ParallelLoops = 0;

[[gnu::constructor]] void WatchFork() {
  pthread_atfork(nullptr, nullptr, [] { IsForkedChild = HasUsedPool.load(); });
}

/// Makes this thread a worker of one call, with the caller's rounding and flush-to-zero modes.
class WorkerScope : framework::internal::NonCopyable {
public:
  explicit WorkerScope(const femode_t& mode) noexcept {
    fegetmode(&OuterMode);
    fesetmode(&mode);
  }
  ~WorkerScope() { fesetmode(&OuterMode); }

private:
  femode_t OuterMode{};
  ScopedValue<bool> IsInside{ThreadTask.IsInsideExecutor, true};
};

/// Hides the caller's scopes while it is inside an executor, which may run the application's other
/// jobs on the waiting thread.
class WaitingScope {
public:
  WaitingScope() {
    // An executor that serves several instances has no other way to tell which one is meant.
    if (Awaited->Kind != cont::BackendKind::HostThreads ||
        Awaited->Configuration->GetDevices().size() == 1) {
      Device.emplace(cont::internal::Scope{});
    }
  }

private:
  const cont::internal::DeviceSlot* Awaited = cont::internal::FindCurrentSlot();
  ScopedValue<const cont::internal::DeviceSlot*> IsWaiting{ThreadTask.Awaited, Awaited};
  Uncancellable NoToken;
  ScopedValue<const QueueScope*> NoQueue{QueueScope::Innermost, nullptr};
  std::optional<cont::internal::AdoptedScope> Device;
};

/// Rounds a long piece up to whole cache lines, so that vector loops stay aligned.
Id Align(Id grains) {
  return grains >= 1024 ? framework::internal::RoundUp(grains, 64) : grains;
}

/// The first grain of one of `shares` equal shares of the grains from `first` to `end`.
Id FindShare(Id first, Id end, Id shares, Id share) {
  const Id grains = end - first;
  return std::min(end, first + Align(grains / shares * share + std::min(share, grains % shares)));
}

/// Calls `work(task, hasFailed)` for each task on the executor, and rethrows the first exception.
template <typename Work>
void RunTasks(HostExecutor& executor, Id threads, Id tasks, const Work& work) {
  if (!HasUsedPool.load(std::memory_order_relaxed)) {
    HasUsedPool = true;
  }
  ++ParallelLoops;
  // Each cache line that a worker reads is a miss, so all that it needs lies together.
  struct Shared {
    alignas(128) Work Task;
    femode_t Mode{};
    std::atomic<bool> HasFailed = false;
    std::exception_ptr Failure{};
  } shared{work};
  fegetmode(&shared.Mode);
  const WaitingScope waiting;
  executor.Run(threads, tasks, [&shared](Id task) noexcept {
    try {
      const WorkerScope worker(shared.Mode);
      shared.Task(task, shared.HasFailed);
    } catch (...) {
      if (!shared.HasFailed.exchange(true)) {
        shared.Failure = std::current_exception();
      }
    }
  });
  if (shared.Failure) {
    std::rethrow_exception(shared.Failure);
  }
}

} // namespace

void RunFixedShares(HostExecutor& executor, Id threads, const Runner& runner) {
  const Id tasks = std::min(threads, runner.GetGrains());
  const auto work = [runner, tasks](Id task, const std::atomic<bool>& /*hasFailed*/) {
    const Id end = runner.GetGrains();
    runner(FindShare(0, end, tasks, task), FindShare(0, end, tasks, task + 1));
  };
  RunTasks(executor, threads, tasks, work);
}

float RunWithStealing(HostExecutor& executor, Id threads, const Runner& runner, Id first,
                      float nanosecondsPerGrain) {
  struct alignas(128) Share {
    std::atomic<Id> Next;
    Id End = 0;
    /// How long the thread that starts here has worked.
    Clock::duration Busy{};
  };
  const Id tasks = std::min(threads, runner.GetGrains() - first);
  std::vector<Share> storage(static_cast<std::size_t>(tasks));
  for (Id index = 0; Share & share : storage) {
    share.Next.store(FindShare(first, runner.GetGrains(), tasks, index), std::memory_order_relaxed);
    share.End = FindShare(first, runner.GetGrains(), tasks, ++index);
  }
  // Small chunks balance uneven work, but one should last long enough to be worth taking.
  constexpr float chunkNanoseconds = 2'000;
  const Id each = DivideRoundingUp(runner.GetGrains() - first, tasks);
  const auto worthTaking = static_cast<Id>(chunkNanoseconds / std::max(nanosecondsPerGrain, 1e-3F));
  const Id chunk =
      Align(std::clamp(worthTaking, DivideRoundingUp(each, 64), DivideRoundingUp(each, 4)));

  const auto work = [=, shares = storage.data()](Id task, const std::atomic<bool>& hasFailed) {
    const Clock::time_point start = Clock::now();
    for (Id step = 0; step < tasks; ++step) {
      Share& share = shares[(task + step) % tasks];
      bool hasWorked = false;
      for (; share.Next.load(std::memory_order_relaxed) < share.End &&
             !hasFailed.load(std::memory_order_relaxed);
           hasWorked = true) {
        const Id begin = share.Next.fetch_add(chunk, std::memory_order_relaxed);
        runner(begin, std::min(begin + chunk, share.End));
      }
      if (hasWorked) {
        shares[task].Busy = Clock::now() - start;
      }
    }
  };
  RunTasks(executor, threads, tasks, work);
  std::chrono::duration<float, std::nano> busy(1);
  for (const Share& share : storage) {
    busy += share.Busy;
  }
  return busy.count();
}

Id CountParallelLoops() noexcept {
  return ParallelLoops;
}

bool HasLostThreadsToFork() noexcept {
  return IsForkedChild.load(std::memory_order_relaxed);
}

} // namespace framework::worklet::host::internal

#include <framework/worklet/host/internal/schedule/Crew.h>

#include <framework/worklet/HostExecutor.h>
#include <framework/worklet/host/internal/schedule/Shares.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <utility>
#include <vector>

namespace framework::worklet::host::internal {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Waits until `isOver(the time so far)`. It spins, then yields the core, and then sleeps for so
/// short a time that it is at most a sixteenth late.
template <typename Condition>
void Await(const Condition& isOver) {
  const Clock::time_point start = Clock::now();
  for (Clock::duration waited{}; !isOver(waited); waited = Clock::now() - start) {
    if (waited > 1ms) {
      std::this_thread::sleep_for(std::min<Clock::duration>(waited / 16, 1ms));
    } else if (waited > 20us) {
      std::this_thread::yield();
    }
  }
}

/// Runs the leader's loops. Member `n` gets task `n` of each, so its data stays in its cache.
class Crew final : public HostExecutor {
public:
  explicit Crew(Id size) : Members(static_cast<std::size_t>(size)) {}

  /// Returns true for one member. That is the first if it comes soon, since most executors run
  /// their first task on the caller, which has timed these loops before.
  [[nodiscard]] bool Elect(Id member) {
    Await([&](Clock::duration waited) { return member == 0 || HasLeader || waited > 50us; });
    if (HasLeader || HasLeader.exchange(true)) {
      return false;
    }
    Leader = member;
    return true;
  }

  /// Takes part in each loop, until the calls end or it has been idle for long. A worklet may then
  /// be waiting for something that needs this thread of the pool.
  void Help(Id member) {
    // It grows with the member's work, so that the uneven phases of a long sort lose no thread.
    Clock::duration patience = 10ms;
    for (Id seen = 0; !HasEnded;) {
      Await([&](Clock::duration waited) {
        return Round.load(std::memory_order_relaxed) != seen || HasEnded || waited > patience;
      });
      const Id round = Round.load(std::memory_order_acquire);
      if (std::exchange(seen, round) == round) {
        HasLostMember.store(true, std::memory_order_relaxed);
        return;
      }
      const Clock::time_point start = Clock::now();
      TryShare(member, round);
      patience += Clock::now() - start;
    }
  }

  void Run(Id /*threads*/, Id count, const std::function<void(Id)>& task) override {
    const Id round = Round.load(std::memory_order_relaxed) + 2;
    Tasks = &task;
    TaskCount = count;
    Round.store(round, std::memory_order_release);
    TryShare(Leader, round);
    for (Id member = 0; member < std::ssize(Members); ++member) {
      TryShare(member, round);
    }
    Await([&](Clock::duration /*waited*/) {
      return std::ranges::all_of(Members, [&](const Member& member) {
        return member.Progress.load(std::memory_order_acquire) == round;
      });
    });
  }

  [[nodiscard]] Id CountThreads(Id /*threads*/) override { return std::ssize(Members); }

  void End() noexcept { HasEnded = true; }
  [[nodiscard]] bool IsWhole() const noexcept {
    return !HasLostMember.load(std::memory_order_relaxed);
  }

private:
  struct alignas(128) Member {
    /// The last round in which the member's share was done, plus 1 while the next one is running.
    std::atomic<Id> Progress = 0;
  };

  /// Runs a member's share of a round, unless some thread has begun it.
  void TryShare(Id member, Id round) {
    std::atomic<Id>& progress = Members[static_cast<std::size_t>(member)].Progress;
    if (Id last = round - 2; progress.load(std::memory_order_relaxed) == last &&
                             progress.compare_exchange_strong(last, round - 1)) {
      if (member < TaskCount) {
        (*Tasks)(member);
      }
      progress.store(round, std::memory_order_release);
    }
  }

  // The members watch these, which lie in one cache line.
  /// Each loop is a round, and its number is 2 more than the last one's.
  alignas(128) std::atomic<Id> Round = 0;
  const std::function<void(Id)>* Tasks = nullptr;
  Id TaskCount = 0;
  std::vector<Member> Members;
  std::atomic<bool> HasLeader = false;
  std::atomic<bool> HasEnded = false;

  alignas(128) std::atomic<bool> HasLostMember = false;
  Id Leader = 0;
};

struct LeaderMustWait {};

} // namespace

void RunWithCrew(HostExecutor& executor, Id threads, cont::internal::Scope scope,
                 worklet::internal::FunctionRef<bool()> runNext) {
  Crew crew(threads);
  Task leading = ThreadTask;
  leading.Crew = &crew;
  const auto takePart = [&crew, &leading, runNext](Id member, Id /*end*/) {
    if (!crew.Elect(member)) {
      crew.Help(member);
      return;
    }
    const framework::internal::ScopedValue task(ThreadTask, leading);
    const std::unique_ptr<Crew, decltype([](Crew* led) { led->End(); })> atTheEnd(&crew);
    try {
      while (runNext() && crew.IsWhole()) {
      }
    } catch (const LeaderMustWait&) { // NOLINT(bugprone-empty-catch): the caller makes that call
    }
  };
  RunFixedShares(executor, threads, Runner(scope, threads, 1, takePart));
}

void LeaveCrewToWait() {
  if (ThreadTask.Crew != nullptr) {
    throw LeaderMustWait(); // NOLINT(hicpp-exception-baseclass): it never leaves RunWithCrew
  }
}

} // namespace framework::worklet::host::internal

// The queue's rules as a pure function, and a simulated week under them.

#include <framework/cont/internal/claims/Admission.h>

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <random>

namespace {

using namespace framework::cont::internal;
using framework::Id;

constexpr Id Minute = 60'000'000'000;
constexpr Id Hour = 60 * Minute;
constexpr Id Never = INT64_MAX;

/// Eight GPUs whose jobs do as their verdicts say.
struct Laboratory {
  Laboratory() {
    for (const char* name : {"0", "1", "2", "3", "4", "5", "6", "7"}) {
      State.Gpus.push_back({.Name = name, .FreeBytes = Id{80} << 30});
    }
  }

  /// Returns the job's number.
  Id Submit(Id user, Id duration, Id count = 1, Id share = 1) {
    Waiter& job = State.Waiters.emplace_back();
    job.Time = State.Now;
    job.Owner.Number = std::ssize(Durations) + 1;
    job.User = user;
    job.Count = count;
    job.Share = share;
    job.Gpus = job.Listed = {0, 1, 2, 3, 4, 5, 6, 7};
    Durations[job.Owner.Number] = duration;
    return job.Owner.Number;
  }

  void StartJobs() {
    for (Waiter& job : State.Waiters) {
      job.LastStart = LastStarts[*job.User];
    }
    const std::vector<Verdict> verdicts = Admit(State);
    for (std::size_t index = 0; index < verdicts.size(); ++index) {
      Waiter& job = State.Waiters[index];
      job.Gathered = verdicts[index].Gathered;
      for (Id place = 0; verdicts[index].Starts && place < job.Count; ++place) {
        auto& claims =
            State.Gpus[verdicts[index].Prospects[static_cast<std::size_t>(place)].Gpu].Claims;
        claims.push_back(MakeClaim(job, {}, 0));
        claims.back().Time = Starts[job.Owner.Number] = LastStarts[*job.User] = State.Now;
        Overfull += std::ranges::any_of(
            claims, [&](const auto& one) { return std::ssize(claims) > one.Share; });
      }
    }
    std::erase_if(State.Waiters,
                  [&](const Waiter& job) { return Starts.contains(job.Owner.Number); });
  }

  /// Lets time pass. The first job to act decides as soon as anything changes.
  void RunUntil(Id end) {
    for (StartJobs(); State.Now < end; StartJobs()) {
      Id next = end;
      for (const SharedGpu& gpu : State.Gpus) {
        for (const ClaimEntry& claim : gpu.Claims) {
          next = std::min(next, GetEnd(claim));
        }
      }
      for (const Waiter& job : State.Waiters) {
        next = job.Gathered.Until > State.Now ? std::min(next, job.Gathered.Until) : next;
      }
      Account(next - State.Now);
      State.Now = next;
      for (SharedGpu& gpu : State.Gpus) {
        std::erase_if(gpu.Claims, [&](const ClaimEntry& claim) { return GetEnd(claim) <= next; });
      }
    }
  }

  [[nodiscard]] Id GetEnd(const ClaimEntry& claim) const {
    const Id duration = Durations.at(claim.Owner.Number);
    return duration == Never ? Never : claim.Time + duration;
  }

  [[nodiscard]] Id CountIdle() const {
    return std::ranges::count_if(State.Gpus, [](const SharedGpu& gpu) {
      return gpu.Claims.empty() && gpu.Outsiders.empty();
    });
  }

  /// GPUs count while any job waits, unless an outsider or a job without an end has them.
  void Account(Id time) {
    if (State.Waiters.empty()) {
      return;
    }
    const double hours = static_cast<double>(time) / Hour;
    for (const SharedGpu& gpu : State.Gpus) {
      const bool isLost =
          !gpu.Outsiders.empty() || (!gpu.Claims.empty() && GetEnd(gpu.Claims[0]) == Never);
      WantedHours += isLost ? 0 : hours;
    }
    const auto fits = [&](const Waiter& job) { return job.Count <= CountIdle(); };
    IdleHours +=
        std::ranges::any_of(State.Waiters, fits) ? static_cast<double>(CountIdle()) * hours : 0;
  }

  Server State{.Now = Hour};
  std::map<Id, Id> Durations;
  std::map<Id, Id> Starts;
  std::map<Id, Id> LastStarts;
  /// The times that a GPU had more jobs than one of them allowed.
  Id Overfull = 0;
  double WantedHours = 0;
  double IdleHours = 0;
};

/// Five users submit sweeps that keep the server a little overloaded, and ten jobs of 2 to 7 GPUs.
Laboratory SimulateWeek(unsigned seed) {
  std::mt19937 random(seed);
  const auto draw = [&](Id least, Id most) {
    return least + static_cast<Id>(random()) % (most - least + 1);
  };
  Laboratory lab;
  lab.Submit(0, Never);
  std::multimap<Id, std::function<void()>> events;
  const auto addEvents = [&](int count, const std::function<void()>& event) {
    for (int made = 0; made < count; ++made) {
      events.emplace(Hour + draw(0, Id{7} * 24 * 60) * Minute, event);
    }
  };
  addEvents(30, [&] {
    const Id user = draw(0, 4);
    const Id share = draw(0, 9) == 0 ? 4 : 1;
    for (Id job = draw(5, 35); job > 0; --job) {
      lab.Submit(user, draw(10, 240) * Minute, 1, share);
    }
  });
  addEvents(10, [&] { lab.Submit(draw(0, 4), draw(10, 240) * Minute, draw(2, 7)); });
  addEvents(8, [&] {
    auto& outsiders = lab.State.Gpus[static_cast<std::size_t>(draw(1, 7))].Outsiders;
    outsiders.emplace_back();
    events.emplace(lab.State.Now + draw(1, 6) * Hour, [&outsiders] { outsiders.pop_back(); });
  });
  for (const auto& [time, event] : events) {
    lab.RunUntil(time);
    event();
  }
  lab.RunUntil(lab.State.Now + Id{14} * 24 * Hour);
  return lab;
}

TEST(Admission, InABusyWeekEveryJobStartsAndFewGpusIdle) {
  for (unsigned seed = 1; seed <= 20; ++seed) {
    const Laboratory lab = SimulateWeek(seed);
    EXPECT_EQ(lab.Starts.size(), lab.Durations.size()) << seed;
    EXPECT_EQ(lab.Overfull, 0) << seed;
    EXPECT_GT(lab.WantedHours, 7 * 100) << seed;
    EXPECT_LE(lab.IdleHours, 0.1 * lab.WantedHours) << seed;
    std::printf("seed %u: %zu jobs, and GPUs idle for %.1f%% of %.0f hours\n", seed,
                lab.Starts.size(), 100 * lab.IdleHours / lab.WantedHours, lab.WantedHours);
  }
}

TEST(Admission, JobsThatANotebookBlocksGatherOnceAndThenLetOthersPass) {
  Laboratory lab;
  lab.Submit(0, Never);
  lab.RunUntil(2 * Hour);
  for (int job = 0; job < 20; ++job) {
    lab.Submit(1, Hour, 8);
  }
  const Id small = lab.Submit(2, Hour);
  lab.RunUntil(100 * Hour);
  EXPECT_EQ(lab.Starts.at(small), 2 * Hour + 15 * Minute);
  const Id later = lab.Submit(2, Hour);
  lab.RunUntil(101 * Hour);
  EXPECT_EQ(lab.Starts.at(later), 100 * Hour);
}

TEST(Admission, ALargeJobStartsInTheMiddleOfAnEndlessSweep) {
  Laboratory lab;
  for (Id job = 0; job < 400; ++job) {
    lab.Submit(0, 3 * Hour + job % 7 * 11 * Minute);
  }
  lab.RunUntil(20 * Hour);
  const Id large = lab.Submit(1, Hour, 7);
  lab.RunUntil(50 * Hour);
  EXPECT_TRUE(lab.Starts.contains(large));
  EXPECT_GT(lab.State.Waiters.size(), 200);
}

TEST(Admission, JobsThatShareDoNotStarveOneThatDoesNot) {
  Laboratory lab;
  for (Id job = 0; job < 900; ++job) {
    lab.Submit(0, Hour + job % 13 * 7 * Minute, 1, 4);
  }
  lab.RunUntil(5 * Hour);
  const Id alone = lab.Submit(1, Hour);
  lab.RunUntil(20 * Hour);
  EXPECT_TRUE(lab.Starts.contains(alone));
  EXPECT_GT(lab.State.Waiters.size(), 200);
}

TEST(Admission, TheUserWithFewerGpusGoesFirstAndThenTheOneWhoStartedLongestAgo) {
  Laboratory lab;
  lab.Submit(0, Never, 7);
  lab.Submit(1, Hour);
  lab.RunUntil(Hour + Minute);
  const std::vector<Id> jobs{lab.Submit(0, Hour), lab.Submit(1, Hour), lab.Submit(1, Hour),
                             lab.Submit(2, Hour), lab.Submit(2, Hour)};
  lab.RunUntil(10 * Hour);
  std::vector<Id> hours;
  std::ranges::transform(jobs, std::back_inserter(hours),
                         [&](Id job) { return lab.Starts.at(job) / Hour; });
  EXPECT_EQ(hours, (std::vector<Id>{6, 3, 5, 2, 4}));
}

TEST(Admission, AnOldWaiterThatAnEarlierJobBlocksHoldsNobodyUp) {
  Laboratory lab;
  lab.Submit(0, Never, 7);
  lab.RunUntil(2 * Hour);
  for (const Id user : {0, 1, 2}) {
    lab.Submit(user, Hour);
  }
  lab.State.Waiters[1].IsOld = true;
  const std::vector<Verdict> verdicts = Admit(lab.State);
  EXPECT_EQ(std::vector({verdicts[0].Starts, verdicts[1].Starts, verdicts[2].Starts}),
            std::vector({false, false, true}));
}

TEST(Admission, ALargeOldWaiterIdlesGpusOnlyAtFirst) {
  Laboratory lab;
  lab.Submit(0, Never);
  lab.RunUntil(2 * Hour);
  lab.Submit(1, Hour, 8);
  lab.State.Waiters[0].IsOld = true;
  lab.Submit(2, Hour);
  for (const Id minutes : {0, 14, 15, 40, 150, 10'000}) {
    lab.State.Now = 2 * Hour + minutes * Minute;
    EXPECT_EQ(Admit(lab.State)[1].Starts, minutes >= 15) << minutes;
  }
  // It gathers again only if the notebook began after its first round, and only for a while.
  lab.State.Gpus[0].Claims[0].Time = 2 * Hour + 20 * Minute;
  for (const Id minutes : {25, 40, 70, 150}) {
    lab.State.Now = 2 * Hour + minutes * Minute;
    EXPECT_EQ(Admit(lab.State)[1].Starts, minutes != 40) << minutes;
  }
}

} // namespace

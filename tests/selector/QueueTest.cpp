// Jobs that wait for a GPU.

#include "Jobs.h"

#include <framework/cont/CurrentDevice.h>
#include <framework/cont/Initialize.h>
#include <framework/cont/ScopedWaitInterrupt.h>

#include <sys/wait.h>

#include <deque>
#include <future>

namespace {

using namespace support;
namespace cont = framework::cont;

TEST(Queue, TwelveJobsOnFourGpusNeverShareOneEvenIfSomeAreKilled) {
  const Variables machine = StandIn();
  const std::string gate = TemporaryPath("gate");
  std::deque<Process> jobs;
  for (int job = 0; job < 12; ++job) {
    jobs.emplace_back(Exclusive(Waits, gate), machine);
  }
  const auto allAreHeld = [&] {
    return std::ranges::all_of(std::array{0U, 1U, 2U, 3U}, [&](std::size_t gpu) {
      return ListHolders(machine, gpu).size() == 1;
    });
  };
  ASSERT_TRUE(Eventually(allAreHeld) && AwaitWaiters(machine, 8));
  const nlohmann::json waiters = ListWaiters(machine);
  for (const nlohmann::json& job :
       {waiters[0], waiters[4], ListHolders(machine, 1)[0], ListHolders(machine, 3)[0]}) {
    kill(job.at("pid"), SIGKILL);
  }
  EXPECT_TRUE(AwaitWaiters(machine, 4) && Eventually(allAreHeld));
  WriteText(gate, "");
  std::map<int, int> exitCodes;
  for (Process& job : jobs) {
    ++exitCodes[job.Wait().ExitCode];
  }
  EXPECT_EQ(exitCodes, (std::map<int, int>{{0, 8}, {128 + SIGKILL, 4}}));
  EXPECT_EQ(Contexts(machine), std::set<int>());
}

TEST(Queue, JobsThatEachWantSeveralGpusAllFinish) {
  const Variables machine = StandIn();
  const std::string open = WriteText(TemporaryPath("gate"), "");
  std::deque<Process> jobs;
  for (const char* count : {"3", "3", "2", "1", "4", "2", "3", "1"}) {
    jobs.emplace_back(Exclusive(std::string("cuda:free/wait=60s/count=") + count, open), machine);
  }
  for (Process& job : jobs) {
    EXPECT_TRUE(Fails(job.Wait(), 0, {}));
  }
}

TEST(Queue, JobsStartInOrderOfArrival) {
  BusyMachine busy;
  std::vector<std::unique_ptr<Job>> jobs(5);
  std::ranges::generate(jobs, [&] { return busy.Enqueue(); });
  busy.Holder.reset();
  for (auto& job : jobs) {
    ASSERT_EQ(job->AwaitGpus(), "0");
    job.reset();
  }
}

TEST(Queue, ASmallJobDoesNotPassALargeOneThatCouldUseItsGpu) {
  BusyMachine busy("cc=90 cc=90 cc=70");
  const auto large = busy.Enqueue(Waits + "/count=2/capability=9.0");
  EXPECT_TRUE(Fails(support::Run(RunShell("cuda:free/capability=9.0/wait=0.3s", ""), busy.Machine),
                    3,
                    {"no room within 0.3s", "1 job ahead",
                     "is kept for process " + std::to_string(large->GetPid())}));
  EXPECT_EQ(Job(Waits, busy.Machine).AwaitGpus(), "2");
  EXPECT_TRUE(ListHolders(busy.Machine, 1).empty());
  busy.Holder.reset();
  EXPECT_EQ(large->AwaitGpus(), "0,1");
}

TEST(Queue, AWaitingJobSaysWhyStaysIdleAndStopsOnCtrlC) {
  const BusyMachine busy;
  Process job({Program("example-limits"), "--device=cuda:free/memory=1G/wait=1h"}, busy.Machine);
  ASSERT_TRUE(AwaitWaiters(busy.Machine, 1));
  clockid_t clock{};
  ASSERT_EQ(clock_getcpuclockid(ListWaiters(busy.Machine)[0].at("pid"), &clock), 0);
  const auto cpuSeconds = [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
    timespec time{};
    clock_gettime(clock, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  };
  const double before = cpuSeconds();
  EXPECT_LT(cpuSeconds() - before, 0.05);
  job.Signal(SIGINT);
  EXPECT_TRUE(
      Fails(job.Wait(), 128 + SIGINT,
            {"waiting up to 1h for cuda:free/memory=1G", "has 1 claim", "held by process"}));
  EXPECT_TRUE(ListWaiters(busy.Machine).empty());
  EXPECT_EQ(Contexts(busy.Machine), std::set<int>());
}

TEST(Queue, ASuspendedJobHoldsNobodyUpAndKeepsItsPlace) {
  BusyMachine busy;
  const auto suspended = busy.Enqueue();
  auto second = busy.Enqueue();
  const auto third = busy.Enqueue();
  suspended->Signal(SIGSTOP);
  ASSERT_TRUE(Eventually([&] { return ListWaiters(busy.Machine)[0]["suspended"] == true; }));
  busy.Holder.reset();
  ASSERT_EQ(second->AwaitGpus(), "0");
  suspended->Signal(SIGCONT);
  second.reset();
  EXPECT_EQ(suspended->AwaitGpus(), "0");
}

TEST(Queue, ItOutlivesItsFile) {
  const BusyMachine busy;
  const auto first = busy.Enqueue("cuda:free/wait=1h");
  const auto second = busy.Enqueue("cuda:free/wait=2h");
  ASSERT_TRUE(std::filesystem::remove(busy.Machine.at("BERTH_CLAIM_DIR") + "/berth-gpus.queue"));
  ASSERT_TRUE(AwaitWaiters(busy.Machine, 2));
  EXPECT_EQ(ListWaiters(busy.Machine)[0]["request"], "cuda:free/wait=1h");
}

TEST(Queue, ItOutlivesItsFileOnNfsWhichOnlyRenamesIt) {
  const BusyMachine busy;
  const auto waiter = busy.Enqueue();
  const std::filesystem::path directory = busy.Machine.at("BERTH_CLAIM_DIR");
  std::filesystem::rename(directory / "berth-gpus.queue", directory / ".nfs0001");
  EXPECT_TRUE(AwaitWaiters(busy.Machine, 1));
}

TEST(Queue, ShareLetsThatManyJobsIn) {
  const BusyMachine busy;
  const Job second(Waits + "/share=2", busy.Machine);
  EXPECT_EQ(second.AwaitGpus(), "0");
  EXPECT_TRUE(Fails(support::Run(RunShell("cuda:free/share=2/wait=0.1s", ""), busy.Machine), 3,
                    {"has 2 claims"}));
}

TEST(Queue, AfterTheTimeLimitTheNextChoiceIsTried) {
  const Variables full = StandIn("memory=" + std::to_string(GiB / 2));
  const Outcome outcome =
      support::Run(RunShell("cuda:free/wait=0.2s,serial", "echo $BERTH_DEVICE"), full);
  EXPECT_EQ(outcome.Out, "serial:0\n");
  EXPECT_TRUE(Fails(outcome, 0, {"no room within 0.2s", "is full, with 512 MiB free"}));
}

TEST(Queue, NobodyWaitsForWhatCanNeverCome) {
  const BusyMachine busy("cc=90 mode=2");
  for (const char* option : {"/memory=1T", "/count=2", "/name=none"}) {
    EXPECT_TRUE(
        Fails(support::Run(RunShell(Waits + option, ""), busy.Machine), 3, {"ask for less"}));
  }
  EXPECT_TRUE(Fails(Berth({"which", Waits}, busy.Machine), 0, {"a program would wait"}));
}

TEST(Queue, AnExclusiveGpuThatAStrangerHoldsIsWaitedFor) {
  EXPECT_TRUE(Fails(support::Run(RunShell("cuda:free/wait=0.3s", ""), StandIn("mode=3,taken=1")), 3,
                    {"waiting up to", "no room within", "is unusable"}));
}

TEST(Queue, AProcessNeverWaitsForAClaimThatItInherited) {
  const std::string inner = "\"$0\" run --device=cuda:free/wait=5s -- echo ran";
  // The third has closed its descriptors, as Python's subprocess does; the last is an orphan.
  for (const std::string& script :
       {"exec " + inner, inner + "; exit", "bash -c 'exec 100>&-; exec " + inner + "' \"$0\"; exit",
        "(sleep 0.1; " + inner + ") &"}) {
    const Variables machine = StandIn("cc=90");
    const std::string gate = TemporaryPath("gate");
    const Process job(RunShell(Waits, AwaitFile(gate).append(script)), machine);
    ASSERT_TRUE(Eventually([&] { return !ListHolders(machine, 0).empty(); }));
    const Job outsider(Waits, machine);
    ASSERT_TRUE(AwaitWaiters(machine, 1));
    WriteText(gate, "");
    EXPECT_EQ(job.AwaitLine(), "ran\n") << script;
  }
}

/// A job that holds the first GPU of this process's own machine.
struct Stranger : Job {
  Stranger() : Job("cuda:0", {}) { EXPECT_EQ(AwaitGpus(), "0"); }
};

TEST(Queue, AProgramWithItsOwnHandlerCanInterruptAWait) {
  IN_FRESH_PROCESS(StandIn("cc=90"));
  static std::atomic<bool> isInterrupted = false;
  ASSERT_NE(std::signal(SIGINT, [](int /*signal*/) { isInterrupted = true; }), SIG_ERR);
  const Stranger holder;
  auto user = std::async(std::launch::async, [] {
    EXPECT_TRUE(AwaitWaiters({}, 1));
    // This would block if the waiting thread held the process's lock.
    cont::SetDevice("serial");
    kill(getpid(), SIGINT);
  });
  const cont::ScopedWaitInterrupt interrupt([] { return isInterrupted.load(); });
  EXPECT_ERROR(cont::ErrorCancelled, cont::Initialize({.Device = "cuda:free/wait=60s,serial"}),
               "stopped the wait");
  EXPECT_ERROR(cont::ErrorCancelled, cont::ScopedDevice(Waits), "stopped the wait");
  user.get();
  EXPECT_FALSE(cont::IsInitialized());
  EXPECT_TRUE(ListWaiters({}).empty());
}

TEST(Queue, ThreadsThatWaitOnFirstUseGetTheSameGpu) {
  IN_FRESH_PROCESS(StandIn("cc=90", {{"BERTH_DEVICE", "cuda:free/wait=60s"}}));
  std::optional<Stranger> holder(std::in_place);
  auto one = std::async(std::launch::async, [] { return cont::CurrentDevice(); });
  auto other = std::async(std::launch::async, [] { return cont::CurrentDevice(); });
  EXPECT_TRUE(AwaitWaiters({}, 2));
  holder.reset();
  EXPECT_EQ(one.get(), other.get());
  EXPECT_EQ(ListHolders({}, 0).size(), 1);
}

TEST(Queue, AForkedChildDoesNotKeepThePlaceOfItsKilledParent) {
  IN_FRESH_PROCESS(StandIn("cc=90"));
  const Stranger holder;
  std::array<int, 2> lifeline{};
  ASSERT_EQ(pipe(lifeline.data()), 0);
  const pid_t waiter = fork();
  if (waiter == 0) {
    close(lifeline[1]);
    const cont::ScopedWaitInterrupt forksAndDies([&] {
      char byte = 0;
      return fork() == 0 ? (_exit(static_cast<int>(read(lifeline[0], &byte, 1))), false)
                         : raise(SIGKILL) != 0;
    });
    cont::SetDevice(Waits);
    _exit(0);
  }
  int status = 0;
  waitpid(waiter, &status, 0);
  EXPECT_TRUE(WIFSIGNALED(status));
  EXPECT_TRUE(AwaitWaiters({}, 0));
  close(lifeline[1]);
}

} // namespace

// Real jobs on a server that several users, and programs without Berth, share.

#include "Jobs.h"
#include "support/Pretend.h"

#include <framework/cont/internal/claims/Entries.h>

#include <deque>

namespace {

using namespace support;

const std::string EightGpus = FourGpus + ' ' + FourGpus;

Outcome TryToRun(const std::string& selector, const Variables& machine) {
  return support::Run(RunShell(selector, "echo $CUDA_VISIBLE_DEVICES", {"--by-index"}), machine);
}

/// Has the stand-in list these processes.
Variables Using(const std::string& lines) {
  return {{"STANDIN_USES", WriteText(TemporaryPath("uses"), lines)}};
}

TEST(Server, AJobThatANotebookBlocksLetsOthersPassOnceItsTimeIsUp) {
  BusyMachine busy(EightGpus);
  const auto large = busy.Enqueue(Waits + "/count=8/gather=2s");
  EXPECT_EQ(Job(Waits, busy.Machine).AwaitGpus(), "1");
  EXPECT_TRUE(
      Mentions(ReadQueue(busy.Machine)["waiters"][0]["reason"], {"7 of 8", "lets others pass"}));
  EXPECT_TRUE(Mentions(large->ReadErrors(), {"keeps 7 of the 8 GPUs"}));
  busy.Holder.reset();
  EXPECT_EQ(large->AwaitGpus(), "0,1,2,3,4,5,6,7");
}

TEST(Server, AJobThatNoIdleGpuSuitsIsToldSoAndHoldsNobodyUp) {
  const std::string gpu = "memory=85017493504,used=576716800 ";
  BusyMachine busy(gpu);
  const auto greedy = busy.Enqueue(Waits + "/memory=79G");
  const auto modest = busy.Enqueue();
  busy.Holder.reset();
  EXPECT_EQ(modest->AwaitGpus(), "0");
  modest->Signal(SIGKILL);
  EXPECT_TRUE(
      Eventually([&] { return Mentions(greedy->ReadErrors(), {"78.6 GiB free, below 79 GiB"}); }));
}

TEST(Server, NobodyJoinsAJobThatQueuedForAGpuOfItsOwn) {
  const Variables machine = StandIn("cc=90 cc=90");
  const Job alone(Waits, machine);
  ASSERT_EQ(alone.AwaitGpus(), "0");
  const Job named("cuda:1", machine);
  ASSERT_EQ(named.AwaitGpus(), "1");
  for (const char* selector : {"cuda:free/share=4/wait=0s", "cuda", "any", "gpu", "cuda:free"}) {
    EXPECT_TRUE(Prints(TryToRun(selector, machine), "1")) << selector;
  }
  const Words warning{"queued to have cuda:0 to itself", std::to_string(alone.GetPid())};
  for (const Outcome& outcome :
       {TryToRun("cuda:0", machine), TryToRun("cuda", machine + AsRank(0, 1)),
        TryToRun("cuda", machine + Variables{{"CUDA_VISIBLE_DEVICES", "0"}})}) {
    EXPECT_EQ(outcome.Out, "0\n");
    EXPECT_TRUE(Fails(outcome, 0, warning));
  }
}

TEST(Server, JobsThatShareFillOneGpuFirst) {
  const Variables machine = StandIn(EightGpus);
  std::deque<Job> jobs;
  const std::string selector = Waits + "/memory=2G/share=8";
  for (int job = 0; job < 7; ++job) {
    jobs.emplace_back(selector, machine);
  }
  EXPECT_EQ(std::ranges::count(jobs, "0", &Job::AwaitGpus), 7);
  EXPECT_EQ(jobs.emplace_back(selector, machine).AwaitGpus(), "0");
  EXPECT_EQ(jobs.emplace_back(selector, machine).AwaitGpus(), "1");
}

TEST(Server, AJobWaitsForAProgramWithoutBerthWhichIsListed) {
  const Process outsider({"sleep", "61"}, {});
  const Variables machine =
      StandIn("cc=90", Using("0 " + std::to_string(outsider.GetPid()) + " 71680 C"));
  const Job job(Waits, machine);
  ASSERT_TRUE(AwaitWaiters(machine, 1));
  EXPECT_TRUE(Mentions(Berth({"queue"}, machine).Out, {"outsider", "70 GiB", "sleep 61"}));
  EXPECT_TRUE(Fails(TryToRun("cuda:free/wait=0s", machine), 3, {"without a claim", "sleep 61"}));
  WriteText(machine.at("STANDIN_USES"), "");
  EXPECT_EQ(job.AwaitGpus(), "0");
}

TEST(Server, OnlyLargeComputeProcessesOfOthersAreOutsiders) {
  const std::string parent = std::to_string(getpid());
  for (const std::string& lines :
       Words{"0 1 4000 G", "0 7001 600 C 0 7002 600 C 0 7003 600 C 0 7004 600 C",
             "0 " + parent + " 9000 C"}) {
    EXPECT_TRUE(Prints(TryToRun("cuda:free/wait=0s", StandIn("cc=90", Using(lines))), "0"))
        << lines;
  }
  // A container sees the memory, but not the processes.
  EXPECT_TRUE(Prints(TryToRun("cuda:free/wait=0s", StandIn(GpuUsing(1.9))), "0"));
  EXPECT_TRUE(Fails(TryToRun("cuda:free/wait=0s", StandIn(GpuUsing(2.1))), 3, {"2.1 GiB in use"}));
}

TEST(Server, OnAClaimedGpuAnOutsiderCountsAsAClaimButAJobsOwnProcessDoesNot) {
  const Variables machine = StandIn("cc=90", Using(""));
  const Process job(RunShell(Waits + "/share=2", "sh -c 'echo $$; exec sleep 20' & wait"), machine);
  const int child = std::stoi(job.AwaitLine());
  const Process outsider({"sleep", "60"}, {});
  for (const int user : {child, 4'000'000, outsider.GetPid()}) {
    WriteText(machine.at("STANDIN_USES"), "0 " + std::to_string(user) + " 5120 C");
    EXPECT_EQ(TryToRun("cuda:free/share=2/wait=0s", machine).ExitCode,
              user == outsider.GetPid() ? 3 : 0);
    EXPECT_EQ(ListHolders(machine, 0)[0]["used_bytes"] == 5 * GiB, user == child);
  }
  kill(child, SIGKILL);
}

TEST(Server, MemoryThatOthersAllocateLaterDoesNotComeOutOfAReservation) {
  const Variables machine = StandIn(GpuUsing(0), Using(""));
  const Job grower(Waits + "/share=4", machine);
  ASSERT_EQ(grower.AwaitGpus(), "0");
  const Job reserver(Waits + "/share=4/memory=40G", machine);
  ASSERT_EQ(reserver.AwaitGpus(), "0");
  for (const char* allocated : {"0", "25600"}) {
    WriteText(machine.at("STANDIN_USES"), "0 " + std::to_string(grower.GetPid()) + " 30720 C 0 " +
                                              std::to_string(reserver.GetPid()) + ' ' + allocated +
                                              " C");
    for (const std::string selector : {"cuda:0", "cuda:free", "cuda:free/share=4/wait=0s"}) {
      EXPECT_TRUE(Prints(TryToRun(selector + "/memory=10G", machine), "0"));
      EXPECT_TRUE(Fails(TryToRun(selector + "/memory=11G", machine), 3, {"10 GiB free"}));
    }
  }
}

TEST(Server, OneUsersSweepDoesNotShutOutAnother) {
  const Variables machine = StandIn("cc=90", {{"STANDIN_LOG", ""}});
  if (!AdmitOtherUsers(machine)) {
    GTEST_SKIP() << "only root can run the build's programs as other users";
  }
  std::optional<Job> first(std::in_place, Waits, machine, AsUser(4001));
  ASSERT_EQ(first->AwaitGpus(), "0");
  std::deque<Job> sweep;
  for (int job = 0; job < 200; ++job) {
    sweep.emplace_back(Waits, machine, AsUser(4001));
  }
  ASSERT_TRUE(AwaitWaiters(machine, 200));
  const Job other(Waits, machine, AsUser(4002));
  ASSERT_TRUE(AwaitWaiters(machine, 201));

  const std::string report =
      support::Run(AsUser(4003) + Words{Program("berth"), "queue"}, machine).Out;
  EXPECT_TRUE(Mentions(report, {"4002  1 ", "4001  200 ", "sleep 60"}));
  EXPECT_LT(std::ranges::count(report, '\n'), 10);
  first.reset();
  EXPECT_EQ(other.AwaitGpus(), "0");
  for (const Job& job : sweep) {
    EXPECT_LE(std::ranges::count(job.ReadErrors(), '\n'), 1);
  }
}

TEST(Server, AJobWaitsForAnotherUserToFinishMakingTheQueuesFile) {
  using std::filesystem::perms;
  const Variables machine = StandIn("cc=90");
  if (!AdmitOtherUsers(machine)) {
    GTEST_SKIP() << "only root can run the build's programs as other users";
  }
  const std::string queue = WriteText(machine.at("BERTH_CLAIM_DIR") + "/berth-gpus.queue", "");
  std::filesystem::permissions(queue, perms::sticky_bit | perms::owner_all);
  const Job job(Waits, machine, AsUser(4001));
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  std::filesystem::permissions(queue, perms::sticky_bit | perms::all);
  EXPECT_EQ(job.AwaitGpus(), "0");
}

TEST(Server, OtherUsersCommandsStayOutOfASnapshotUnlessAskedFor) {
  const Variables machine = StandIn("cc=90");
  if (!AdmitOtherUsers(machine)) {
    GTEST_SKIP() << "only root can run the build's programs as other users";
  }
  const Job job(Waits, machine, AsUser(4001));
  ASSERT_TRUE(Eventually([&] { return Mentions(Berth({"queue"}, machine).Out, {" sleep 60\n"}); }));
  EXPECT_FALSE(Mentions(Berth({"devices", "--json"}, machine).Out, {"sleep"}));
  EXPECT_FALSE(Mentions(Berth({"show", "--json", "cuda:0"}, machine).Out, {"sleep"}));
  EXPECT_TRUE(Mentions(Berth({"devices", "--json", "--with-commands"}, machine).Out, {"sleep 60"}));
}

TEST(Server, JobsStartAloneEvenIfAStoppedOneHoldsTheQueuesLock) {
  IN_FRESH_PROCESS(StandIn("cc=90 cc=90"));
  const auto lock = framework::cont::internal::GetQueueLedger().Lock({});
  ASSERT_TRUE(lock);
  const std::string open = WriteText(TemporaryPath("gate"), "");
  std::deque<Process> jobs;
  for (int job = 0; job < 5; ++job) {
    jobs.emplace_back(Exclusive("cuda:free/wait=60s", open), Variables());
  }
  for (Process& job : jobs) {
    EXPECT_TRUE(Fails(job.Wait(), 0, {}));
  }
}

TEST(Server, AStoppedWaiterIsPassedFromAnotherContainerToo) {
  const Words container{"unshare", "--user",       "--map-root-user",
                        "--pid",   "--mount-proc", "--kill-child"};
  if (support::Run(container + Words{"true"}).ExitCode != 0) {
    GTEST_SKIP() << "this process may not make a PID namespace";
  }
  BusyMachine busy;
  const auto stopped = busy.Enqueue();
  stopped->Signal(SIGSTOP);
  EXPECT_TRUE(Eventually([&] {
    return Mentions(support::Run(container + Words{Program("berth"), "queue"}, busy.Machine).Out,
                    {"suspended"});
  }));
  const auto later = busy.Enqueue(Waits, container);
  busy.Holder.reset();
  EXPECT_EQ(later->AwaitGpus(), "0");
}

TEST(Server, AHoldersSweepGoesFirstOnlyOnItsOwnGpu) {
  const Variables machine = StandIn("cc=90 cc=90");
  const std::string gate = TemporaryPath("gate");
  const std::string inner = "\"$0\" run --device=" + Waits + " -- sh -c '" + "while [ -e " + gate +
                            " ]; do sleep 0.02; done' & ";
  const Process holder(RunShell("cuda:0", "echo; " + AwaitFile(gate) +
                                              "unset BERTH_DEVICE CUDA_VISIBLE_DEVICES; " + inner +
                                              inner + "wait"),
                       machine);
  ASSERT_EQ(holder.AwaitLine(), "\n");
  std::optional<Job> second(std::in_place, "cuda:1", machine);
  ASSERT_EQ(second->AwaitGpus(), "1");
  const Job earlier(Waits + "/count=2", machine);
  ASSERT_TRUE(AwaitWaiters(machine, 1));
  WriteText(gate, "");
  ASSERT_TRUE(Eventually([&] { return ListHolders(machine, 0).size() == 2; }) &&
              AwaitWaiters(machine, 2));
  second.reset();
  EXPECT_TRUE(Fails(TryToRun("cuda:free/wait=0.5s", machine), 3,
                    {"kept for process " + std::to_string(earlier.GetPid())}));
  EXPECT_EQ(ListWaiters(machine).size(), 2);
  std::filesystem::remove(gate);
}

TEST(Server, AQueuedJobGetsItsGpusShareOfTheCpus) {
  const Variables machine = StandIn(EightGpus, Pretend({{"PRETEND_CPUS", "96"}}));
  const auto threadsOf = [&](const std::string& selector) {
    return std::stoi(support::Run(RunShell(selector, "echo $OMP_NUM_THREADS"), machine).Out);
  };
  const int all = threadsOf("cuda:0"); // A cgroup's quota may be lower than 96.
  EXPECT_EQ(threadsOf(Waits), std::max(all / 8, 1));
  EXPECT_EQ(threadsOf(Waits + "/count=4"), std::max(all / 2, 1));
}

TEST(Server, WithoutAMemoryFigureOnlyAnIntegratedGpuIsWaitedFor) {
  EXPECT_TRUE(Prints(TryToRun(Waits + "/memory=1M", StandIn("denied=1,integrated=1")), "0"));
  EXPECT_TRUE(Fails(TryToRun(Waits + "/memory=1M", StandIn("denied=1")), 3, {"unknown amount"}));
}

TEST(Server, AProgramThatCannotRunIsReportedBeforeTheWait) {
  const BusyMachine busy;
  const std::string plain = WriteText(TemporaryPath("plain"), "");
  const std::string crlf = WriteText(TemporaryPath("crlf"), "#!/bin/sh\r\n");
  std::filesystem::permissions(crlf, std::filesystem::perms::owner_all);
  for (const auto& [program, code] :
       std::map<std::string, int>{{"pyhton", 127}, {plain, 126}, {crlf, 127}, {"/", 126}}) {
    EXPECT_TRUE(Fails(Berth({"run", "--device=cuda:free/wait=5s", "--", program}, busy.Machine),
                      code, {program}));
  }
}

TEST(Server, AForecastNamesWhatBlocksAJobAndASnapshotGivesTheSameAnswer) {
  const BusyMachine busy("cc=90 cc=90 " + GpuUsing(30));
  const auto large = busy.Enqueue(Waits + "/count=2");
  ASSERT_TRUE(Eventually([&] { return !large->ReadErrors().empty(); }));
  const std::string snapshot =
      WriteText(TemporaryPath("busy.json"), Berth({"devices", "--json"}, busy.Machine).Out);
  const Words ask{"which", "--explain", "cuda:free/wait=1h"};
  const Outcome live = Berth(ask, busy.Machine);
  EXPECT_TRUE(Mentions(live.Out, {busy.Machine.at("BERTH_CLAIM_DIR"), "30 GiB in use",
                                  "held by process " + std::to_string(busy.Holder->GetPid()),
                                  "kept for process " + std::to_string(large->GetPid())}));
  EXPECT_EQ(Berth(ask + Words{"--snapshot", snapshot}).Out, live.Out);
  EXPECT_EQ(Berth({"devices", "--json", "--snapshot", snapshot}).Out, ReadText(snapshot));
}

TEST(Server, TheReportSaysWhyItMayShowTooLittle) {
  const Variables narrow{{"BERTH_CLAIM_DIR", TemporaryPath("missing")},
                         {"CUDA_VISIBLE_DEVICES", "2"}};
  EXPECT_TRUE(Mentions(Berth({"queue"}, StandIn(FourGpus, narrow)).Out,
                       {"is no directory", "CUDA_VISIBLE_DEVICES=2"}));
}

TEST(Server, TheJobsInASnapshotOfTheSecondReleaseAreReplayed) {
  const std::string snapshot = TestDirectory() / "data/busy-snapshot-schema-1.json";
  EXPECT_TRUE(Mentions(Berth({"queue", "--snapshot", snapshot}).Out,
                       {"sleep 20", "2 GiB", "keeps 1 of the 2"}));
  EXPECT_TRUE(Prints(Berth({"which", "cuda:free", "--snapshot", snapshot}), "cuda:1"));
}

/// Runs jobs beside those of release 0.2. .ci/test-releases builds that, and names it.
class BesideOldJobs : public testing::Test {
protected:
  void SetUp() override {
    if (Old == nullptr) {
      GTEST_SKIP() << "BERTH_OLD_COMMAND does not name the berth of release 0.2";
    }
  }

  /// Has the old command run what follows its own name.
  [[nodiscard]] Words AsOld() const { return {"sh", "-c", "shift; exec \"$0\" \"$@\"", Old}; }

  const char* Old = std::getenv("BERTH_OLD_COMMAND");
};

TEST_F(BesideOldJobs, AllFinishAndNoneSharesAGpu) {
  const Variables machine = StandIn("cc=90 cc=90 cc=90");
  const bool hasUsers = AdmitOtherUsers(machine);
  // Old jobs can fail while another user makes one of the files, so a first job makes them all.
  ASSERT_EQ(support::Run(Exclusive(Waits + "/count=3", "/"), machine).ExitCode, 0);
  for (const auto& file : std::filesystem::directory_iterator(machine.at("BERTH_CLAIM_DIR"))) {
    std::filesystem::permissions(file, std::filesystem::perms::all);
  }
  const std::string open = WriteText(TemporaryPath("gate"), "");
  std::deque<Process> jobs;
  for (int job = 0; job < 60; ++job) {
    jobs.emplace_back(
        (hasUsers ? AsUser(4001 + job % 3) : Words()) + (job % 2 == 0 ? AsOld() : Words()) +
            Exclusive(job % 7 == 0 ? "cuda:free/wait=100s/count=2" : "cuda:free/wait=100s", open),
        machine);
  }
  for (Process& job : jobs) {
    EXPECT_TRUE(Fails(job.Wait(), 0, {}));
  }
}

TEST_F(BesideOldJobs, EachSeesTheOthersClaimAndPlace) {
  BusyMachine busy;
  auto first = busy.Enqueue();
  auto old = busy.Enqueue(Waits, AsOld());
  const auto last = busy.Enqueue();
  busy.Holder.reset();
  ASSERT_EQ(first->AwaitGpus(), "0");
  EXPECT_TRUE(Mentions(support::Run({Old, "devices"}, busy.Machine).Out,
                       {std::to_string(first->GetPid()), std::to_string(last->GetPid())}));
  first.reset();
  ASSERT_EQ(old->AwaitGpus(), "0");
  EXPECT_EQ(ListWaiters(busy.Machine).size(), 1);
  old.reset();
  EXPECT_EQ(last->AwaitGpus(), "0");
}

TEST_F(BesideOldJobs, AnOldOnePassesNewOnesThatCannotStart) {
  const BusyMachine busy(GpuUsing(1) + GpuUsing(1));
  const auto large = busy.Enqueue(Waits + "/count=2/gather=1s");
  const auto greedy = busy.Enqueue(Waits + "/memory=79.5G");
  EXPECT_EQ(Job(Waits, busy.Machine, AsOld()).AwaitGpus(), "1");
}

} // namespace

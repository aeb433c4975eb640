// Claims, and how `free` avoids them.

#include "Jobs.h"
#include "support/Pretend.h"

#include <framework/cont/CurrentDevice.h>
#include <framework/cont/DeviceRegistry.h>
#include <framework/cont/Initialize.h>

#include <fcntl.h>
#include <pwd.h>

#include <deque>

namespace {

using namespace support;
namespace cont = framework::cont;
namespace fs = std::filesystem;

fs::path FirstClaimFile(const Variables& machine) {
  return machine.at("BERTH_CLAIM_DIR") + "/berth-GPU-a0a0a0a0-a0a0-a0a0-a0a0-a0a0a0a0a0a0.claim";
}

TEST(Free, AFullGpuComesAfterAClaimedOne) {
  const std::string full = GpuUsing(80 - 112.0 / 1024);
  const Variables machine = StandIn(full + GpuUsing(1));
  const Job job("cuda:1", machine);
  ASSERT_EQ(job.AwaitGpus(), "1");
  EXPECT_TRUE(Prints(Berth({"which", "cuda:free"}, machine), "cuda:1"));
  EXPECT_TRUE(Fails(Berth({"which", "cuda:free"}, StandIn(full + full)), 0, {"full", "112 MiB"}));
}

TEST(Free, ALoneGpuNeedNotTellItsMemory) {
  EXPECT_TRUE(Prints(Berth({"which", "cuda:free"}, StandIn("denied=1")), "cuda:0"));
  EXPECT_TRUE(Fails(Berth({"which", "cuda:free/memory=1G"}, StandIn("denied=1")), 3,
                    {"unknown amount", "Insufficient Permissions"}));
}

TEST(Free, WhatOthersAskedForCountsAsUsedExactlyOnce) {
  const Variables before = StandIn(GpuUsing(10));
  const Job job("cuda/memory=40G", before);
  ASSERT_EQ(job.AwaitGpus(), "0");
  const Variables after = before + Variables{{"STANDIN_GPUS", GpuUsing(50)}};
  for (const Variables& machine : {before, after}) {
    EXPECT_TRUE(Prints(Berth({"which", "cuda:free/memory=30G"}, machine), "cuda:0"));
    EXPECT_TRUE(Fails(Berth({"which", "cuda:free/memory=31G"}, machine), 3, {"30 GiB free"}));
  }
}

TEST(Free, JobsStartedTogetherAreNeverPromisedTheSameMemory) {
  const Variables machine = StandIn(GpuUsing(0));
  std::deque<Job> jobs;
  for (int job = 0; job < 8; ++job) {
    jobs.emplace_back("cuda/memory=25G,serial", machine);
  }
  EXPECT_EQ(std::ranges::count(jobs, "0", &Job::AwaitGpus), 3);
}

TEST(Claims, EveryWayToChooseAGpuClaimsItOnce) {
  IN_FRESH_PROCESS(StandIn());
  cont::Initialize({.Device = "cuda:0"});
  std::ignore = cont::Resolve({.Device = "cuda:3"});
  for (int round = 0; round < 2; ++round) {
    const cont::ScopedDevice bySelector("cuda:1");
    const cont::ScopedDevice byDevice(cont::DeviceRegistry::Get().GetDevice("cuda", 2));
  }
  for (const std::size_t gpu : {0U, 1U, 2U}) {
    EXPECT_EQ(ListHolders({}, gpu).size(), 1) << gpu;
  }
  EXPECT_TRUE(Prints(Berth({"which", "cuda:free"}), "cuda:3"));
}

TEST(Claims, AJobInTheBackgroundKeepsItsClaim) {
  const Variables machine = StandIn("cc=90 cc=90");
  const Outcome shell = support::Run(
      RunShell("cuda:free", "exec 3>/dev/null 4>&3 5>&3; sleep 60 & echo $!"), machine);
  const int job = std::stoi(shell.Out);
  EXPECT_TRUE(Prints(Berth({"which", "cuda:free"}, machine), "cuda:1"));
  EXPECT_EQ(ListHolders(machine, 0)[0]["pid"], job);
  kill(job, SIGKILL);
  EXPECT_TRUE(Eventually([&] { return ListHolders(machine, 0).empty(); }));
}

TEST(Claims, AJobThatClaimsAgainInsideCountsOnce) {
  const Variables machine = StandIn(GpuUsing(0));
  const Process job(RunShell("cuda/memory=30G", "\"$0\" run --device=cuda/memory=30G -- "
                                                "sh -c 'echo $$; exec sleep 60'; exit"),
                    machine);
  const int inner = std::stoi(job.AwaitLine());
  EXPECT_TRUE(Prints(Berth({"which", "cuda:free/memory=50G/share=2/wait=0s"}, machine), "cuda:0"));
  EXPECT_TRUE(Fails(Berth({"which", "cuda:free/wait=0s"}, machine), 3, {"has 1 claim;"}));
  kill(inner, SIGKILL);
}

TEST(Claims, DevicesNamesTheHoldersAndTheWaitersAsPlainText) {
  const Variables machine = StandIn("cc=90");
  const Process holder({Program("berth"), "run", "--device=cuda/memory=2G", "--", "sh", "-c",
                        "echo $$; kill -STOP $$", "\x1b[2J\xff"},
                       machine);
  const std::string pid = std::to_string(std::stoi(holder.AwaitLine()));
  const Job waiter("cuda:free/wait=90m", machine);
  ASSERT_TRUE(AwaitWaiters(machine, 1));
  const std::string text = Berth({"devices"}, machine).Out;
  EXPECT_TRUE(Mentions(text, {pid, getpwuid(geteuid())->pw_name, "2 GiB", "kill -STOP $$ \\x1b[2J",
                              "waiting for", "cuda:free/wait=90m  0:00:"}));
  EXPECT_EQ(text.find('\x1b'), std::string::npos);
  const std::string snapshot =
      WriteText(TemporaryPath("busy.json"), Berth({"devices", "--json"}, machine).Out);
  EXPECT_TRUE(
      Fails(Berth({"which", "cuda:free/wait=1s", "--snapshot", snapshot}), 0, {"\\x1b[2J"}));
}

TEST(Claims, OnlyFreeCaresThatTheyCannotBeWritten) {
  const Variables machine = StandIn("cc=90", {{"BERTH_CLAIM_DIR", TemporaryPath("missing")}});
  EXPECT_TRUE(Prints(support::Run(RunShell("cuda:0", "echo ran"), machine), "ran"));
  EXPECT_TRUE(Fails(support::Run(RunShell("cuda:free", ""), machine), 0, {"without a claim"}));
  EXPECT_TRUE(Fails(support::Run(RunShell("cuda:free/wait=1h", ""), machine), 3,
                    {"cannot be locked", "BERTH_CLAIM_DIR"}));
}

TEST(Claims, NoOtherFileIsWrittenThroughALink) {
  const std::string precious = WriteText(TemporaryPath("precious"), "text");
  const Variables soft = StandIn("cc=90");
  const Variables hard = StandIn("cc=90");
  fs::create_symlink(precious, FirstClaimFile(soft));
  fs::create_hard_link(precious, FirstClaimFile(hard));
  for (const Variables& machine : {soft, hard}) {
    EXPECT_TRUE(Prints(support::Run(RunShell("cuda:0", "echo ran"), machine), "ran"));
  }
  EXPECT_EQ(ReadText(precious), "text");
}

TEST(Claims, AFileSizeLimitDoesNotKillTheJob) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "ThreadSanitizer writes a file of its own as a program starts";
#endif
  const Words limited{"sh", "-c", "ulimit -f 0; exec \"$@\"", "sh"};
  const Variables machine = StandIn("cc=90", {{"STANDIN_LOG", ""}});
  EXPECT_EQ(support::Run(limited + RunShell("cuda:0", "exit 7"), machine).ExitCode, 7);
}

/// Starts a rank of two that would wait an hour for the other.
Process StartPatientRank(int rank, const Variables& machine) {
  return {{Program("berth"), "which", "cuda:near"},
          machine + AsRank(rank, 2) +
              Variables{{"BERTH_RANK_WAIT", "1h"}, {"CUDA_VISIBLE_DEVICES", "0,1"}}};
}

TEST(ClaimDirectory, OnNfsRanksGoOnOnceAllHaveCome) {
  const Variables machine = StandIn(FourGpus, Pretend({{"PRETEND_NFS", "1"}}));
  const Process first = StartPatientRank(0, machine);
  const Process second = StartPatientRank(1, machine);
  EXPECT_EQ(first.AwaitLine(), "cuda:0\n");
  EXPECT_EQ(second.AwaitLine(), "cuda:1\n");
}

TEST(ClaimDirectory, WithoutLocksARankDecidesAloneAtOnce) {
  Process rank = StartPatientRank(1, StandIn(FourGpus, Pretend({{"PRETEND_FLOCK", "missing"}})));
  ASSERT_TRUE(Mentions(rank.AwaitLine(), {"cuda:"}));
  EXPECT_TRUE(Fails(rank.Wait(), 0, {"cannot be locked", "BERTH_CLAIM_DIR"}));
}

TEST(Claims, OneOfTheFirstReleaseIsRespected) {
  const Variables machine = StandIn("cc=90 cc=90");
  const int file = open(WriteText(FirstClaimFile(machine), "").c_str(), O_RDWR | O_CLOEXEC);
  ASSERT_EQ(lockf(file, F_TLOCK, 1), 0);
  EXPECT_TRUE(Prints(Berth({"which", "cuda:free"}, machine), "cuda:1"));
  close(file);
}

} // namespace

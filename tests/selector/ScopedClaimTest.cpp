// Claims that end before their process does.

#include "Jobs.h"

#include <framework/cont/Initialize.h>
#include <framework/cont/ScopedClaim.h>

#include <sys/wait.h>

#include <future>
#include <latch>

namespace {

using namespace support;
namespace cont = framework::cont;

TEST(ScopedClaim, SelectsItsGpuAndGivesItToAWaiterAtItsEnd) {
  IN_FRESH_PROCESS(StandIn("cc=90 cc=90"));
  cont::Initialize({.Device = "serial"});
  {
    const cont::ScopedClaim claim(Waits + "/count=2");
    EXPECT_EQ(cont::CurrentDevice(), claim.GetDevice());
    // Neither of these makes a claim that would outlast the scope.
    const cont::ScopedDevice byDevice(claim.GetDevices().at(1));
    const cont::ScopedDevice bySelector("cuda:0");
    EXPECT_EQ(ListHolders({}, 0).size() + ListHolders({}, 1).size(), 2);
  }
  EXPECT_EQ(cont::CurrentDevice().ToString(), "serial:0");
  EXPECT_EQ(ListHolders({}, 0).size() + ListHolders({}, 1).size(), 0);
  const cont::ScopedDevice later(cont::Resolve({.Device = "cuda:1"}).GetDevice());
  EXPECT_EQ(ListHolders({}, 1).size(), 1);
}

TEST(ScopedClaim, FourThreadsGetFourGpus) {
  IN_FRESH_PROCESS(StandIn());
  for (const char* selector : {"cuda:free/wait=60s", "cuda:free"}) {
    std::latch together(4);
    std::array<std::future<framework::Id>, 4> threads;
    std::ranges::generate(threads, [&] {
      return std::async(std::launch::async, [&] {
        const cont::ScopedClaim claim(selector);
        together.arrive_and_wait();
        return claim.GetDevice().GetInstance();
      });
    });
    std::set<framework::Id> gpus;
    for (auto& thread : threads) {
      gpus.insert(thread.get());
    }
    EXPECT_EQ(gpus.size(), 4) << selector;
  }
}

TEST(ScopedClaim, ThreadsTakeTurnsOnOneGpuThatTheProcessHolds) {
  IN_FRESH_PROCESS(StandIn("cc=90"));
  cont::Initialize({.Device = Waits});
  std::atomic<int> inside = 0;
  const auto work = [&] {
    for (int turn = 0; turn < 5; ++turn) {
      const cont::ScopedClaim claim(Waits);
      EXPECT_EQ(++inside, 1);
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      --inside;
    }
  };
  auto other = std::async(std::launch::async, work);
  work();
  other.get();
  EXPECT_EQ(ListHolders({}, 0).size(), 1);
}

TEST(ScopedClaim, TheProcessKeepsAGpuThatItChoseMeanwhile) {
  IN_FRESH_PROCESS(StandIn("cc=90"));
  {
    const cont::ScopedClaim claim(Waits);
    cont::Initialize({.Device = Waits});
  }
  const nlohmann::json holders = ListHolders({}, 0);
  ASSERT_EQ(holders.size(), 1);
  EXPECT_EQ(holders[0]["share"], 1);
}

TEST(ScopedClaim, AThreadDoesNotWaitForItself) {
  IN_FRESH_PROCESS(StandIn("cc=90 cc=90"));
  const cont::ScopedClaim outer(Waits);
  const cont::ScopedClaim inner(Waits);
  EXPECT_NE(outer.GetDevice(), inner.GetDevice());
  EXPECT_ERROR(cont::ErrorDeviceUnavailable, cont::ScopedClaim("cuda:free/wait=5s"), "ScopedClaim(",
               "enclosing claim");
}

TEST(ScopedClaim, AForkedChildThatLeavesItDoesNotEndIt) {
  IN_FRESH_PROCESS(StandIn("cc=90"));
  std::optional<cont::ScopedClaim> claim(Waits);
  const pid_t child = fork();
  if (child == 0) {
    claim.reset();
    _exit(0);
  }
  waitpid(child, nullptr, 0);
  EXPECT_EQ(ListHolders({}, 0).size(), 1);
}

TEST(ReleaseClaims, EndsAllButScopedOnesAndTheProcessCanClaimAgain) {
  IN_FRESH_PROCESS(StandIn());
  const cont::Device first = cont::Initialize({.Device = "cuda:0/count=2"}).Selected.GetDevice();
  const cont::ScopedClaim scoped("cuda:3");
  const auto countHolders = [] {
    return std::vector{ListHolders({}, 0).size(), ListHolders({}, 1).size(),
                       ListHolders({}, 3).size()};
  };
  for (int round = 0; round < 2; ++round) {
    cont::ReleaseClaims();
    EXPECT_EQ(countHolders(), (std::vector<std::size_t>{0, 0, 1}));
    const cont::ScopedDevice again(first);
    EXPECT_EQ(countHolders(), (std::vector<std::size_t>{1, 0, 1}));
  }
}

} // namespace

#include "support/Threads.h"
#include "support/StandIn.h"

#include <framework/cont/Initialize.h>
#include <framework/cont/tbb/RuntimeDeviceConfigurationTbb.h>
#include <framework/worklet/Invoke.h>
#include <framework/worklet/Map.h>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <mutex>
#include <set>
#include <thread>

namespace {

using Backend = cont::tbb::RuntimeDeviceConfigurationTbb;
using Control = oneapi::tbb::global_control;

/// Sleeping tasks give every worker that may join the time to do so.
std::size_t CountWorkingThreads() {
  std::mutex mutex;
  std::set<std::thread::id> threads;
  framework::worklet::Invoke(
      [&](Id /*index*/) {
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
        const std::scoped_lock lock(mutex);
        threads.insert(std::this_thread::get_id());
      },
      256);
  return threads.size();
}

Id GetMost() {
  Id most = 0;
  Backend::Get().GetMaxThreads(most);
  return most;
}

TEST(Threads, TheCountBoundsBerthsWorkAndNotTheApplications) {
  IN_FRESH_PROCESS();
  const std::size_t before = Control::active_value(Control::max_allowed_parallelism);
  cont::Initialize({.Device = "tbb", .NumThreads = 1});
  EXPECT_EQ(CountWorkingThreads(), 1);
  EXPECT_EQ(Control::active_value(Control::max_allowed_parallelism), before);
  Backend::Get().SetThreads(GetMost());
  EXPECT_EQ(CountWorkingThreads() > 1, GetMost() > 1);
}

TEST(Threads, TooManyAreClampedWithAWarning) {
  IN_FRESH_PROCESS();
  testing::internal::CaptureStderr();
  EXPECT_EQ(Backend::Get().SetThreads(100'000), cont::RuntimeDeviceConfigReturnCode::SUCCESS);
  EXPECT_TRUE(support::Mentions(testing::internal::GetCapturedStderr(), {"100000", "clamped"}));
  Id threads = 0;
  Backend::Get().GetThreads(threads);
  EXPECT_EQ(threads, Control::active_value(Control::max_allowed_parallelism));
}

TEST(Threads, OnRequestTheCallersArenaBoundsThem) {
  IN_FRESH_PROCESS();
  cont::SetDevice("tbb");
  Backend::Get().SetUseCallersArena(true);
  EXPECT_EQ(oneapi::tbb::task_arena(1).execute(CountWorkingThreads), 1);
}

TEST(Threads, APluginsCountStaysInItsScope) {
  IN_FRESH_PROCESS();
  cont::Initialize({.Device = "tbb", .NumThreads = GetMost()});
  {
    const cont::ScopedDevice scope(cont::Resolve({.Device = "tbb", .NumThreads = 1}));
    EXPECT_EQ(CountWorkingThreads(), 1);
  }
  EXPECT_EQ(CountWorkingThreads() > 1, GetMost() > 1);
}

/// Expects `work` to end while another thread's call holds every thread of the backend.
template <typename Work>
void ExpectEndsBesideABusyCall(Work work) {
  support::ThreadCounter counter(GetMost());
  std::atomic<bool> isReleased = false;
  std::atomic<bool> hasEnded = false;
  const auto occupy = [&](Id /*index*/) {
    counter.Work();
    while (counter.HaveAllJoined() && !isReleased) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  };
  const std::jthread busy =
      support::StartThread([&] { framework::worklet::Invoke(occupy, 5000 * GetMost()); });
  EXPECT_TRUE(support::Await([&] { return counter.HaveAllJoined(); }));
  const std::jthread other = support::StartThread([&] { work(), hasEnded = true; });
  EXPECT_TRUE(support::Await([&] { return hasEnded.load(); }));
  isReleased = true;
}

TEST(Threads, ACallerWorksOnItsOwnCallWhenAllOthersAreBusy) {
  IN_FRESH_PROCESS();
  cont::SetDevice("tbb");
  ExpectEndsBesideABusyCall([] {
    for (const Id size : {100, 5'000'000}) {
      const framework::worklet::Array<int> values(size);
      Map([](int value) { return value + 1; }, values, values);
      EXPECT_EQ(std::ranges::count(values.ReadHost(), 1), size);
    }
  });
}

#if BERTH_HAS_CUDA
TEST(Threads, AnUploadGoesOnWhenAllOfThemAreBusy) {
  IN_FRESH_PROCESS(support::StandInForWorklets());
  support::AllowGpusWithoutKernels();
  cont::SetDevice("tbb");
  ExpectEndsBesideABusyCall([] {
    const cont::ScopedDevice onGpu("cuda:0");
    const std::vector values(10'000'000, 7);
    const framework::worklet::Array<int> array;
    array.Assign(values);
    EXPECT_TRUE(array.ToVector() == values);
  });
}
#endif

/// While it lives, this process can start no thread, as under a low `ulimit -u`.
class ProcessLimit {
public:
  ProcessLimit() {
    getrlimit(RLIMIT_NPROC, &Before);
    const rlimit one{1, Before.rlim_max};
    setrlimit(RLIMIT_NPROC, &one);
    if (User == 0) { // The limit does not apply to root.
      constexpr uid_t nobody = 65534;
      std::ignore = setresuid(nobody, nobody, 0);
    }
  }
  ProcessLimit(const ProcessLimit&) = delete;
  ProcessLimit& operator=(const ProcessLimit&) = delete;
  ~ProcessLimit() {
    std::ignore = setresuid(User, User, User);
    setrlimit(RLIMIT_NPROC, &Before);
    prctl(PR_SET_DUMPABLE, 1); // LeakSanitizer needs it, and a change of user clears it.
  }

private:
  rlimit Before{};
  uid_t User = getuid();
};

TEST(Threads, UnderAProcessLimitFewerAreUsedWithAWarning) {
  IN_FRESH_PROCESS();
  const ProcessLimit limit;
  if (GetMost() < 2 ||
      support::MessageOf<std::system_error>([] { std::jthread([] {}).join(); }).starts_with('(')) {
    GTEST_SKIP() << "this machine has one CPU, or does not enforce RLIMIT_NPROC";
  }
  testing::internal::CaptureStderr();
  cont::SetDevice("tbb");
  const std::size_t threads = CountWorkingThreads();
  EXPECT_TRUE(support::Mentions(testing::internal::GetCapturedStderr(), {"ulimit -u"}));
  EXPECT_EQ(threads, 1);
}

TEST(Threads, APluginThatUsedThemCanBeUnloaded) {
  const std::filesystem::path tests = support::TestDirectory();
  EXPECT_TRUE(support::Prints(support::Run({tests / "plugin-host", tests / "libtbb-plugin.so"}),
                              "unloaded 10 times"));
}

} // namespace

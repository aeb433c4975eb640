#include "support/Backends.h"

#include <framework/cont/Initialize.h>
#include <framework/cont/tbb/RuntimeDeviceConfigurationTbb.h>
#include <framework/worklet/Invoke.h>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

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

} // namespace

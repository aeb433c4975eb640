// What only host worklets can do: throw, be cancelled, and call Berth themselves.

#include "support/StandIn.h"
#include "support/Toy.h"

#include <framework/worklet/Algorithm.h>
#include <framework/worklet/Cancellation.h>
#include <framework/worklet/Invoke.h>

#include <sys/wait.h>

namespace {

using namespace framework::worklet;

ON_BACKENDS(HostWorklets, "serial", "tbb");

TEST_P(HostWorklets, AnExceptionReachesTheCallerAndReleasesTheArrays) {
  const Array<int> values(1'000'000, 1);
  const auto fail = [](Id index, View<int> /*values*/) {
    if (index == 777'777) {
      throw std::domain_error("that index");
    }
  };
  EXPECT_ERROR(std::domain_error, Invoke(fail, values.GetSize(), ReadWrite(values)), "that index");
  const auto addUpToALimit = [](int one, int other) {
    return one < 500'000 ? one + other : throw std::domain_error("too much");
  };
  EXPECT_ERROR(std::domain_error, InclusiveScan(Array<int>(), values, addUpToALimit), "too much");
  EXPECT_EQ(Reduce(values, 0), 1'000'000);
}

TEST_P(HostWorklets, ALongOneCanBeCancelled) {
  std::stop_source source;
  std::atomic<Id> done = 0;
  const auto work = [&](Id /*index*/) {
    if (++done == 1000) {
      source.request_stop();
    }
  };
  {
    const ScopedCancellation cancellation(source.get_token());
    EXPECT_ERROR(cont::ErrorCancelled, Invoke(work, 10'000'000), "cancelled");
  }
  EXPECT_LT(done.exchange(0), 2'000'000);
  Invoke(work, 2000);
  EXPECT_EQ(done, 2000);
}

TEST_P(HostWorklets, TheScopeReachesEveryTaskAndCallsMayNest) {
  const Array<int> ones(5000, 1);
  const cont::Device device = cont::CurrentDevice();
  std::atomic<Id> right = 0;
  Invoke(
      [&](Id /*index*/) {
        right += cont::CurrentDevice() == device && Reduce(ones, 0) == 5000 ? 1 : 0;
      },
      2000);
  EXPECT_EQ(right, 2000);
  EXPECT_ERROR(cont::ErrorAccessConflict,
               Invoke([&](Id, View<int>) { std::ignore = ones.ToVector(); }, 1, ReadWrite(ones)),
               "as a view");
}

TEST_P(HostWorklets, TheyRunInAForkedChild) {
  IN_FRESH_PROCESS();
  const Array<int> ones(3'000'000, 1);
  ASSERT_EQ(Reduce(ones, 0), 3'000'000);
  if (fork() == 0) {
    _exit(Reduce(ones, 0) == 3'000'000 ? 0 : 1);
  }
  int status = -1;
  wait(&status);
  EXPECT_EQ(status, 0);
}

TEST(HostWorklet, OnAFourthBackendItIsAClearError) {
  IN_FRESH_PROCESS();
  support::Toy::Register();
  cont::SetDevice("toy:1");
  EXPECT_ERROR(cont::ErrorExecution, Reduce(Array<int>{1}, 0), "toy:1", "cuda, tbb and serial");
}

TEST(HostWorklet, AFloatSumIsTheSameOnAnyNumberOfThreads) {
  const auto sumOn = [](const char* selector) {
    const cont::ScopedDevice scope(selector);
    return TransformReduce(5'000'000, 0.0F, std::plus<>(),
                           [](Id index) { return 1 / static_cast<float>(index + 1); });
  };
  EXPECT_EQ(sumOn("cpu"), sumOn("serial"));
}

} // namespace

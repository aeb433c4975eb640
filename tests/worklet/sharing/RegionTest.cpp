// How the host runs a recording: in one parallel region, and with loops joined.

#include "Sharing.h"
#include "support/Pool.h"

#include <framework/cont/DeviceRegistry.h>
#include <framework/worklet/Cancellation.h>
#include <framework/worklet/Invoke.h>
#include <framework/worklet/Map.h>
#include <framework/worklet/Reduce.h>

namespace {

using namespace support;

ON_BACKENDS(HostRecordings, "serial", "tbb", "openmp", "pool");

constexpr std::array BothOrders{Order::AsRecorded, Order::ByArrays};

/// Adds 6, in calls that each take long enough to get threads, and that depend on the one before.
void MakeSlowCalls(const Array<int>& array) {
  const auto addSlowly = [](Id index, worklet::View<int> values) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    ++values[index];
  };
  for (int call = 0; call < 6; ++call) {
    worklet::Invoke(addSlowly, array.GetSize(), ReadWrite(array));
  }
}

/// Lets a call take every thread of the pool.
void UseWholePool() {
  cont::DeviceRegistry::Get().GetConfiguration("pool").SetThreads(CountPoolThreads());
  cont::SetDevice("pool");
}

TEST(HostRegion, ARecordingStartsTheExecutorsThreadsOnce) {
  static constinit int runs = 0;
  struct Counted final : worklet::HostExecutor {
    void Run(Id threads, Id count, const std::function<void(Id)>& task) override {
      ++runs;
      Inner.Run(threads, count, task);
    }
    OneAfterAnother Inner;
  };
  IN_FRESH_PROCESS();
  worklet::RegisterBackend(std::make_unique<PoolConfiguration>("counted"),
                           std::make_unique<Counted>());
  cont::SetDevice("counted");
  const Array<int> array(8);
  for (const Order order : BothOrders) {
    const Recording step = Record(order, [&] { MakeSlowCalls(array); });
    step.Run();
    step.Run();
  }
  EXPECT_EQ(runs, 4);
  EXPECT_EQ(array.ToVector(), std::vector(8, 24));
}

TEST(HostRegion, SeveralThreadsShareEachLoop) {
  const cont::ScopedDevice scope("pool");
  const auto noteThread = [](std::thread::id /*old*/) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    return std::this_thread::get_id();
  };
  const std::array threads{Array<std::thread::id>(16), Array<std::thread::id>(16)};
  Record([&] {
    worklet::Map(noteThread, threads[0], threads[0]);
    worklet::Map(noteThread, threads[1], threads[1]);
  }).Run();
  for (const Array<std::thread::id>& array : threads) {
    EXPECT_LT(std::ranges::count(array.ReadHost(), array.ReadHost()[0]), 16);
  }
}

TEST(HostRegion, MapsGoTileByTileOnlyByArrays) {
  const cont::ScopedDevice scope("serial");
  constexpr Id size = 100'000;
  const Array<int> array(size);
  for (const Order order : BothOrders) {
    int done = 0;
    Record(order, [&] {
      worklet::Map([&](int /*old*/) { return ++done; }, array, array);
      worklet::Map([&](int /*old*/) { return done; }, array, array);
    }).Run();
    EXPECT_EQ(array.ReadHost()[0] == size, order == Order::AsRecorded) << array.ReadHost()[0];
  }
}

TEST_P(HostRecordings, JoinedLoopsOfAnySizesCoverEachIndexOnce) {
  std::vector<Array<int>> arrays;
  arrays.reserve(40);
  for (Id call = 0; call < 40; ++call) {
    arrays.emplace_back(call * call * call % 30'011);
  }
  Record(Order::ByArrays, [&] {
    for (const Array<int>& array : arrays) {
      array.GetSize() % 2 == 0 ? Add(array, array, 1) : AddSlowly(array, 1);
    }
  }).Run();
  for (const Array<int>& array : arrays) {
    EXPECT_EQ(std::ranges::count(array.ReadHost(), 1), array.GetSize());
  }
}

TEST_P(HostRecordings, FloatSumsKeepTheirBits) {
  const Array<float> sum(1);
  const Array counts(CountFrom(1, 300'007));
  const Array<float> terms;
  const auto addUp = [&] {
    worklet::Map([](int count) { return 1 / static_cast<float>(count % 1000 + 1); }, terms, counts);
    worklet::TransformReduceInto(
        sum, terms.GetSize(), 0, std::plus<>(),
        [](Id index, worklet::View<const float> all) { return all[index]; }, Read(terms));
  };
  addUp();
  const std::vector<float> plain = sum.ToVector();
  sum.WriteHost()[0] = 0;
  Record(Order::ByArrays, addUp).Run();
  EXPECT_EQ(sum.ToVector(), plain);
}

TEST_P(HostRecordings, AnExceptionOrACancellationEndsTheRunAndLeavesAllUsable) {
  for (const Order order : BothOrders) {
    const Array array(CountFrom(0, 100'000));
    const Array<int> later(1);
    std::function<void()> interrupt;
    const auto interruptOnce = [&](int value) {
      if (value == 77'777) {
        interrupt();
      }
      return value;
    };
    const Recording step = Record(order, [&] {
      Add(array, array, 0);
      worklet::Map(interruptOnce, array, array);
      SumInto(later, array.Slice(0, 3));
    });
    interrupt = [] { throw std::logic_error("the user's own"); };
    EXPECT_ERROR(std::logic_error, step.Run(), "the user's own");
    {
      std::stop_source source;
      const worklet::ScopedCancellation cancellation(source.get_token());
      interrupt = [&] { source.request_stop(); };
      EXPECT_ERROR(cont::ErrorCancelled, step.Run(), "cancelled");
    }
    EXPECT_EQ(later.ToVector(), std::vector{0});
    interrupt = [] {};
    step.Run();
    EXPECT_EQ(later.ToVector(), std::vector{3});
  }
}

TEST_P(HostRecordings, AWorkletMayMakeCallsOfItsOwn) {
  const Array<int> written(1000);
  const Array<int> outside(1000, 2);
  for (const Order order : BothOrders) {
    const Array<int> sums(4);
    // Only a plain recording lets a worklet reach an array that another of its calls writes.
    const Array<int>& reached = order == Order::AsRecorded ? written : outside;
    Record(order, [&] {
      Add(written, written, 2);
      worklet::Map([&](int /*old*/) { return Sum(reached); }, sums, sums);
    }).Run();
    EXPECT_EQ(sums.ToVector(), std::vector(4, 2000));
  }
}

TEST(HostRegion, AWorkletMayWaitForACallThatNeedsThePoolsThreads) {
  IN_FRESH_PROCESS();
  UseWholePool();
  const auto addOnAnotherThread = [](int /*old*/) {
    const Array<int> own(8);
    std::jthread([&] { MakeSlowCalls(own); }).join();
    return own.ToVector()[0];
  };
  // With two elements, the worklet waits in the middle of a parallel loop.
  for (const Id count : {2, 1}) {
    const Array<int> sums(count);
    Record([&] { worklet::Map(addOnAnotherThread, sums, sums); }).Run();
    EXPECT_EQ(sums.ReadHost()[count - 1], 6);
  }
}

// Were all of the pool's threads to wait for the array, the call that holds it could get none.
TEST(HostRegion, ARecordingDoesNotWaitForAnArrayOnThePoolsThreads) {
  IN_FRESH_PROCESS();
  UseWholePool();
  const Array<int> array(8);
  const Recording step = Record([&] { MakeSlowCalls(array); });
  const int count = 4 * static_cast<int>(CountPoolThreads());
  std::vector<std::jthread> threads;
  threads.reserve(static_cast<std::size_t>(count));
  for (int thread = 0; thread < count; ++thread) {
    threads.emplace_back([&, thread] { thread % 4 == 0 ? MakeSlowCalls(array) : step.Run(); });
  }
  threads.clear();
  EXPECT_EQ(array.ToVector(), std::vector(8, 6 * count));
}

} // namespace

// How the host runs a recording: in one parallel region, and with loops joined.

#include "Sharing.h"
#include "support/Pool.h"

#include <framework/worklet/Cancellation.h>
#include <framework/worklet/Invoke.h>
#include <framework/worklet/Map.h>
#include <framework/worklet/Reduce.h>

#include <future>

namespace {

using namespace support;

ON_BACKENDS(HostRecordings, "serial", "tbb", "openmp", "pool");

constexpr std::array BothOrders{Order::AsRecorded, Order::ByArrays};

/// Records calls that each take long enough to get threads, and that depend on the one before.
Recording RecordSlowCalls(Order order, const Array<int>& array) {
  const auto addSlowly = [](Id index, worklet::View<int> values) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    ++values[index];
  };
  return Record(order, [&] {
    for (int call = 0; call < 6; ++call) {
      worklet::Invoke(addSlowly, array.GetSize(), ReadWrite(array));
    }
  });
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
    const Recording step = RecordSlowCalls(order, array);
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
  const auto addUp = [&] {
    worklet::TransformReduceInto(sum, 300'007, 0, std::plus<>(),
                                 [](Id index) { return 1 / static_cast<float>(index % 1000 + 1); });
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

TEST_P(HostRecordings, AWorkletMayWaitForAnotherThreadsCall) {
  const auto addOnAnotherThread = [&](int /*old*/) {
    return std::async(std::launch::async,
                      [&] {
                        const cont::ScopedDevice scope(GetParam());
                        const Array<int> own(8);
                        RecordSlowCalls(Order::AsRecorded, own).Run();
                        return Sum(own);
                      })
        .get();
  };
  // With two elements, the worklet waits in the middle of a parallel loop.
  for (const Id count : {2, 1}) {
    const Array<int> sums(count);
    Record([&] { worklet::Map(addOnAnotherThread, sums, sums); }).Run();
    EXPECT_EQ(sums.ReadHost()[count - 1], 48);
  }
}

// Were a pool's threads to wait for an array, the call that holds it could get none of them.
TEST_P(HostRecordings, MoreOfThemThanThePoolHasThreadsMayWaitForOneArray) {
  const Array<int> array(8);
  const Recording step = RecordSlowCalls(Order::AsRecorded, array);
  const Id count = 2 * CountPoolThreads();
  std::vector<std::jthread> threads;
  for (Id thread = 0; thread < count; ++thread) {
    threads.emplace_back([&] {
      const cont::ScopedDevice scope(GetParam());
      step.Run();
    });
  }
  threads.clear();
  EXPECT_EQ(array.ToVector(), std::vector(8, 6 * static_cast<int>(count)));
}

} // namespace

// Several threads using one array on the host. Best run under ThreadSanitizer.

#include "support/Threads.h"

#include <framework/worklet/Algorithm.h>
#include <framework/worklet/Invoke.h>

#include <unistd.h>

#include <numeric>

namespace {

using namespace framework::worklet;
using namespace std::chrono_literals;
using support::Await;
using support::StartThread;
using Ints = std::vector<int>;

ON_BACKENDS(SharedArrays, "serial", "tbb", "openmp", "pool");

/// A deadlock ends the process by this signal, and so fails the test.
constexpr unsigned AlarmSeconds = 120;

TEST_P(SharedArrays, AThreadAndAWorkletMayBothBeTheFirstToReadOne) {
  IN_FRESH_PROCESS();
  alarm(AlarmSeconds);
  const Array<int> zeros(4'000'000);
  support::ThreadCounter counter(support::CountThreads());
  std::atomic<bool> isReading = false;
  // The thread begins to read once the worklet holds every worker, and the worklet soon after.
  const std::jthread other = StartThread([&] {
    EXPECT_TRUE(Await([&] { return counter.HaveAllJoined(); }));
    isReading = true;
    EXPECT_EQ(zeros.ReadHost()[3'999'999], 0);
  });
  std::atomic<Id> readsLeft = 50 * support::CountThreads();
  const auto read = [&](Id index) {
    counter.Work();
    if (counter.HaveAllJoined() && readsLeft-- > 0) {
      Await([&] { return isReading.load(); });
      std::this_thread::sleep_for(1ms);
      EXPECT_EQ(zeros.ReadHost()[index], 0);
    }
  };
  // On a busy machine a worker may come late, so the loop can wait ten seconds for it.
  Invoke(read, 5000 * support::CountThreads());
}

TEST_P(SharedArrays, AWriterWaitsOnlyForTheReadsUnderWay) {
  constexpr int maxReads = 400;
  const Array<int> array{1};
  std::atomic<int> reads = 0;
  std::atomic<bool> isWritten = false;
  // Each read lasts until a later one has begun, so the array is never free unless readers wait.
  const auto read = [&](Id /*index*/, View<const int> /*values*/) {
    const int own = ++reads;
    Await([&] { return reads > own || isWritten; }, 100ms);
    std::this_thread::sleep_for(5ms);
  };
  std::array<std::jthread, 4> readers;
  for (std::jthread& reader : readers) {
    reader = StartThread([&] {
      while (!isWritten && reads < maxReads) {
        Invoke(read, 1, Read(array));
      }
    });
  }
  ASSERT_TRUE(Await([&] { return reads >= 8; }));
  array.Assign(Ints{2});
  isWritten = true;
  EXPECT_LT(reads, maxReads);
}

TEST_P(SharedArrays, AReadInsideAWorkletPassesAWaitingWriter) {
  IN_FRESH_PROCESS();
  alarm(AlarmSeconds);
  const Array<int> array{1};
  std::atomic<bool> hasBegun = false;
  const std::jthread writer = StartThread([&] {
    Await([&] { return hasBegun.load(); });
    array.Assign(Ints{2});
  });
  const auto readAgain = [&](Id /*index*/, View<const int> /*values*/) {
    hasBegun = true;
    std::this_thread::sleep_for(2ms);
    EXPECT_EQ(Reduce(array, 0), 1);
  };
  Invoke(readAgain, 50, Read(array));
}

TEST_P(SharedArrays, ThreadsWriteDisjointSlicesAtTheSameTime) {
  constexpr int count = 4;
  const Array<int> array(count);
  std::atomic<int> inside = 0;
  const auto meet = [&](Id /*index*/, View<int> slice) {
    ++inside;
    slice[0] = Await([&] { return inside == count; }) ? 1 : 0;
  };
  {
    std::array<std::jthread, count> threads;
    for (Id first = 0; std::jthread & thread : threads) {
      thread = StartThread([&, slice = array.Slice(first++, 1)] { Invoke(meet, 1, Write(slice)); });
    }
  }
  EXPECT_EQ(array.ToVector(), Ints(count, 1));
}

TEST_P(SharedArrays, AViewOfASliceLeavesTheRestFree) {
  const Array<int> array{1, 2, 3, 4, 5, 6};
  {
    const auto first = array.Slice(0, 2).WriteHost();
    const auto second = array.Slice(2, 2).WriteHost();
    first[1] = second[0] = 0;
    Sort(array.Slice(4, 2), std::greater<>());
    EXPECT_ERROR(cont::ErrorAccessConflict, array.Slice(3, 2).ToVector(), "WriteHost");
    EXPECT_ERROR(cont::ErrorAccessConflict, array.Reset(100), "WriteHost");
  }
  EXPECT_EQ(array.ToVector(), Ints({1, 0, 0, 4, 6, 5}));
}

TEST_P(SharedArrays, OverlappingViewsHoldAnElementUntilTheLastOfThemEnds) {
  const Array<int> array(10);
  std::optional whole = array.ReadHost();
  std::optional left = array.Slice(0, 6).ReadHost();
  std::optional right = array.Slice(4, 4).ReadHost();
  const auto listHeld = [&] {
    std::string held;
    for (Id index = 0; index < 10; ++index) {
      try {
        std::ignore = array.Slice(index, 1).WriteHost();
      } catch (const cont::ErrorAccessConflict&) {
        held += std::to_string(index);
      }
    }
    return held;
  };
  EXPECT_EQ(listHeld(), "0123456789");
  whole.reset();
  EXPECT_EQ(listHeld(), "01234567");
  left.reset();
  EXPECT_EQ(listHeld(), "4567");
  right.reset();
  EXPECT_EQ(listHeld(), "");
}

TEST_P(SharedArrays, EachIndexOfAWorkletMaySortItsOwnSlice) {
  constexpr Id rows = 64;
  constexpr Id width = 40'000;
  Ints values(rows * width);
  std::iota(values.begin(), values.end(), 0);
  const Array array(values);
  support::ThreadCounter counter;
  Invoke([&](Id row) { counter.Work(), Sort(array.Slice(row * width, width), std::greater<>()); },
         rows);
  for (Id row = 0; row < rows; ++row) {
    std::reverse(values.begin() + row * width, values.begin() + (row + 1) * width);
  }
  EXPECT_TRUE(array.ToVector() == values);
}

TEST_P(SharedArrays, AReaderBesideAResizeGetsTheOldOrTheNewElements) {
  const std::array versions{Ints(10, 1), Ints(50'000, 2)};
  const Array array(versions[0]);
  std::atomic<std::size_t> writes = 0;
  std::atomic<bool> isDone = false;
  const std::jthread writer = StartThread([&] {
    while (!isDone) {
      // Readers arrive during this write, and the resize follows it at once.
      Invoke([](Id, View<int>) { std::this_thread::sleep_for(100us); }, 1, ReadWrite(array));
      array.Assign(versions[++writes % 2]);
    }
  });
  const auto read = [&] {
    for (int reads = 0; (reads < 200 || writes < 200) && !HasFailure(); ++reads) {
      EXPECT_EQ(std::ranges::count(versions, array.ToVector()), 1);
      const int sum = Reduce(array, 0);
      EXPECT_TRUE(sum == 10 || sum == 100'000) << sum;
    }
  };
  EXPECT_NO_THROW(read());
  isDone = true;
}

} // namespace

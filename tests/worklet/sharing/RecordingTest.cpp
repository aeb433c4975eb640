#include "Sharing.h"

#include <framework/worklet/Expose.h>

#include <functional>

namespace {

using namespace support;

ON_EVERY_BACKEND(Recordings);

TEST_P(Recordings, RunNothingUntilTheyAreRunAndThenSeeThePresentElements) {
  const Array input(CountFrom(0, 100));
  const Array<int> output;
  const Recording step = Record([&] {
    Add(output, input, 1);
    AddSlowly(output, 10);
    Add(input, input, 100);
  });
  EXPECT_EQ(input.ToVector(), CountFrom(0, 100));
  EXPECT_EQ(output.ToVector(), std::vector<int>(100));

  step.Run();
  step.Run();
  EXPECT_EQ(output.ToVector(), CountFrom(111, 100));
  std::ranges::copy(CountFrom(-50, 100), input.WriteHost().begin());
  step.Run();
  EXPECT_TRUE(std::ranges::equal(output.ReadHost(), CountFrom(-39, 100)));
  step.Run();
  EXPECT_TRUE(std::ranges::equal(output.ReadHost(), CountFrom(61, 100)));
}

TEST_P(Recordings, KeepTheirArraysAndFreezeTheirValues) {
  const Array<int> output;
  int amount = 1;
  const Recording step = Record([&] { Add(output, Array(CountFrom(0, 100)), amount); });
  ++amount;
  step.Run();
  EXPECT_EQ(output.ToVector(), CountFrom(1, 100));
}

TEST_P(Recordings, RepeatAlgorithmsThatNeedScratchMemory) {
  constexpr Id size = 1'000'000;
  const Array<int> ones(size, 1);
  const Array<int> sums;
  const Array<int> total(1);
  Array<Id> counts;
  const Recording step = Record([&] {
    RunningSums(sums, ones);
    counts = CountRemainders(sums);
    SumInto(total, ones);
  });
  const std::array<Queue, 2> queues;
  for (std::size_t round = 0; round < 4; ++round) {
    const ScopedQueue scope(queues[round % 2]);
    step.Run();
  }
  EXPECT_TRUE(sums.ToVector() == CountFrom(1, size));
  EXPECT_EQ(counts.ToVector(), std::vector<Id>(4, size / 4));
  EXPECT_EQ(total.ToVector(), std::vector{int{size}});
}

TEST_P(Recordings, TakeAnyNumberOfArraysAndOverlappingSlices) {
  const Array whole(CountFrom(0, 200));
  const std::vector<Array<int>> copies(100);
  const Recording step = Record([&] {
    for (Id index = 0; const Array<int>& copy : copies) {
      Add(copy, whole.Slice(index++, 100), 0);
    }
    AddSlowly(whole.Slice(0, 150), 1);
    AddSlowly(whole.Slice(150, 50), 1);
  });
  step.Run();
  step.Run();
  EXPECT_EQ(copies.front().ToVector(), CountFrom(1, 100));
  EXPECT_EQ(copies.back().ToVector(), CountFrom(100, 100));
  EXPECT_EQ(whole.ToVector(), CountFrom(2, 200));
}

TEST_P(Recordings, RefuseAnArrayOfAnotherSizeAndFollowOneThatMoved) {
  const Array array(CountFrom(0, 100));
  const Recording step = Record([&] { AddSlowly(array, 1); });
  step.Run();
  array.Reset(50);
  EXPECT_ERROR(cont::ErrorBadValue, step.Run(), "SlowAdder", "from 400 to 200 bytes");
  EXPECT_EQ(array.ToVector(), std::vector<int>(50));

  array.Reset(100);
  const Array<int> inItsOldPlace(100, 7);
  AddSlowly(inItsOldPlace, 0);
  step.Run();
  EXPECT_EQ(array.ToVector(), std::vector(100, 1));
  EXPECT_EQ(inItsOldPlace.ToVector(), std::vector(100, 7));
}

TEST_P(Recordings, RunOnWhicheverDeviceIsCurrent) {
  const Array array(CountFrom(0, 100));
  const Recording here = Record([&] { AddSlowly(array, 1); });
  Recording there;
  here.Run();
  {
    const cont::ScopedDevice scope("serial");
    there = Record([&] { AddSlowly(array, 10); });
    here.Run();
  }
  there.Run();
  here.Run();
  EXPECT_EQ(array.ToVector(), CountFrom(13, 100));
}

TEST_P(Recordings, RefuseEveryCallThatMustWait) {
  const Array array(CountFrom(0, 100));
  const Queue queue;
  const std::vector<std::pair<std::string, std::function<void()>>> calls{
      {"ElementAt", [&] { Sum(array); }},
      {"CheckedAdder", [&] { AddChecked(array); }},
      {"ToVector", [&] { std::ignore = array.ToVector(); }},
      {"ReadHost", [&] { std::ignore = array.ReadHost(); }},
      {"WriteHost", [&] { std::ignore = array.WriteHost(); }},
      {"Assign", [&] { array.Assign(CountFrom(1, 100)); }},
      {"Reset", [&] { array.Reset(100); }},
      {"CopyToHostAsync", [&] { CopyToHostAsync(array); }},
      {"Synchronize", &worklet::Synchronize},
      {"TrimMemory", &worklet::TrimMemory},
      {"Queue::Wait", [&] { queue.Wait(); }},
      {"Event::Wait", [] { worklet::Event().Wait(); }},
      {"ScopedQueue", [&] { const ScopedQueue scope(queue); }}};
  for (const auto& call : calls) {
    EXPECT_ERROR(cont::ErrorExecution, Record(call.second), call.first, "cannot be recorded");
  }
  EXPECT_EQ(Sum(array), 4950);
}

TEST_P(Recordings, RefuseToResizeAnArrayThatTheyHaveUsed) {
  const Array array(CountFrom(0, 100));
  const auto calls = [&] {
    AddSlowly(array, 1);
    Add(array, Array<int>(5), 1);
  };
  EXPECT_ERROR(cont::ErrorExecution, Record(calls), "from 400 to 20 bytes", "SlowAdder");
  EXPECT_EQ(array.ToVector(), CountFrom(0, 100));
}

TEST_P(Recordings, AnExceptionLeavesEverythingUsable) {
  const Array array(CountFrom(0, 100));
  const Array<int> output{7, 8};
  AddSlowly(output, 1);
  const auto fails = [&] {
    Add(output, array, 1);
    AddSlowly(array, 1000);
    throw std::logic_error("the user's own");
  };
  EXPECT_ERROR(std::logic_error, Record(fails), "the user's own");
  EXPECT_EQ(output.ToVector(), std::vector({8, 9}));
  AddSlowly(array, 1);

  const Recording step = Record([&] {
    EXPECT_ERROR(cont::ErrorBadValue, Add(array.Slice(0, 5), Array<int>(6), 1), "slice");
    EXPECT_ERROR(cont::ErrorExecution, AddChecked(array), "cannot be recorded");
    AddSlowly(array, 10);
  });
  step.Run();
  EXPECT_EQ(array.ToVector(), CountFrom(11, 100));
}

TEST_P(Recordings, AnExceptionRestoresWhatAnInnerRecordingResized) {
  const Array<int> output{8, 9};
  const auto fails = [&] {
    std::ignore = Record([&] { Add(output, Array<int>(100), 1); });
    throw std::logic_error("the user's own");
  };
  EXPECT_ERROR(std::logic_error, Record(fails), "the user's own");
  EXPECT_EQ(output.ToVector(), std::vector({8, 9}));
}

TEST_P(Recordings, AnInnerOneMayNotResizeWhatTheOuterOneUses) {
  const Array<int> array{8, 9};
  Record([&] {
    AddSlowly(array, 1);
    EXPECT_ERROR(cont::ErrorExecution, Record([&] { Add(array, Array<int>(100), 1); }), "resizes");
  }).Run();
  EXPECT_EQ(array.ToVector(), std::vector({9, 10}));
}

TEST_P(Recordings, KeepTheOrderOfWorkletsThatMeetOnlyThroughPointers) {
  constexpr Id size = 100'000;
  const Array array(CountFrom(0, 2 * size));
  {
    const auto exposed = worklet::Expose(ReadWrite(array));
    int* const data = exposed.GetData();
    const Recording plain = Record([&] {
      for (int round = 0; round < 5; ++round) {
        ReverseThroughPointers(data + size, data, size, 1);
        ReverseThroughPointers(data, data + size, size, 10);
      }
    });
    plain.Run();
    Record(Order::ByArrays, [&] { plain.Run(); }).Run();
    worklet::Synchronize();
  }
  EXPECT_TRUE(array.Slice(0, size).ToVector() == CountFrom(110, size));
}

TEST_P(Recordings, ByArraysFollowShiftedSlicesAndOtherRecordings) {
  constexpr Id size = 50'000;
  const Array one(CountFrom(0, size + 1));
  const Array<int> other(size + 1);
  const Recording inner = Record(Order::ByArrays, [&] {
    Add(other.Slice(0, size), one.Slice(0, size), 1);
    Add(other.Slice(size, 1), one.Slice(size, 1), 1);
    Add(one.Slice(0, size), other.Slice(1, size), -1); // Each element is now 1 more.
    Add(one.Slice(size, 1), other.Slice(size, 1), 0);
  });
  const Recording twice = Record([&] {
    inner.Run();
    inner.Run();
  });
  Record(Order::ByArrays, [&] {
    Add(one, one, 100);
    twice.Run();
    AddSlowly(one, 1000);
    inner.Run();
  }).Run();
  twice.Run();
  EXPECT_TRUE(one.ToVector() == CountFrom(1105, size + 1));
}

TEST_P(Recordings, IndependentAlgorithmsDoNotSpoilEachOthersScratchMemory) {
  constexpr Id size = 300'000;
  constexpr int chains = 20;
  const Array<int> values(chains * size);
  const Array<int> sums(chains * size);
  const Array<int> totals(chains);
  const Array<int> zeros(size);
  const Recording step = Record(Order::ByArrays, [&] {
    for (int chain = 0; chain < chains; ++chain) {
      const Array<int> own = values.Slice(chain * size, size);
      Add(own, zeros, chain + 1);
      SumInto(totals.Slice(chain, 1), own);
      RunningSums(sums.Slice(chain * size, size), own);
    }
  });
  for (int round = 0; round < 3; ++round) {
    step.Run();
    for (int chain = 0; chain < chains; ++chain) {
      EXPECT_EQ(totals.ReadHost()[chain], (chain + 1) * size);
      EXPECT_EQ(sums.ReadHost()[(chain + 1) * size - 1], (chain + 1) * size);
    }
  }
}

TEST_P(Recordings, MayNestDeeperThanTheStack) {
  const Array<int> array{0};
  Recording step = Record([&] { AddSlowly(array, 1); });
  for (int depth = 1; depth <= 200'000; ++depth) {
    step = Record(depth % 3 == 0 ? Order::ByArrays : Order::AsRecorded, [&] {
      step.Run();
      if (depth % 50'000 == 0) {
        Add(array, array, 10);
      }
    });
  }
  step.Run();
  EXPECT_EQ(array.ToVector(), std::vector{41});
}

TEST_P(Recordings, OfManySlicesConflictOnlyWithViewsOfThose) {
  const Array array(CountFrom(0, 400));
  const Recording step = Record([&] {
    for (Id first = 396; first >= 0; first -= 4) {
      Add(array.Slice(first, 1), array.Slice(first + 1, 1), 1000);
    }
  });
  const auto between = array.Slice(202, 2).WriteHost();
  const auto input = array.Slice(301, 1).ReadHost();
  step.Run();
  EXPECT_EQ(array.Slice(299, 3).ToVector(), std::vector({299, 1301, 301}));
  const auto output = array.Slice(99, 2).ReadHost();
  EXPECT_ERROR(cont::ErrorAccessConflict, step.Run(), "ReadHost");
}

TEST_P(Recordings, AConflictWithAViewRunsNoneOfTheCalls) {
  const Array<int> first{1};
  const Array<int> second{1};
  const Recording step = Record([&] {
    AddSlowly(first, 1);
    AddSlowly(second, 1);
  });
  const auto view = second.ReadHost();
  EXPECT_ERROR(cont::ErrorAccessConflict, step.Run(), "ReadHost");
  EXPECT_EQ(first.ToVector(), std::vector{1});
}

TEST_P(Recordings, OfNeighbouringSlicesFindAConflictBeforeTheFirstCall) {
  const Array array(CountFrom(0, 6));
  const Recording step = Record([&] {
    for (const Id first : {0, 1, 2}) {
      Add(array.Slice(first, 1), array.Slice(first + 3, 1), 10);
    }
  });
  const auto inputs = array.Slice(3, 3).ReadHost();
  step.Run();
  const auto last = array.Slice(2, 1).ReadHost();
  Add(array.Slice(0, 1), array.Slice(0, 1), 100);
  EXPECT_ERROR(cont::ErrorAccessConflict, step.Run(), "ReadHost");
  EXPECT_EQ(array.ToVector(), std::vector({113, 14, 15, 3, 4, 5}));
}

TEST_P(Recordings, NestAndRunFromSeveralThreads) {
  const Array array(CountFrom(0, 100));
  const Recording inner = Record([&] { AddSlowly(array, 1); });
  const Recording outer = Record([&] {
    inner.Run();
    inner.Run();
  });
  {
    std::vector<std::jthread> threads;
    threads.reserve(3);
    for (int thread = 0; thread < 3; ++thread) {
      threads.emplace_back([&, queue = Queue()] {
        const ScopedQueue scope(queue);
        for (int round = 0; round < 20; ++round) {
          outer.Run();
          Record([&] { Add(array, array, 1); }).Run();
          worklet::Synchronize();
        }
      });
    }
  }
  EXPECT_EQ(array.ToVector(), CountFrom(180, 100));
}

} // namespace

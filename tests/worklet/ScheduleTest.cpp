// How a loop that repeats finds its schedule, with made-up times.

#include <framework/worklet/host/internal/schedule/CostEstimate.h>

#include <gtest/gtest.h>

#include <algorithm>

namespace {

using framework::worklet::host::internal::Schedule;
using framework::worklet::host::internal::ScheduleChooser;

/// The nanoseconds of a call alone, in fixed shares and with stealing.
using Costs = std::array<float, 3>;

/// Returns the mean time of many calls, over the least that they could take.
float PlayCalls(ScheduleChooser& chooser, const Costs& costs) {
  constexpr int calls = 200'000;
  double total = 0;
  for (int call = 0; call < calls; ++call) {
    const float cost = costs.at(static_cast<std::size_t>(chooser.GetNext()));
    total += cost;
    if (!chooser.SkipsTiming()) {
      chooser.Note(cost, costs[0]);
    }
  }
  return static_cast<float>(total / calls) / std::ranges::min(costs);
}

TEST(Schedules, ALoopSpendsNearlyAllOfItsTimeOnTheFastest) {
  for (const Costs& costs : {Costs{100, 5'000, 7'000},         // Tiny.
                             Costs{11'000, 6'000, 9'000},      // Short, on a quick pool.
                             Costs{11'000, 16'000, 20'000},    // The same on a slow one.
                             Costs{11'000, 3e6F, 3e6F},        // The same on a crowded machine.
                             Costs{400'000, 200'000, 30'000},  // Uneven.
                             Costs{8e6F, 510'000, 500'000}}) { // Long.
    for (const Schedule first : {Schedule::Alone, Schedule::Stealing}) {
      ScheduleChooser chooser;
      chooser.Restart(first);
      EXPECT_LT(PlayCalls(chooser, costs), 1.05F) << testing::PrintToString(costs);
    }
  }
}

TEST(Schedules, TheChoiceFollowsAChangeOfTheMachinesLoad) {
  ScheduleChooser chooser;
  for (const float threaded : {6'000.0F, 100'000.0F, 6'000.0F}) {
    EXPECT_LT(PlayCalls(chooser, {20'000, threaded, 1.5F * threaded}), 1.15F) << threaded;
  }
}

// Such a trial would move all of the data out of the other threads' caches.
TEST(Schedules, ALoopThatThreadsMakeFarFasterIsNeverTriedAlone) {
  ScheduleChooser chooser;
  chooser.Restart(Schedule::Stealing);
  for (int call = 0; call < 100'000; ++call) {
    ASSERT_NE(chooser.GetNext(), Schedule::Alone) << call;
    chooser.Note(10'000, 90'000);
  }
}

TEST(Schedules, OneLongCallInFixedSharesMakesTheNextOneSteal) {
  ScheduleChooser chooser;
  chooser.Restart(Schedule::FixedShares, 1e9F);
  chooser.Note(10'000, 100'000);
  EXPECT_EQ(chooser.GetNext(), Schedule::FixedShares);
  chooser.Note(1e6F, 100'000);
  EXPECT_EQ(chooser.GetNext(), Schedule::Stealing);
}

} // namespace

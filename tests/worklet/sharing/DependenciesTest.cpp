// Which calls of a recording depend on which, beside a comparison of every pair.

#include <framework/worklet/internal/record/Dependencies.h>

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <random>

namespace {

using framework::Id;
using framework::worklet::internal::Dependencies;
using framework::worklet::internal::Footprint;

constexpr std::array<char, 3> ArrayNames{};

/// An elementwise call that reads `from` and writes `to`, both from `first` to `end`.
Footprint MapBetween(std::size_t to, std::size_t from, Id first, Id end) {
  return {{{&ArrayNames.at(from), {first, end}, false}, {&ArrayNames.at(to), {first, end}, true}},
          end - first};
}

bool Conflict(const Footprint::Range& one, const Footprint::Range& other) {
  return one.Array == other.Array && (one.Writes || other.Writes) &&
         one.Bytes.Overlaps(other.Bytes);
}

std::vector<Footprint> DrawCalls(std::mt19937& random, std::size_t count) {
  const auto below = [&](Id end) { return std::uniform_int_distribution<Id>(0, end - 1)(random); };
  const Id writesOneIn = 2 + below(2) * below(60);
  std::vector<Footprint> calls(count);
  for (Footprint& call : calls) {
    const Id size = 1 + below(3);
    call.Elements = below(4) == 0 ? 0 : size;
    for (Id ranges = below(4); ranges > 0; --ranges) {
      // As in a real call, no range that is written overlaps another without being the same.
      const bool writes = below(writesOneIn) == 0;
      const Id first = below(2) * below(20);
      const Footprint::Range range{ArrayNames.data() + below(3), {first, first + size}, writes};
      if (std::ranges::none_of(call.Ranges, [&](const Footprint::Range& other) {
            return Conflict(range, other) && other.Bytes.Begin != first;
          })) {
        call.Ranges.push_back(range);
      }
    }
  }
  return calls;
}

TEST(CallDependencies, OrderEveryPairOfCallsThatConflict) {
  constexpr std::size_t count = 150;
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    const std::vector<Footprint> calls = DrawCalls(random, count);
    const std::vector<Dependencies> found = FindDependencies(calls);
    std::vector<std::bitset<count>> follows(count);
    for (std::size_t call = 0; call < count; ++call) {
      for (const std::size_t earlier : found[call].After) {
        (follows[call] |= follows[earlier]).set(earlier);
      }
      for (std::size_t earlier = 0; earlier < call; ++earlier) {
        ASSERT_TRUE(found[call].Branch != found[earlier].Branch || follows[call][earlier]);
        for (const Footprint::Range& own : calls[call].Ranges) {
          for (const Footprint::Range& other : calls[earlier].Ranges) {
            if (Conflict(own, other)) {
              const bool isAligned = calls[call].Elements > 0 &&
                                     calls[call].Elements == calls[earlier].Elements &&
                                     own.Bytes.Begin == other.Bytes.Begin;
              ASSERT_TRUE(follows[call][earlier] &&
                          found[call].Stage >= found[earlier].Stage + (isAligned ? 0 : 1))
                  << "seed " << seed << ", calls " << earlier << " and " << call;
            }
          }
        }
      }
    }
  }
}

TEST(CallDependencies, MapsOnSlicesFormOneLineForEachSliceAndNeedNoBarrier) {
  std::vector<Footprint> calls;
  for (std::size_t call = 0; call < 24; ++call) {
    const auto slice = static_cast<Id>(call % 4);
    calls.push_back(MapBetween(call / 4 % 3, (call / 4 + 1) % 3, 10 * slice, 10 * slice + 10));
  }
  for (std::size_t call = 0; const Dependencies& found : FindDependencies(calls)) {
    EXPECT_EQ(found.Stage, 0);
    EXPECT_EQ(found.After, call < 4 ? std::vector<std::size_t>() : std::vector{call - 4});
    ++call;
  }
}

TEST(CallDependencies, ManySlicesAndManyReadersOfAllOfThemNeedFewEdges) {
  constexpr Id slices = 2000;
  std::vector<Footprint> calls;
  calls.reserve(3 * slices);
  for (Id call = 0; call < 3 * slices; ++call) {
    calls.push_back(call / slices == 1 ? Footprint{{{ArrayNames.data(), {0, slices}, false}}}
                                       : MapBetween(0, 1, call % slices, call % slices + 1));
  }
  std::size_t edges = 0;
  for (const Dependencies& found : FindDependencies(calls)) {
    edges += found.After.size();
  }
  EXPECT_LT(edges, 3 * calls.size());
}

} // namespace

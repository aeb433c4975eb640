#include "support/Backends.h"

#include <framework/worklet/Invoke.h>
#include <framework/worklet/Map.h>

#include <numeric>

namespace tests {
namespace {

using namespace framework::worklet;
using Bytes = std::vector<std::uint8_t>;

ON_EVERY_BACKEND(Worklets);

struct Triad {
  BERTH_EXEC int operator()(std::uint8_t a, int b) const { return a + 3 * b; }
};

/// Counts its visits to each index.
struct Visit {
  Id3 Size;
  BERTH_EXEC void operator()(Id at, View<std::uint8_t> visits) const { ++visits[at]; }
  BERTH_EXEC void operator()(Id2 at, View<std::uint8_t> visits) const {
    ++visits[at.X + Size.X * at.Y];
  }
  BERTH_EXEC void operator()(Id3 at, View<std::uint8_t> visits) const {
    ++visits[at.X + Size.X * (at.Y + Size.Y * at.Z)];
  }
};

template <typename Range>
bool VisitsEachOnce(Range range, const LaunchHints& hints = {}) {
  const Id3 size = framework::worklet::internal::ToExtent(range);
  constexpr Id margin = 4096;
  const Id count = size.X * size.Y * size.Z;
  const Array<std::uint8_t> visits(count + margin);
  Invoke(hints, Visit{size}, range, ReadWrite(visits));
  const auto seen = visits.ReadHost();
  return std::count(seen.begin(), seen.begin() + count, 1) == count &&
         std::count(seen.begin() + count, seen.end(), 0) == margin;
}

struct Tally {
  BERTH_EXEC void operator()(Id index, View<const int> values, View<Id> totals) const {
    totals.AtomicAdd(index % 2, values[index]);
  }
};

struct RefuseSeven {
  BERTH_EXEC int operator()(int value, ErrorSink errors) const {
    if (value == 7) {
      errors.Raise("{seven} is \x1b unlucky");
    }
    return -value;
  }
};

void Double(const Array<int>& values) {
  Map([] BERTH_EXEC(int value) { return 2 * value; }, values, values);
}

TEST_P(Worklets, MapEqualsTransformAtAnySizeAndAlignment) {
  for (const Id size : {0, 1, 255, 4097, 3'000'001}) {
    for (const Id offset : {0, 1}) {
      std::vector<int> b(static_cast<std::size_t>(size + offset));
      std::iota(b.begin(), b.end(), 5);
      const Bytes a(b.rbegin(), b.rend());
      std::vector<int> expected;
      std::transform(a.begin() + offset, a.end(), b.begin() + offset, std::back_inserter(expected),
                     Triad());
      const Array<int> c(7);
      Map(Triad(), c, Array(a).Slice(offset, size), Array(b).Slice(offset, size));
      EXPECT_TRUE(c.ToVector() == expected) << size << ' ' << offset;
    }
  }
}

TEST_P(Worklets, DataFollowsTheWorkBetweenDevices) {
  const Array<int> values{1, 2, 3};
  Double(values);
  {
    const cont::ScopedDevice onHost("serial");
    Double(values.Slice(0, 2));
  }
  Double(values.Slice(1, 2));
  EXPECT_EQ(values.ToVector(), std::vector({4, 16, 12}));
}

TEST_P(Worklets, InvokeVisitsEachIndexOnce) {
  EXPECT_TRUE(VisitsEachOnce(0));
  EXPECT_TRUE(VisitsEachOnce(10'000'019));
  EXPECT_TRUE(VisitsEachOnce(Id2{2, 131072}));
  EXPECT_TRUE(VisitsEachOnce(Id2{1, 70'000'001}));
  EXPECT_TRUE(VisitsEachOnce(Id3{1, 1, Id{1} << 24}));
  EXPECT_TRUE(VisitsEachOnce(Id3{3, 0, 5}));
  EXPECT_TRUE(VisitsEachOnce(Id3{259, 211, 203}));
  EXPECT_TRUE(VisitsEachOnce(Id3{40'001, 3, 2}));
}

TEST_P(Worklets, HintsNeverChangeAResult) {
  EXPECT_TRUE(VisitsEachOnce(100'003, {.BlockSize = Id3{96, 1, 1}, .IndicesPerThread = 7}));
  EXPECT_TRUE(VisitsEachOnce(Id2{5, 131073}, {.BlockSize = Id3{3, 1, 1}, .IndicesPerThread = 1}));
  EXPECT_TRUE(
      VisitsEachOnce(Id3{2, 3, 140'001}, {.BlockSize = Id3{2, 2, 1}, .IndicesPerThread = 2}));
}

TEST_P(Worklets, LargeInvokeGoesPast32Bits) {
  if (!support::HasRoomPast32Bits()) {
    GTEST_SKIP() << "the device has too little memory";
  }
  EXPECT_TRUE(VisitsEachOnce((Id{1} << 32) + 1));
}

TEST_P(Worklets, IndicesMayAddToOneElement) {
  const Array<Id> totals(2);
  Invoke(Tally(), 100'001, Read(Array<int>(100'001, -3)), ReadWrite(totals));
  EXPECT_EQ(totals.ToVector(), std::vector<Id>({-150'003, -150'000}));
}

TEST_P(Worklets, ARaisedErrorReachesTheCallerAndTheDeviceGoesOn) {
  const Array<int> results;
  EXPECT_ERROR(cont::ErrorExecution, Map(RefuseSeven(), results, Array<int>(100'000, 7)),
               "anonymous", "RefuseSeven", GetParam(), R"({seven} is \x1b unlucky)");
  Map(RefuseSeven(), results, Array<int>{6});
  EXPECT_EQ(results.ToVector(), std::vector{-6});
}

TEST_P(Worklets, AMalformedCallChangesNothing) {
  const Array<int> values{1, 2, 3};
  const Array<std::uint8_t> two(2);
  EXPECT_ERROR(cont::ErrorBadValue, Map(Triad(), values, two, values), "one size", "2, 3");
  EXPECT_ERROR(cont::ErrorBadValue, Map(Triad(), values.Slice(0, 2), two, values.Slice(1, 2)),
               "overlaps");
  EXPECT_ERROR(cont::ErrorBadValue, Invoke(Visit(), Id2{-1, -1}, Write(two)), "negative");
  const auto view = values.ReadHost();
  EXPECT_ERROR(cont::ErrorAccessConflict, Double(values), "ReadHost");
  EXPECT_EQ(values.ToVector(), std::vector({1, 2, 3}));
}

} // namespace
} // namespace tests

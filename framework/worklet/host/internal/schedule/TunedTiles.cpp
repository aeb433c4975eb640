#include <framework/worklet/host/internal/schedule/TunedTiles.h>

#include <framework/cont/CurrentDevice.h>
#include <framework/worklet/host/internal/schedule/Task.h>
#include <framework/worklet/internal/common/AxesSwapped.h>

#include <algorithm>

namespace framework::worklet::host::internal {
namespace {

using framework::internal::DivideRoundingUp;
using worklet::internal::SwapAxes;
using worklet::internal::TuningChoice;

/// A smaller range fits in a core's cache in any order.
constexpr Id MinIndices = 4096;
/// With its last tiles filled up, a range of this size still has a count that fits in an `Id`.
constexpr Id MaxIndices = Id{1} << 56;
constexpr Id MinTileIndices = 256;
constexpr Id MaxTileIndices = Id{1} << 16;

/// Lists `least`, and its multiples by `factor` up to `most`, each cut to `extent`.
std::vector<Id> ListSides(Id least, Id most, Id factor, Id extent) {
  std::vector<Id> sides{std::min(least, extent)};
  while (sides.back() < std::min(most, extent)) {
    sides.push_back(std::min(sides.back() * factor, extent));
  }
  return sides;
}

std::vector<TuningChoice> ListTiles(Id3 sizeClass, int axes, bool maySwapAxes) {
  std::vector<TuningChoice> tiles;
  const Id factor = axes == 2 ? 2 : 4;
  for (Id firstAxis = 0; firstAxis < (maySwapAxes ? axes : 1); ++firstAxis) {
    const Id3 range = SwapAxes(sizeClass, axes, firstAxis);
    for (const Id width : ListSides(axes == 2 ? 8 : 16, 4096, factor, range.X)) {
      for (const Id height : ListSides(axes == 2 ? 4 : 1, 1024, factor, range.Y)) {
        for (const Id depth : ListSides(1, 256, factor, range.Z)) {
          if (const Id indices = width * height * depth;
              indices >= MinTileIndices && indices <= MaxTileIndices) {
            tiles.push_back({TuningChoice::Kind::Tile, 0, {width, height, depth}, firstAxis});
          }
        }
      }
    }
  }
  return tiles;
}

/// `range` is in the order of the walk.
void RunTiles(const Loop& loop, Id3 range, const TuningChoice& choice, CostEstimate& estimate,
              BoxBody body) {
  const Id3 tile = choice.Shape;
  const Id3 tiles{DivideRoundingUp(range.X, tile.X), DivideRoundingUp(range.Y, tile.Y),
                  DivideRoundingUp(range.Z, tile.Z)};
  // The loop counts indices and not tiles, so that its estimate holds for every shape.
  const Id grainSize = tile.X * tile.Y * tile.Z;
  const auto runEach = [&](Id begin, Id end) {
    for (Id number = begin / grainSize; number < end / grainSize; ++number) {
      const Id row = number / tiles.X;
      const Id3 origin{number % tiles.X * tile.X, row % tiles.Y * tile.Y, row / tiles.Y * tile.Z};
      const Id3 extent{std::min(tile.X, range.X - origin.X), std::min(tile.Y, range.Y - origin.Y),
                       std::min(tile.Z, range.Z - origin.Z)};
      body(0, extent.X * extent.Y * extent.Z, {origin, extent, choice.FirstAxis});
    }
  };
  loop.Run(tiles.X * tiles.Y * tiles.Z * grainSize, estimate, runEach, grainSize);
}

} // namespace

void RunInTunedTiles(const Loop& loop, worklet::internal::TuningSite& site, const char* name,
                     Id3 range, int axes, bool maySwapAxes, CostEstimate& estimate, BoxBody body) {
  const Id count = range.X * range.Y * range.Z;
  const auto run = [&](const TuningChoice* choice) {
    if (choice != nullptr) {
      RunTiles(loop, SwapAxes(range, axes, choice->FirstAxis), *choice, estimate, body);
    } else {
      loop.Run(count, estimate, [&](Id begin, Id end) { body(begin, end, {{}, range, 0}); });
    }
  };
  if (site.IsIdle() || count < MinIndices || count > MaxIndices) {
    run(nullptr);
    return;
  }
  const worklet::internal::TunedCall call{.Name = name,
                                          .Device = cont::CurrentDevice(),
                                          .Queue = nullptr,
                                          .Units = loop.GetThreads(),
                                          .Size = range,
                                          .MayLearn =
                                              !ThreadTask.IsInsideWorklet && !loop.IsJoined()};
  RunTuned(site, call, [&](Id3 sizeClass) { return ListTiles(sizeClass, axes, maySwapAxes); }, run);
}

} // namespace framework::worklet::host::internal

#pragma once

#include <framework/Types.h>

#include <algorithm>

namespace framework::worklet::host::internal {

/// A range cut into pieces of one size; only the last may be shorter.
struct Tiles {
  /// At most `mostTiles`, of at least `leastSize`.
  Tiles(Id total, Id leastSize, Id mostTiles)
      : Total(total),
        Size(std::max(leastSize, framework::internal::DivideRoundingUp(total, mostTiles))),
        Count(framework::internal::DivideRoundingUp(total, Size)) {}

  [[nodiscard]] Id Begin(Id tile) const { return tile * Size; }
  [[nodiscard]] Id End(Id tile) const { return std::min(Total, (tile + 1) * Size); }

  /// Turns `visit(tile, begin, end)` into a loop's body.
  template <typename Visit>
  [[nodiscard]] auto Each(Visit visit) const {
    return [tiles = *this, visit](Id first, Id last) {
      for (Id tile = first; tile < last; ++tile) {
        visit(tile, tiles.Begin(tile), tiles.End(tile));
      }
    };
  }

  Id Total;
  Id Size;
  Id Count;
};

} // namespace framework::worklet::host::internal

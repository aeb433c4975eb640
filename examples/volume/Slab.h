#pragma once

#include <framework/worklet/Array.h>

#include <array>
#include <memory>

namespace examples::volume {

namespace cont = framework::cont;
namespace worklet = framework::worklet;
using framework::Id;
using framework::Id2;
using framework::Id3;

/// One of several processes that share a volume. The default is the only one.
struct Share {
  Id Rank = 0;
  Id Ranks = 1;
};

/// Which z layers of a volume a process owns, and which it holds.
struct Layout {
  /// Shading looks two layers past the one that a sample lies in.
  static constexpr Id GhostLayers = 2;

  Layout(Id3 sizes, Share share)
      : Sizes(sizes),
        FirstOwned(sizes.Z * share.Rank / share.Ranks),
        EndOwned(sizes.Z * (share.Rank + 1) / share.Ranks),
        FirstHeld(std::max<Id>(FirstOwned - GhostLayers, 0)),
        EndHeld(std::min(EndOwned + GhostLayers, sizes.Z)) {}

  [[nodiscard]] BERTH_EXEC Id GetLayerVoxels() const { return Sizes.X * Sizes.Y; }
  [[nodiscard]] Id GetOwnedVoxels() const { return GetLayerVoxels() * (EndOwned - FirstOwned); }
  [[nodiscard]] Id GetHeldVoxels() const { return GetLayerVoxels() * (EndHeld - FirstHeld); }

  /// Where a voxel of the whole volume lies among those held.
  [[nodiscard]] BERTH_EXEC Id Locate(Id x, Id y, Id z) const {
    return x + Sizes.X * (y + Sizes.Y * (z - FirstHeld));
  }

  /// Of the whole volume.
  Id3 Sizes;
  Id FirstOwned;
  Id EndOwned;
  Id FirstHeld;
  Id EndHeld;
};

/// A process's part of a scalar volume.
struct Slab {
  Layout Part;
  std::array<double, 3> Spacing{1, 1, 1};
  /// Keeps alive what `Voxels` wraps, if it wraps anything.
  std::shared_ptr<void> Storage{};
  worklet::Array<float> Voxels{};
};

} // namespace examples::volume

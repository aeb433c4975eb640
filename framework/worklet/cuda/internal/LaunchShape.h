#pragma once

#include <framework/cont/DeviceLimits.h>
#include <framework/worklet/LaunchHints.h>

namespace framework::worklet::cuda::internal {

/// With 255 registers a thread, the most that any kernel can have, this many still fit a block.
inline constexpr Id UsualBlockThreads = 256;

/// The indices that a thread handles in a large range. On an H100, more are slower.
inline constexpr int UsualSteps = 4;

struct LaunchShape {
  Id3 Block;
  /// Indices per thread, along the range's last axis.
  Id Steps;
  /// The indices that one block covers.
  Id3 Tile;
  /// The most that one launch covers: a grid's y and z stop at 65,535.
  Id3 Reach;
};

/// For a range that is not empty. Throws `cont::ErrorBadValue` for hints that break a limit.
LaunchShape ShapeLaunch(const cont::DeviceLimits& limits, const LaunchHints& hints, Id3 range,
                        int axes);

} // namespace framework::worklet::cuda::internal

#pragma once

#include "Team.h"

namespace examples::volume {

/// Of the whole volume. Voxels that are NaN or infinite, and gradients that touch them, are left
/// out.
struct Statistics {
  double Minimum = 0;
  double Maximum = 0;
  double Mean = 0;
  /// Divides by N.
  double StandardDeviation = 0;
  /// The mean magnitude: central differences inside, one-sided at the faces, over the spacing.
  double GradientMean = 0;
  Id VoxelsLeftOut = 0;
};

/// Throws `cont::ErrorBadValue` if no voxel is a number.
Statistics ComputeStatistics(const Slab& slab, const Team& team);

/// The value that best splits background from subject, by Otsu's method.
double FindThreshold(const Slab& slab, const Statistics& statistics, const Team& team);

} // namespace examples::volume

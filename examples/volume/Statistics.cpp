#include "Statistics.h"

#include <framework/worklet/Histogram.h>
#include <framework/worklet/Reduce.h>

#include <cmath>
#include <limits>

namespace examples::volume {
namespace {

constexpr float Largest = std::numeric_limits<float>::max();

BERTH_EXEC bool IsFinite(float value) {
  return fabsf(value) <= Largest;
}

struct Range {
  double Sum = 0;
  Id Count = 0;
  float Least = Largest;
  float Most = -Largest;
};

struct ToRange {
  BERTH_EXEC Range operator()(float value) const {
    return IsFinite(value) ? Range{value, 1, value, value} : Range{};
  }
};

struct Spread {
  double SquaredDeviations = 0;
  double Gradients = 0;
  Id GradientCount = 0;
};

struct Merge {
  BERTH_EXEC Range operator()(const Range& one, const Range& other) const {
    return {one.Sum + other.Sum, one.Count + other.Count,
            worklet::Minimum()(one.Least, other.Least), worklet::Maximum()(one.Most, other.Most)};
  }
  BERTH_EXEC Spread operator()(const Spread& one, const Spread& other) const {
    return {one.SquaredDeviations + other.SquaredDeviations, one.Gradients + other.Gradients,
            one.GradientCount + other.GradientCount};
  }
};

/// Takes a short run of layers at one x and y, so that finding x and y is paid for once.
struct ToSpread {
  static constexpr Id Run = 4;

  Layout Part;
  double Mean;
  std::array<double, 3> InverseSpacing;

  BERTH_EXEC static double Differentiate(const float* voxel, Id position, Id size, Id stride) {
    const bool hasBefore = position > 0;
    const bool hasAfter = position + 1 < size;
    const double difference = double{voxel[hasAfter ? stride : 0]} - voxel[hasBefore ? -stride : 0];
    return hasBefore && hasAfter ? difference / 2 : difference;
  }

  BERTH_EXEC Spread operator()(Id index, worklet::View<const float> voxels) const {
    const Id row = index / Part.Sizes.X;
    const Id x = index % Part.Sizes.X;
    const Id y = row % Part.Sizes.Y;
    const Id first = Part.FirstOwned + row / Part.Sizes.Y * Run;
    Spread spread;
    for (Id z = first; z < first + Run && z < Part.EndOwned; ++z) {
      const float* voxel = &voxels[Part.Locate(x, y, z)];
      const double alongX = Differentiate(voxel, x, Part.Sizes.X, 1) * InverseSpacing[0];
      const double alongY = Differentiate(voxel, y, Part.Sizes.Y, Part.Sizes.X) * InverseSpacing[1];
      const double alongZ =
          Differentiate(voxel, z, Part.Sizes.Z, Part.GetLayerVoxels()) * InverseSpacing[2];
      const double gradient = sqrt(alongX * alongX + alongY * alongY + alongZ * alongZ);
      if (IsFinite(*voxel)) {
        spread.SquaredDeviations += (*voxel - Mean) * (*voxel - Mean);
      }
      if (gradient <= std::numeric_limits<double>::max()) {
        spread.Gradients += gradient;
        ++spread.GradientCount;
      }
    }
    return spread;
  }
};

worklet::Array<float> GetOwned(const Slab& slab) {
  return slab.Voxels.Slice((slab.Part.FirstOwned - slab.Part.FirstHeld) *
                               slab.Part.GetLayerVoxels(),
                           slab.Part.GetOwnedVoxels());
}

} // namespace

Statistics ComputeStatistics(const Slab& slab, const Team& team) {
  const Layout& part = slab.Part;
  const Range range = worklet::TransformReduce(GetOwned(slab), Range(), Merge(), ToRange());
  std::array totals{range.Sum, static_cast<double>(range.Count)};
  std::array<double, 2> ends{-range.Least, range.Most};
  team.Sum(totals);
  team.Maximum(ends);
  const double count = totals[1];
  if (count == 0) {
    throw cont::ErrorBadValue(
        "every voxel of the volume is NaN or infinite; check its type and byte order");
  }

  // A second pass, because a sum of squares loses the deviation of values that lie far from zero.
  const ToSpread toSpread{
      part, totals[0] / count, {1 / slab.Spacing[0], 1 / slab.Spacing[1], 1 / slab.Spacing[2]}};
  const Id runs = (part.EndOwned - part.FirstOwned + ToSpread::Run - 1) / ToSpread::Run;
  const Spread spread = worklet::TransformReduce(part.GetLayerVoxels() * runs, Spread(), Merge(),
                                                 toSpread, worklet::Read(slab.Voxels));
  std::array sums{spread.SquaredDeviations, spread.Gradients,
                  static_cast<double>(spread.GradientCount)};
  team.Sum(sums);
  return {-ends[0],
          ends[1],
          toSpread.Mean,
          std::sqrt(sums[0] / count),
          sums[1] / std::max(sums[2], 1.0),
          part.GetLayerVoxels() * part.Sizes.Z - static_cast<Id>(count)};
}

double FindThreshold(const Slab& slab, const Statistics& statistics, const Team& team) {
  // A few outliers must not squeeze everything else into one bin.
  const double reach = 6 * statistics.StandardDeviation;
  const double low = std::max(statistics.Minimum, statistics.Mean - reach);
  const double high = std::min(statistics.Maximum, statistics.Mean + reach);
  if (!(low < high)) {
    return statistics.Minimum;
  }
  constexpr Id bins = 256;
  const std::vector<Id> own = worklet::Histogram(GetOwned(slab), bins, low, high).ToVector();
  std::vector<double> counts(own.begin(), own.end());
  team.Sum(counts);

  double all = 0;
  double allMoment = 0;
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    all += counts[bin];
    allMoment += counts[bin] * static_cast<double>(bin);
  }
  double below = 0;
  double belowMoment = 0;
  double bestVariance = 0;
  double split = bins / 2.0;
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    below += counts[bin];
    belowMoment += counts[bin] * static_cast<double>(bin);
    if (below == 0 || below == all) {
      continue;
    }
    const double lowerMean = belowMoment / below;
    const double upperMean = (allMoment - belowMoment) / (all - below);
    const double variance =
        below * (all - below) * (upperMean - lowerMean) * (upperMean - lowerMean);
    if (variance > bestVariance) {
      bestVariance = variance;
      split = (lowerMean + upperMean + 1) / 2;
    }
  }
  return low + (high - low) * split / bins;
}

} // namespace examples::volume

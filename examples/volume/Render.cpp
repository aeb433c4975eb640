#include "Render.h"

#include "RayCaster.h"

#include <framework/worklet/Invoke.h>
#include <framework/worklet/Map.h>

namespace examples::volume {
namespace {

Camera PlaceCamera(const Slab& slab, Id side) {
  const auto toVector = [](auto x, auto y, auto z) {
    return Vector{static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)};
  };
  const Vector sizes = toVector(slab.Part.Sizes.X, slab.Part.Sizes.Y, slab.Part.Sizes.Z);
  // Lengths are in units of the finest spacing. A flatter voxel than this would show nothing.
  const double finest = std::ranges::min(slab.Spacing);
  const auto relative = [&](std::size_t axis) {
    return std::min(slab.Spacing[axis] / finest, 1e4);
  };
  const Vector extent = sizes * toVector(relative(0), relative(1), relative(2));
  const Vector toVoxels = toVector(1 / relative(0), 1 / relative(1), 1 / relative(2));

  // Rays run downwards, so a higher rank's slab lies in front of a lower one's.
  const Vector forward = Normalize({-0.62F, -1, -0.32F});
  const Vector right = Normalize(Cross(forward, {0, 0, 1}));
  const Vector down = Cross(forward, right);
  const auto breadth = [&](Vector along) {
    return Dot(extent, {std::abs(along.X), std::abs(along.Y), std::abs(along.Z)});
  };
  const float width = std::max(breadth(right), breadth(down));
  const float depth = breadth(forward);
  constexpr float mostSamples = 8192;
  const float sampleLength = std::max(0.75F, depth / mostSamples);
  const float pixelLength = width / static_cast<float>(side);

  const Vector corner = (right + down) * ((pixelLength - width) / 2) + forward * (-depth / 2);
  const Vector toLight = Normalize(forward * -1 + right * -0.45F + down * -0.55F);
  return {.Origin = (sizes + Vector{-1, -1, -1}) * 0.5F + corner * toVoxels,
          .PerColumn = right * pixelLength * toVoxels,
          .PerRow = down * pixelLength * toVoxels,
          .PerSample = forward * sampleLength * toVoxels,
          .Samples = static_cast<Id>(depth / sampleLength) + 2,
          .ToLight = toLight,
          .Halfway = Normalize(toLight + forward * -1),
          .InverseSpacing = toVoxels};
}

TransferFunction ChooseLook(const Statistics& statistics, double threshold) {
  const double ramp = std::min(threshold - statistics.Minimum, statistics.Maximum - threshold) / 2;
  if (!(ramp > 0)) { // One value throughout, and so nothing to show.
    return {static_cast<float>(statistics.Maximum), 0, 0};
  }
  return {static_cast<float>(threshold - ramp), static_cast<float>(1 / (1.5 * ramp)),
          static_cast<float>(1 / (4 * ramp))};
}

struct OverBackground {
  BERTH_EXEC Pixel operator()(Rgba colour) const {
    const auto mix = [&](float channel, float background) {
      return static_cast<std::uint8_t>(
          rintf(255 * Clamp(channel + (1 - colour.Alpha) * background, 0, 1)));
    };
    return {mix(colour.Red, 0.07F), mix(colour.Green, 0.08F), mix(colour.Blue, 0.11F)};
  }
};

} // namespace

Picture Render(const Slab& slab, const Statistics& statistics, Id side, const Team& team) {
  const RayCaster caster{slab.Part, PlaceCamera(slab, side),
                         ChooseLook(statistics, FindThreshold(slab, statistics, team)), side};
  const worklet::Array<Rgba> colours(side * side);
  // Square blocks keep neighbouring rays, which read the same voxels, together.
  worklet::Invoke({.BlockSize = Id3{8, 16, 1}, .IndicesPerThread = 1}, caster, Id2{side, side},
                  worklet::Read(slab.Voxels), worklet::Write(colours));
  team.Composite(colours);
  const worklet::Array<Pixel> pixels;
  worklet::Map(OverBackground(), pixels, colours);
  return {side, pixels.ToVector()};
}

} // namespace examples::volume

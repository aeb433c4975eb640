#include <framework/worklet/cuda/internal/launch/RangeLaunch.h>

#include <framework/worklet/cuda/internal/launch/LaunchShape.h>
#include <framework/worklet/internal/common/AxesSwapped.h>

namespace framework::worklet::cuda::internal {
namespace {

using framework::internal::DivideRoundingUp;

/// With more registers for each thread, a multiprocessor holds only a quarter of its threads. On an
/// H100, looping kernels with 78 to 96 were still faster than those without a loop.
constexpr Id MaxLoopingRegisters = 96;

void LaunchAs(const KernelLauncher& launcher, const RangeCall& call,
              const RangeArguments& arguments, LaunchHints hints, Id firstAxis) {
  const Id3 range = worklet::internal::SwapAxes(call.Range, call.Axes, firstAxis);
  const RangeKernels& kernels = call.Kernels;
  LaunchShape shape = ShapeLaunch(launcher.GetLimits(), hints, range, call.Axes);
  if (shape.Steps > 1 && !hints.IndicesPerThread &&
      (kernels.Looping == nullptr ||
       kernels.Looping(launcher).Resources.RegistersPerThread > MaxLoopingRegisters)) {
    hints.IndicesPerThread = 1;
    shape = ShapeLaunch(launcher.GetLimits(), hints, range, call.Axes);
  }
  const bool isLarge = kernels.InLargeBlocks != nullptr &&
                       shape.Block.X * shape.Block.Y * shape.Block.Z > DefaultBlockThreads;
  const auto find = isLarge ? kernels.InLargeBlocks : kernels.Choose(firstAxis, shape.Steps);
  CUfunc_st* const function = find(launcher).Function;

  *arguments.IsZFirst = firstAxis == 2;
  Window window{{}, range, static_cast<int>(shape.Steps)};
  std::array<void*, 3 + worklet::internal::ArrayAccess::MaxArrays> addresses;
  addresses[0] = arguments.Worklet;
  addresses[1] = &window;
  addresses[2] = arguments.Sizes;
  for (std::size_t place = 3; const void* const& data : arguments.Data) {
    addresses[place++] = static_cast<void*>(const_cast<const void**>(&data));
  }
  for (Id z = 0; z < range.Z; z += shape.Reach.Z) {
    for (Id y = 0; y < range.Y; y += shape.Reach.Y) {
      for (Id x = 0; x < range.X; x += shape.Reach.X) {
        window.Origin = {x, y, z};
        const Id3 grid{DivideRoundingUp(std::min(range.X - x, shape.Reach.X), shape.Tile.X),
                       DivideRoundingUp(std::min(range.Y - y, shape.Reach.Y), shape.Tile.Y),
                       DivideRoundingUp(std::min(range.Z - z, shape.Reach.Z), shape.Tile.Z)};
        launcher.Launch(function, grid, shape.Block, addresses.data());
      }
    }
  }
}

} // namespace

void LaunchRange(const KernelLauncher& launcher, TuningSite& site, const RangeCall& call,
                 const RangeArguments& arguments) {
  if (site.IsIdle()) {
    LaunchAs(launcher, call, arguments, call.Hints, 0);
  } else {
    LaunchTuned(launcher, site, call, [&](const LaunchHints& hints, Id firstAxis) {
      LaunchAs(launcher, call, arguments, hints, firstAxis);
    });
  }
}

} // namespace framework::worklet::cuda::internal

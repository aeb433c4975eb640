#include <framework/worklet/cuda/internal/launch/LaunchShape.h>

#include <framework/cont/Error.h>
#include <framework/cont/cuda/Device.h>
#include <framework/support/Text.h>
#include <framework/worklet/Team.h>

#include <algorithm>
#include <bit>

namespace framework::worklet::cuda::internal {
namespace {

using cont::cuda::KernelResources;
using cont::cuda::Properties;
using framework::internal::DivideRoundingUp;
using framework::internal::RoundUp;

constexpr Id MaxSteps = 65536;

/// The least power of two that covers `extent`, but at most `most`.
Id Cover(Id extent, Id most) {
  return extent >= most ? most : static_cast<Id>(std::bit_ceil(static_cast<std::uint64_t>(extent)));
}

/// Chooses a block that is wide enough for whole cache lines. Its other threads go to y and z, so
/// that neighbouring rows share the cache.
Id3 ChooseBlock(Id3 range, Id3 most) {
  constexpr Id defaultWidth = 128;
  const Id width = Cover(range.X, defaultWidth);
  const Id height = Cover(range.Y, DefaultBlockThreads / width);
  const Id wider = Cover(range.X, DefaultBlockThreads / height);
  return {wider, height, Cover(range.Z, std::min(most.Z, DefaultBlockThreads / (wider * height)))};
}

void RequireBlock(Id3 block, const cont::DeviceLimits& limits, Id3 most, int axes) {
  const Id3 allowed{most.X, axes > 1 ? most.Y : 1, axes > 2 ? most.Z : 1};
  const Id maxThreads = limits.MaxThreadsPerBlock.value_or(DefaultBlockThreads);
  if (std::min({block.X, block.Y, block.Z}) < 1 || block.X > allowed.X || block.Y > allowed.Y ||
      block.Z > allowed.Z || block.X * block.Y * block.Z > maxThreads) {
    throw cont::ErrorBadValue(fmt::format("LaunchHints.BlockSize is {}, but for this range and GPU "
                                          "it must lie within {}, with 1 to {} threads",
                                          support::FormatExtent(block),
                                          support::FormatExtent(allowed), maxThreads));
  }
}

/// The blocks that `device`, which may be a part of a GPU, holds at once.
Id CountResidentBlocks(cont::Device device, const Properties& gpu, const KernelResources& kernel,
                       Id threads, Id sharedBytes) {
  return ComputeOccupancy(gpu, kernel, threads, sharedBytes).BlocksPerMultiprocessor *
         device.GetLimits().ComputeUnits.value_or(1);
}

/// Small teams waste the fewest threads on short loops, and wait the least at barriers. So a team
/// grows only while that puts clearly more threads to work.
Id ChooseTeamSize(cont::Device device, const Properties& gpu, const KernelResources& kernel,
                  const Teams& teams) {
  constexpr Id smallest = 128;
  Id best = smallest;
  Id mostAtWork = 0;
  for (Id threads = smallest; threads <= gpu.MaxThreadsPerBlock; threads *= 2) {
    const Id resident = CountResidentBlocks(device, gpu, kernel, threads, teams.ScratchBytes);
    if (const Id atWork = std::min(teams.Count, resident) * threads; atWork > mostAtWork * 9 / 8) {
      best = threads;
      mostAtWork = atWork;
    }
  }
  return best;
}

} // namespace

LaunchShape ShapeLaunch(const cont::DeviceLimits& limits, const LaunchHints& hints, Id3 range,
                        int axes) {
  const Id3 maxBlock =
      limits.MaxBlockSize.value_or(Id3{DefaultBlockThreads, DefaultBlockThreads, 64});
  const Id3 block = hints.BlockSize.value_or(ChooseBlock(range, maxBlock));
  if (hints.BlockSize) {
    RequireBlock(block, limits, maxBlock, axes);
  }

  // Several indices a thread keep more loads in flight, once there are enough to fill the GPU
  // anyway.
  const bool isLarge = range.X * range.Y * range.Z >= 32 * limits.ConcurrentThreads.value_or(0);
  const Id steps = hints.IndicesPerThread.value_or(isLarge ? DefaultSteps : 1);
  if (steps < 1 || steps > MaxSteps) {
    throw cont::ErrorBadValue(fmt::format(
        "LaunchHints.IndicesPerThread is {}, but must be from 1 to {}", steps, MaxSteps));
  }

  const Id3 tile{block.X * (axes == 1 ? steps : 1), block.Y * (axes == 2 ? steps : 1),
                 block.Z * (axes == 3 ? steps : 1)};
  const Id3 grid = limits.MaxGridSize.value_or(Id3{65535, 65535, 65535});
  return {block, steps, tile, {tile.X * grid.X, tile.Y * grid.Y, tile.Z * grid.Z}};
}

TeamShape ShapeTeams(const char* name, cont::Device device, const KernelResources& kernel,
                     const Teams& teams) {
  const Properties& gpu = cont::cuda::Device(device).GetCudaProperties();
  const Id maxScratchBytes =
      std::max(gpu.SharedMemoryPerBlockBytes, gpu.SharedMemoryPerBlockOptInBytes) -
      kernel.StaticSharedBytes;
  if (teams.ScratchBytes > maxScratchBytes) {
    throw cont::ErrorBadValue(fmt::format(
        "{}: Teams::ScratchBytes is {}, but {} has {} bytes of shared memory for a team, of which "
        "the worklet's reductions and scans take {}; ask for at most {}",
        name, teams.ScratchBytes, device.ToString(), maxScratchBytes + kernel.StaticSharedBytes,
        kernel.StaticSharedBytes, maxScratchBytes));
  }
  const Id threads =
      teams.Size ? RoundUp(*teams.Size, gpu.WarpSize) : ChooseTeamSize(device, gpu, kernel, teams);
  if (teams.Size) {
    const auto fits = [&](Id size) {
      return CountResidentBlocks(device, gpu, kernel, size, teams.ScratchBytes) > 0;
    };
    if (!fits(threads)) {
      Id most = gpu.MaxThreadsPerBlock;
      while (most > gpu.WarpSize && !fits(most)) {
        most -= gpu.WarpSize;
      }
      throw cont::ErrorBadValue(fmt::format(
          "{}: Teams::Size is {}, but a team on {} has at most {} threads{}; lower it, or leave it "
          "for Berth to pick",
          name, *teams.Size, device.ToString(), most,
          most < gpu.MaxThreadsPerBlock
              ? fmt::format(", since each takes {} of a block's {} registers",
                            kernel.RegistersPerThread, gpu.RegistersPerBlock)
              : ""));
    }
  }
  // A kernel opts in to all that there is, so that no call lowers the limit under another's.
  const bool optsIn = kernel.StaticSharedBytes + teams.ScratchBytes > gpu.SharedMemoryPerBlockBytes;
  return {threads, gpu.MaxGridSize.X, optsIn ? maxScratchBytes : 0};
}

ReductionShape ShapeReduction(cont::Device device, const KernelResources& kernel, Id count,
                              Id maxBlocks) {
  const Id rounds = std::max<Id>(DivideRoundingUp(count, DefaultBlockThreads), 1);
  if (rounds <= std::min(device.GetLimits().ComputeUnits.value_or(1), maxBlocks)) {
    return {rounds, DefaultBlockThreads}; // The occupancy would be a tenth of the call's own cost.
  }
  const Id resident = CountResidentBlocks(device, cont::cuda::Device(device).GetCudaProperties(),
                                          kernel, DefaultBlockThreads, 0);
  // More waves balance uneven work, but a block should have enough indices to repay its reduction.
  const Id waves = std::clamp<Id>(rounds / (16 * resident), 1, 8);
  const Id roundsPerBlock = DivideRoundingUp(rounds, std::min(waves * resident, maxBlocks));
  return {DivideRoundingUp(rounds, roundsPerBlock), roundsPerBlock * DefaultBlockThreads};
}

} // namespace framework::worklet::cuda::internal

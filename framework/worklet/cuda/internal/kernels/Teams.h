#pragma once

#include <framework/worklet/Team.h>
#include <framework/worklet/cuda/internal/kernels/KernelViews.h>
#include <framework/worklet/cuda/internal/launch/Launch.h>
#include <framework/worklet/cuda/internal/launch/TunedShapes.h>

namespace framework::worklet::cuda::internal {

/// Only what is read is restricted: the compiler moves a restricted access across a barrier.
template <typename T>
struct TeamPointer : std::type_identity<T*> {};
template <typename T>
struct TeamPointer<const T> : Unaliased<const T> {};

template <typename Worklet, typename... Ts>
__global__ void BERTH_SPEND_REGISTERS TeamsKernel(const Worklet worklet, Id first, Id count,
                                                  int scratchBytes,
                                                  const Sizes<sizeof...(Ts)> sizes,
                                                  typename TeamPointer<Ts>::type... data) {
  extern __shared__ uint4 teamScratch[];
  const Team team(nullptr, first + blockIdx.x, count, reinterpret_cast<std::byte*>(teamScratch),
                  scratchBytes);
  CallWithViews(worklet, team, sizes, data...);
}

template <typename Worklet, typename... Ts>
void LaunchTeams(const KernelLauncher& launcher, const char* name, const Worklet& worklet,
                 const Teams& teams, View<Ts>... views) {
  constexpr auto kernel = TeamsKernel<Worklet, Ts...>;
  const TeamShape shape =
      ShapeTeams(name, launcher.GetDevice(), FindResources<kernel>(launcher), teams);
  if (shape.OptInBytes > 0) {
    CheckRuntime(launcher, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                                static_cast<int>(shape.OptInBytes)));
  }
  for (Id first = 0; first < teams.Count; first += shape.Reach) {
    LaunchFunction(launcher, FindFunction<kernel>(launcher),
                   {std::min(teams.Count - first, shape.Reach), 1, 1}, {shape.Threads, 1, 1},
                   teams.ScratchBytes, worklet, first, teams.Count,
                   static_cast<int>(teams.ScratchBytes), Sizes<sizeof...(Ts)>{{views.GetSize()...}},
                   views.GetData()...);
  }
}

template <typename Worklet, typename... Ts>
void RunTeams(const KernelLauncher& launcher, const char* name, const Worklet& worklet,
              const Teams& teams, View<Ts>... views) {
  TuningSite& site = worklet::internal::GetTuningSite<Teams, Worklet, Ts...>();
  if (site.IsIdle() || teams.Size) {
    LaunchTeams(launcher, name, worklet, teams, views...);
  } else {
    LaunchTuned(launcher, site, teams, FindResources<TeamsKernel<Worklet, Ts...>>(launcher),
                [&](const Teams& sized) { LaunchTeams(launcher, name, worklet, sized, views...); });
  }
}

} // namespace framework::worklet::cuda::internal

#pragma once

#include <framework/worklet/Synchronize.h>
#include <framework/worklet/Team.h>
#include <framework/worklet/host/internal/algorithms/Teams.h>
#include <framework/worklet/internal/call/Dispatch.h>
#include <framework/worklet/internal/call/ErrorTrap.h>
#include <framework/worklet/internal/call/Signature.h>

#include BERTH_KERNELS(Teams.h)

namespace framework::worklet {

inline namespace BERTH_FLAVOUR {

/// Calls `worklet(team, views...)` for each of `teams.Count` teams, in any order and all at once,
/// on the current device. Each array comes through `Read`, `Write` or `ReadWrite`, and none that is
/// written overlaps another. On a GPU, the work is only queued. Throws `cont::ErrorBadValue`, which
/// names the limit, if the device cannot give a team the size or the scratch memory asked for.
template <typename Worklet, typename... Ts>
void InvokeTeams(const Worklet& worklet, const Teams& teams, Access<Ts>... arrays) {
  if constexpr (internal::CheckSignature<Worklet, Team, Ts...>()) {
    auto call = internal::BeginCall<Worklet>(internal::NameOf(worklet), arrays...);
    call.AllowRecording([](const auto&... arguments) { InvokeTeams(arguments...); }, worklet, teams,
                        arrays...);
    call.AllowJoining();
    call.RequireDisjoint(arrays...);
    internal::RequireValid(call, teams);
    if (teams.Count == 0) {
      return;
    }
    internal::SupplyChecks<Team, View<Ts>...>(call, worklet, [&](const auto& work) {
      const auto run = [&](const auto& target, auto... views) {
        RunTeams(target, call.GetName(), internal::On(target, work), teams, views...);
      };
      internal::Dispatch(call, run, call.Open(arrays)...);
    });
  }
}

/// Explains, at compile time, that an argument is no `Read`, `Write` or `ReadWrite` of an array.
template <typename Worklet, typename... Arguments>
  requires internal::HasBareArgument<Arguments...>
void InvokeTeams(const Worklet& /*worklet*/, const Teams& /*teams*/,
                 const Arguments&... /*arrays*/) {
  internal::ReportBareArgument<Arguments...>();
}

/// Explains, at compile time, that a count is not enough to describe teams.
template <typename Worklet, std::integral Count, typename... Ts>
void InvokeTeams(const Worklet& /*worklet*/, Count /*count*/, Access<Ts>... /*arrays*/) {
  static_assert(std::is_void_v<Worklet>, "give the number of teams as Teams{.Count = count}");
}

} // namespace BERTH_FLAVOUR
} // namespace framework::worklet

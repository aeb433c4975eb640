#pragma once

#include <framework/worklet/LaunchHints.h>
#include <framework/worklet/Synchronize.h>
#include <framework/worklet/host/internal/algorithms/Invoke.h>
#include <framework/worklet/internal/call/Dispatch.h>
#include <framework/worklet/internal/call/ErrorTrap.h>
#include <framework/worklet/internal/call/Signature.h>

#include BERTH_KERNELS(Invoke.h)

namespace framework::worklet {
namespace internal {
inline namespace BERTH_FLAVOUR {

/// `Hints` is `LaunchHints` or `NoHints`.
template <typename Hints, typename Worklet, typename Range, typename... Ts>
void InvokeWith(const Hints& hints, const Worklet& worklet, Range range, Access<Ts>... arrays) {
  using Index = IndexOf<Range>;
  if constexpr (CheckSignature<Worklet, Index, Ts...>()) {
    auto call = BeginCall<Worklet>(internal::NameOf(worklet), arrays...);
    call.AllowRecording(&InvokeWith<Hints, Worklet, Range, Ts...>, hints, worklet, range,
                        arrays...);
    call.AllowJoining();
    call.RequireDisjoint(arrays...);
    const Id3 extent = ToExtent(range);
    if (call.CountIndices(extent) == 0) {
      return;
    }
    SupplyChecks<Index, View<Ts>...>(call, worklet, [&](const auto& work) {
      const auto run = [&](const auto& target, auto... views) {
        RunInvoke(target, call.GetName(), Index(), hints, internal::On(target, work), extent,
                  views...);
      };
      Dispatch(call, run, call.Open(arrays)...);
    });
  }
}

} // namespace BERTH_FLAVOUR
} // namespace internal

inline namespace BERTH_FLAVOUR {

/// Calls `worklet(index, views...)` once for each index of `range`, in any order and all at once,
/// on the current device. `range` is a count, an `Id2` or an `Id3`, and `index` an `Id`, `Id2` or
/// `Id3`. Each array comes through `Read`, `Write` or `ReadWrite`, and none that is written
/// overlaps another. On a GPU, the work is only queued.
template <typename Worklet, internal::IndexRange Range, typename... Ts>
void Invoke(const Worklet& worklet, Range range, Access<Ts>... arrays) {
  internal::InvokeWith(internal::NoHints(), worklet, range, arrays...);
}

/// Calls `worklet(index, views...)` once for each index of `range`, with `hints` for the shape of a
/// GPU launch.
template <typename Worklet, internal::IndexRange Range, typename... Ts>
void Invoke(const LaunchHints& hints, const Worklet& worklet, Range range, Access<Ts>... arrays) {
  internal::InvokeWith(hints, worklet, range, arrays...);
}

/// Explains, at compile time, that an argument is no `Read`, `Write` or `ReadWrite` of an array.
template <typename Worklet, internal::IndexRange Range, typename... Arguments>
  requires internal::HasBareArgument<Arguments...>
void Invoke(const Worklet& /*worklet*/, Range /*range*/, const Arguments&... /*arrays*/) {
  internal::ReportBareArgument<Arguments...>();
}

/// Explains, at compile time, that an argument is no `Read`, `Write` or `ReadWrite` of an array.
template <typename Worklet, internal::IndexRange Range, typename... Arguments>
  requires internal::HasBareArgument<Arguments...>
void Invoke(const LaunchHints& /*hints*/, const Worklet& /*worklet*/, Range /*range*/,
            const Arguments&... /*arrays*/) {
  internal::ReportBareArgument<Arguments...>();
}

} // namespace BERTH_FLAVOUR
} // namespace framework::worklet

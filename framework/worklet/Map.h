#pragma once

#include <framework/worklet/Synchronize.h>
#include <framework/worklet/host/internal/algorithms/Elementwise.h>
#include <framework/worklet/internal/call/Dispatch.h>
#include <framework/worklet/internal/call/ErrorTrap.h>

#include BERTH_KERNELS(Map.h)

#include <tuple>

namespace framework::worklet {
inline namespace BERTH_FLAVOUR {

/// Sets `output[i] = worklet(inputs[i]...)` on the current device, and sizes `output` to match.
/// The inputs have one size, and `output` may be one of them. On a GPU, the work is only queued.
template <typename Worklet, typename Out, typename... Ins>
void Map(const Worklet& worklet, const Array<Out>& output, const Array<Ins>&... inputs) {
  static_assert(sizeof...(Ins) > 0 && sizeof...(Ins) < internal::ArrayAccess::MaxArrays,
                "Map takes 1 to 31 inputs");
  auto call =
      internal::BeginCall<Worklet>(internal::NameOf(worklet), Write(output), Read(inputs)...);
  call.AllowRecording(&Map<Worklet, Out, Ins...>, worklet, output, inputs...);
  const std::initializer_list<Id> sizes{inputs.GetSize()...};
  call.RequireSameSize(sizes);
  (call.RequireDisjointOrSame(output.GetRegion(), inputs.GetRegion()), ...);
  const Id count = *sizes.begin();
  call.AllowJoining(count);

  // nvcc 12.0 mixes up the types of `inputs` if a lambda captures them.
  const std::tuple<const Ins*...> opened{call.Open(Read(inputs)).GetData()...};
  internal::SupplySink<Ins...>(call, worklet, [&](const auto& work) {
    Out* const results = call.OpenOutput(output, count);
    internal::Dispatch(call, [&](const auto& target) {
      std::apply(
          [&](auto... sources) {
            RunMap(target, internal::On(target, work), count, results, sources...);
          },
          opened);
    });
  });
}

} // namespace BERTH_FLAVOUR
} // namespace framework::worklet

#pragma once

#include <framework/worklet/host/internal/algorithms/Elementwise.h>
#include <framework/worklet/internal/call/Dispatch.h>

#include BERTH_KERNELS(Map.h)

#include <functional>

namespace framework::worklet {
namespace internal {
inline namespace BERTH_FLAVOUR {

struct CopyFunction {
  template <typename Out, typename In>
  void operator()(const Array<Out>& output, const Array<In>& input) const {
    auto call = BeginCall<Out>("Copy", Write(output), Read(input));
    call.AllowRecording(*this, output, input);
    call.RequireDisjointOrSame(output.GetRegion(), input.GetRegion());
    const Id count = input.GetSize();
    call.AllowJoining(count);
    const In* const source = call.Open(Read(input)).GetData();
    Out* const results = call.OpenOutput(output, count);
    Dispatch(call, [&](const auto& target) {
      if constexpr (std::is_same_v<Out, In>) {
        RunCopy(target, count, results, source);
      } else {
        RunMap(target, std::identity(), count, results, source);
      }
    });
  }

  template <typename To, typename From>
  void operator()(const To& to, const From& from, decltype(to.GetBox()) box) const {
    CopyBetweenGrids(to, from, box);
  }
};

} // namespace BERTH_FLAVOUR
} // namespace internal

inline namespace BERTH_FLAVOUR {

/// `Copy(output, input)` sets `output[i]` to `input[i]`, converted to the output's type, on the
/// current device, and sizes `output`. Slices of one array must not partly overlap.
///
/// With Grid.h, `Copy(to, from, box)` copies the positions of a box from one grid to another. It
/// throws `cont::ErrorBadValue` if the box does not lie within both.
inline constexpr internal::CopyFunction Copy;

} // namespace BERTH_FLAVOUR
} // namespace framework::worklet

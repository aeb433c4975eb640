#pragma once

#include <framework/worklet/host/internal/CopyIf.h>
#include <framework/worklet/internal/Call.h>

#if BERTH_COMPILES_KERNELS
#include <framework/worklet/cuda/internal/CopyIf.h>
#endif

namespace framework::worklet {
inline namespace BERTH_FLAVOUR {

/// The elements that `keeps` accepts, in order, as a new array on the current device. Waits, to
/// learn their number. `keeps` may be asked twice about an element.
template <typename T, typename Predicate>
[[nodiscard]] Array<T> CopyIf(const Array<T>& input, const Predicate& keeps) {
  const Array<T> output;
  internal::Call call("CopyIf", internal::CodeFor<Predicate>(),
                      {internal::ToHold(Write(output)), internal::ToHold(Read(input))});
  const Id count = input.GetSize();
  const T* const source = call.Open(Read(input)).GetData();
  if (count == 0) {
    return output;
  }
#if BERTH_COMPILES_KERNELS
  if (call.GetQueue() != nullptr) {
    const Id kept =
        cuda::internal::CopyIf(call, count, source, call.OpenOutput(output, count), keeps);
    internal::Call::Truncate(output.GetRegion(), kept * Id{sizeof(T)});
    return output;
  }
#endif
  host::internal::CopyIf(call.StartOnHost(), count, source, keeps,
                         [&](Id kept) { return call.OpenOutput(output, kept); });
  call.Commit();
  return output;
}

} // namespace BERTH_FLAVOUR
} // namespace framework::worklet

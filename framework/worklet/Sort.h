#pragma once

#include <framework/worklet/host/internal/Sort.h>
#include <framework/worklet/internal/Call.h>

#if BERTH_COMPILES_KERNELS
#include <framework/worklet/cuda/internal/Sort.h>
#endif

namespace framework::worklet {
inline namespace BERTH_FLAVOUR {

/// Sorts in place, on the current device. `compare` is a strict weak order, so keys are not NaN.
/// Numbers under `std::less` or `std::greater` get a radix sort, which is several times faster.
template <typename Key, typename Compare = std::less<>>
void Sort(const Array<Key>& keys, const Compare& compare = {}) {
  internal::Call call("Sort", internal::CodeFor<Compare>(), {internal::ToHold(ReadWrite(keys))});
  if (keys.GetSize() < 2) {
    return;
  }
  Key* const data = call.Open(ReadWrite(keys)).GetData();
#if BERTH_COMPILES_KERNELS
  if (call.GetQueue() != nullptr) {
    cuda::internal::Sort(call, keys.GetSize(), data, compare);
    return;
  }
#endif
  host::internal::Sort(call.StartOnHost(), keys.GetSize(), data, compare);
}

/// The same, moving each value with its key. Equal keys keep their order.
template <typename Key, typename Value, typename Compare = std::less<>>
void SortByKey(const Array<Key>& keys, const Array<Value>& values, const Compare& compare = {}) {
  const std::initializer_list holds{internal::ToHold(ReadWrite(keys)),
                                    internal::ToHold(ReadWrite(values))};
  internal::Call call("SortByKey", internal::CodeFor<Compare>(), holds);
  call.RequireSameSize({keys.GetSize(), values.GetSize()});
  call.RequireApart(holds);
  if (keys.GetSize() < 2) {
    return;
  }
  Key* const keyData = call.Open(ReadWrite(keys)).GetData();
  Value* const valueData = call.Open(ReadWrite(values)).GetData();
#if BERTH_COMPILES_KERNELS
  if (call.GetQueue() != nullptr) {
    cuda::internal::SortByKey(call, keys.GetSize(), keyData, valueData, compare);
    return;
  }
#endif
  host::internal::SortByKey(call.StartOnHost(), keys.GetSize(), keyData, valueData, compare);
}

} // namespace BERTH_FLAVOUR
} // namespace framework::worklet

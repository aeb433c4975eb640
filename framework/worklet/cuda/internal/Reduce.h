#pragma once

#include <framework/worklet/cuda/internal/Cub.h>

#include <cub/device/device_reduce.cuh>

namespace framework::worklet::cuda::internal {

template <typename Source>
auto ToReduceInput(const Source& source) {
  return ToIterator(source);
}

/// CUB converts numbers itself, after loading several at once.
template <typename T, typename Element>
  requires(std::is_arithmetic_v<Element> && std::is_same_v<std::common_type_t<T, Element>, T>)
const Element* ToReduceInput(const worklet::internal::Elements<T, Element>& source) {
  return source.Data;
}

template <typename T, typename Source, typename Operator>
T Reduce(Call& call, Id count, const Source& source, const T& initial, const Operator& combine) {
  const Mailbox result(call);
  const auto reduce = [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceReduce::Reduce(storage, bytes, ToReduceInput(source), result.Get<T>(), count,
                                     ToCubOperator(combine), initial, stream);
  };
  return RunCub(call, reduce, [&] { return result.Receive<T>(); });
}

} // namespace framework::worklet::cuda::internal

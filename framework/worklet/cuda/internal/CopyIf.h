#pragma once

#include <framework/worklet/cuda/internal/Cub.h>

#include <cub/device/device_select.cuh>

namespace framework::worklet::cuda::internal {

/// Returns the number kept.
template <typename T, typename Predicate>
Id CopyIf(Call& call, Id count, const T* input, T* output, const Predicate& keeps) {
  const Mailbox kept(call);
  const auto items = ToCubCount(call, count);
  const auto select = [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceSelect::If(storage, bytes, input, output, kept.Get<Id>(), items, keeps,
                                 stream);
  };
  return RunCub(call, select, [&] { return kept.Receive<Id>(); });
}

} // namespace framework::worklet::cuda::internal

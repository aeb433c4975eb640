#pragma once

#include <framework/worklet/cuda/internal/Cub.h>

#include <cub/device/device_scan.cuh>

#include <optional>

namespace framework::worklet::cuda::internal {

template <bool IsInclusive, typename T, typename Source, typename Out, typename Operator>
void Scan(Call& call, Id count, const Source& source, Out* output, const std::optional<T>& initial,
          const Operator& combine) {
  const auto items = ToCubCount(call, count);
  RunCub(call, [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
    if constexpr (IsInclusive) {
      return cub::DeviceScan::InclusiveScan(storage, bytes, ToIterator(source), output,
                                            ToCubOperator(combine), items, stream);
    } else {
      return cub::DeviceScan::ExclusiveScan(storage, bytes, ToIterator(source), output,
                                            ToCubOperator(combine), *initial, items, stream);
    }
  });
}

} // namespace framework::worklet::cuda::internal

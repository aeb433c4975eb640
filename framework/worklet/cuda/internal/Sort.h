#pragma once

#include <framework/worklet/cuda/internal/Cub.h>

#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>

namespace framework::worklet::cuda::internal {

/// An array and a spare of its size, between which a radix sort goes back and forth.
template <typename T>
class Alternating {
public:
  Alternating(const Call& call, T* data, Id count)
      : Running(call),
        Home(data),
        Bytes(count * Id{sizeof(T)}),
        Spare(call, Bytes),
        Buffers(data, Spare.Get<T>()) {}

  cub::DoubleBuffer<T>& Get() { return Buffers; }

  void BringHome() {
    if (Buffers.Current() != Home) {
      CopyOnDevice(Running, Home, Buffers.Current(), Bytes);
    }
  }

private:
  const Call& Running;
  T* Home;
  Id Bytes;
  Scratch Spare;
  cub::DoubleBuffer<T> Buffers;
};

/// CUB's radix sort is faster with 32-bit offsets.
template <typename Sort>
cudaError_t WithNarrowestCount(Id count, Sort sort) {
  return count <= std::numeric_limits<int>::max() ? sort(static_cast<int>(count)) : sort(count);
}

template <typename Key, typename Compare>
void Sort(Call& call, Id count, Key* keys, const Compare& compare) {
  if constexpr (worklet::internal::IsRadixOrder<Compare, Key>) {
    Alternating both(call, keys, count);
    RunCub(call, [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
      return WithNarrowestCount(count, [&](auto items) {
        if constexpr (worklet::internal::IsStandard<std::greater, Compare, Key>) {
          return cub::DeviceRadixSort::SortKeysDescending(storage, bytes, both.Get(), items, 0,
                                                          8 * sizeof(Key), stream);
        } else {
          return cub::DeviceRadixSort::SortKeys(storage, bytes, both.Get(), items, 0,
                                                8 * sizeof(Key), stream);
        }
      });
    });
    both.BringHome();
  } else {
    RunCub(call, [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
      return cub::DeviceMergeSort::SortKeys(storage, bytes, keys, count, compare, stream);
    });
  }
}

template <typename Key, typename Value, typename Compare>
void SortByKey(Call& call, Id count, Key* keys, Value* values, const Compare& compare) {
  if constexpr (worklet::internal::IsRadixOrder<Compare, Key>) {
    Alternating bothKeys(call, keys, count);
    Alternating bothValues(call, values, count);
    RunCub(call, [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
      if constexpr (worklet::internal::IsStandard<std::greater, Compare, Key>) {
        return cub::DeviceRadixSort::SortPairsDescending(
            storage, bytes, bothKeys.Get(), bothValues.Get(), count, 0, 8 * sizeof(Key), stream);
      } else {
        return cub::DeviceRadixSort::SortPairs(storage, bytes, bothKeys.Get(), bothValues.Get(),
                                               count, 0, 8 * sizeof(Key), stream);
      }
    });
    bothKeys.BringHome();
    bothValues.BringHome();
  } else {
    RunCub(call, [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
      return cub::DeviceMergeSort::StableSortPairs(storage, bytes, keys, values, count, compare,
                                                   stream);
    });
  }
}

} // namespace framework::worklet::cuda::internal

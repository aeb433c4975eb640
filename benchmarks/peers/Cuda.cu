#include "Peer.h"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include <memory>
#include <stdexcept>

namespace benchmarks {
namespace {

constexpr int BlockThreads = 256;

__global__ void Empty() {}

/// Counts are multiples of the block size.
__global__ void Triad4(float4* __restrict__ out, const float4* __restrict__ a,
                       const float4* __restrict__ b) {
  const unsigned index = blockIdx.x * BlockThreads + threadIdx.x;
  const float4 x = a[index];
  const float4 y = b[index];
  out[index] = {x.x + TriadScale * y.x, x.y + TriadScale * y.y, x.z + TriadScale * y.z,
                x.w + TriadScale * y.w};
}

__global__ void Widen1(float* __restrict__ out, const std::uint8_t* __restrict__ in) {
  const unsigned index = blockIdx.x * BlockThreads + threadIdx.x;
  out[index] = in[index];
}

void Wait() {
  RequireCudaSuccess(cudaGetLastError());
  RequireCudaSuccess(cudaDeviceSynchronize());
}

/// CUB's storage. It grows on the first run, which is the check's, and is ready from then on.
class Storage {
public:
  void* Get(std::size_t bytes) {
    if (bytes > Bytes) {
      void* memory = nullptr;
      RequireCudaSuccess(cudaMalloc(&memory, bytes));
      Memory.reset(memory, cudaFree);
      Bytes = bytes;
    }
    return Memory.get();
  }

  template <typename Algorithm>
  void Run(Algorithm algorithm) {
    if (Bytes == 0) {
      std::size_t needed = 0;
      RequireCudaSuccess(algorithm(nullptr, needed));
      Get(needed);
    }
    RequireCudaSuccess(algorithm(Memory.get(), Bytes));
    Wait();
  }

private:
  std::shared_ptr<void> Memory;
  std::size_t Bytes = 0;
};

Peer MakeCubPeer() {
  float* pinned = nullptr;
  RequireCudaSuccess(cudaMallocHost(&pinned, sizeof(float)));
  const std::shared_ptr<float> sum(pinned, cudaFreeHost);
  Peer peer{"CUB"};
  peer.Reduce = [sum, storage = Storage()](Id count, const float* in) mutable {
    storage.Run([&](void* memory, std::size_t& bytes) {
      return cub::DeviceReduce::Sum(memory, bytes, in, sum.get(), static_cast<int>(count));
    });
    return *sum;
  };
  peer.Scan = [storage = Storage()](Id count, Key* out, const Key* in) mutable {
    storage.Run([&](void* memory, std::size_t& bytes) {
      return cub::DeviceScan::ExclusiveSum(memory, bytes, in, out, static_cast<int>(count));
    });
  };
  peer.Sort = [storage = Storage(), spare = Storage()](Id count, Key* keys) mutable {
    // Four passes leave the result where the keys were.
    cub::DoubleBuffer<Key> both(keys, static_cast<Key*>(spare.Get(count * sizeof(Key))));
    storage.Run([&](void* memory, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortKeys(memory, bytes, both, static_cast<int>(count));
    });
  };
  return peer;
}

} // namespace

void RequireCudaSuccess(int status) {
  if (status != cudaSuccess) {
    throw std::runtime_error(std::string("a peer failed: ") +
                             cudaGetErrorString(static_cast<cudaError_t>(status)));
  }
}

std::vector<Peer> MakeCudaPeers() {
  Peer vectors{"a float4 kernel"};
  vectors.Triad = [](Id count, float* out, const float* a, const float* b) {
    Triad4<<<count / 4 / BlockThreads, BlockThreads>>>(reinterpret_cast<float4*>(out),
                                                       reinterpret_cast<const float4*>(a),
                                                       reinterpret_cast<const float4*>(b));
    Wait();
  };
  Peer scalars{"one element a thread"};
  scalars.Widen = [](Id count, float* out, const std::uint8_t* in) {
    Widen1<<<count / BlockThreads, BlockThreads>>>(out, in);
    Wait();
  };
  Peer copy{"a device copy"};
  copy.Copy = [](Id count, float* out, const float* in) {
    RequireCudaSuccess(cudaMemcpyAsync(out, in, count * sizeof(float), cudaMemcpyDeviceToDevice));
    Wait();
  };
  Peer onDefault{"<<<>>>"};
  onDefault.Launch = [] { Empty<<<1, 1>>>(); };
  onDefault.Wait = Wait;

  cudaStream_t created = nullptr;
  RequireCudaSuccess(cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking));
  const std::shared_ptr<CUstream_st> stream(created, cudaStreamDestroy);
  Peer onStream{"<<<>>> on a stream"};
  onStream.Launch = [stream] { Empty<<<1, 1, 0, stream.get()>>>(); };
  onStream.Wait = [stream] { RequireCudaSuccess(cudaStreamSynchronize(stream.get())); };
  return {vectors, scalars, copy, MakeCubPeer(), onDefault, onStream};
}

Id CountCubScanBytes(Id count) {
  std::size_t bytes = 0;
  RequireCudaSuccess(cub::DeviceScan::ExclusiveSum(nullptr, bytes, static_cast<const Key*>(nullptr),
                                                   static_cast<Key*>(nullptr),
                                                   static_cast<int>(count)));
  return static_cast<Id>(bytes);
}

Id CountCubSortBytes(Id count) {
  std::size_t bytes = 0;
  cub::DoubleBuffer<Key> both;
  RequireCudaSuccess(cub::DeviceRadixSort::SortKeys(nullptr, bytes, both, static_cast<int>(count)));
  return static_cast<Id>(bytes + count * sizeof(Key));
}

} // namespace benchmarks

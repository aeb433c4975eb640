// The cases that only a GPU has: transfers, memory and queries.

#include "Trials.h"
#include "peers/Peer.h"

#include <examples/volume/Phantom.h>
#include <examples/volume/Render.h>
#include <framework/Config.h>
#include <framework/cont/cuda/Device.h>
#include <framework/worklet/Synchronize.h>
#include <framework/worklet/cuda/Interop.h>
#include <framework/worklet/cuda/internal/Pool.h>

#include <benchmark/benchmark.h>
#include <cuda_runtime_api.h>

#include <barrier>
#include <numeric>
#include <thread>

namespace benchmarks {
namespace {

using namespace framework::worklet;
namespace volume = examples::volume;

/// The most of the pool that `work` holds at once, beyond what is in use before.
template <typename Work>
double MeasurePeakBytes(Work work) {
  Synchronize();
  auto& pool = cuda::internal::Gpu::Get(cont::CurrentDevice().GetInstance()).GetPool();
  const Id before = cuda::QueryPoolUsage().UsedBytes;
  pool.ResetPeak();
  work();
  Synchronize();
  return static_cast<double>(pool.Query(CU_MEMPOOL_ATTR_USED_MEM_HIGH) - before);
}

Trial PrepareScratch(Id count, void (*algorithm)(const Array<Key>&), Id cubBytes) {
  const Array<Key> keys(count);
  std::ignore = cuda::DevicePointer(Read(keys));
  return {{{"Berth", [=] { return MeasurePeakBytes([&] { algorithm(keys); }); }},
           {"CUB", [=] { return static_cast<double>(cubBytes); }}},
          Completes};
}

double ComputeVolume(const volume::Slab& slab) {
  const volume::Team alone;
  const volume::Statistics statistics = ComputeStatistics(slab, alone);
  benchmark::DoNotOptimize(Render(slab, statistics, volume::UsualPictureSide, alone));
  return statistics.GradientMean;
}

constexpr Id Queries = 100'000;

/// The barrier makes the compiler read everything again each time.
template <typename Query>
Contender Queried(const std::string& name, Query query, Id batch = Queries) {
  return Timed(
      name,
      [=] {
        benchmark::DoNotOptimize(query());
        benchmark::ClobberMemory();
      },
      batch);
}

constexpr auto ReadLimit = [] { return cont::CurrentLimits().ComputeUnits.value_or(0); };

auto MakeAttributeQuery() {
  return [gpu = cont::cuda::Device(cont::CurrentDevice())] {
    return gpu.GetAttribute(cont::cuda::Attribute::MultiprocessorCount).value_or(0);
  };
}

template <typename Query>
Trial PrepareQuery(Query query) {
  const auto ask = [ordinal = static_cast<int>(cont::CurrentDevice().GetInstance())] {
    int value = 0;
    cudaDeviceGetAttribute(&value, cudaDevAttrMultiProcessorCount, ordinal);
    return value;
  };
  return {{Queried("Berth", query), Queried("cudaDeviceGetAttribute", ask)},
          [=](const Contender& /*either*/) { return query() == ask(); }};
}

/// The median time of a call, among `threads` threads that all query at once.
template <typename Query>
Contender Crowded(const std::string& name, Query query, Id threads) {
  const Contender one = Queried(name, query, 50 * Queries);
  const auto all = [one, threads, device = cont::CurrentDevice()] {
    std::vector<double> seconds(static_cast<std::size_t>(threads));
    std::barrier start(threads);
    std::vector<std::jthread> crowd;
    crowd.reserve(seconds.size());
    for (double& own : seconds) {
      crowd.emplace_back([&] {
        const cont::ScopedDevice scope(device);
        start.arrive_and_wait();
        own = one.Run();
      });
    }
    crowd.clear();
    std::ranges::sort(seconds);
    return seconds[seconds.size() / 2];
  };
  return {name, all, one.Batch};
}

template <typename Query>
Trial PrepareCrowdedQuery(Query query) {
  const Id threads = cont::DeviceRegistry::Get()
                         .GetDevice(BERTH_HAS_TBB ? "tbb" : "serial", 0)
                         .GetLimits()
                         .ConcurrentThreads.value_or(1);
  return {{Crowded("Berth", query, threads), Crowded("one thread", query, 1)},
          PrepareQuery(query).Check};
}

} // namespace

Trial PrepareUpload(Size size) {
  const auto values = std::make_shared<std::vector<Key>>(size.GetCount());
  std::iota(values->begin(), values->end(), 0);
  const Array<Key> array(size.GetCount());
  const std::size_t bytes = values->size() * sizeof(Key);
  const auto copy = [=] {
    RequireCudaSuccess(cudaMemcpy(cuda::DevicePointer(Write(array)), values->data(), bytes,
                                  cudaMemcpyHostToDevice));
  };
  const auto check = [=](const Contender& contender) {
    RequireCudaSuccess(cudaMemset(cuda::DevicePointer(Write(array)), 1, bytes));
    contender.Run();
    return array.ToVector() == *values;
  };
  return {{Timed(
               "Berth", [=] { array.Assign(*values); }, 1, Synchronize),
           Timed("cudaMemcpy", copy, 1, Synchronize)},
          check};
}

Trial PrepareTemporary(Size /*size*/) {
  constexpr Id bytes = Id{64} << 20;
  const auto plain = [] {
    void* memory = nullptr;
    RequireCudaSuccess(cudaMalloc(&memory, bytes));
    RequireCudaSuccess(cudaFree(memory));
  };
  return {{Timed(
               "Berth", [] { std::ignore = cuda::DevicePointer(Write(Array<char>(bytes))); }, 100,
               Synchronize),
           Timed("cudaMalloc and cudaFree", plain, 100, Synchronize)},
          Completes};
}

Trial PrepareScanScratch(Size size) {
  return PrepareScratch(size.GetCount(), ScanKeys, CountCubScanBytes(size.GetCount()));
}
Trial PrepareSortScratch(Size size) {
  return PrepareScratch(size.GetCount(), SortKeys, CountCubSortBytes(size.GetCount()));
}

Trial PrepareVolume(Size size) {
  const volume::Slab slab = volume::GeneratePhantom(size.GetSide(), {});
  const auto onHost = [slab] {
    const cont::ScopedDevice scope("cpu");
    return ComputeVolume(slab);
  };
  const auto found = std::make_shared<double>();
  const auto check = [found, expected = onHost()](const Contender& contender) {
    *found = 0;
    contender.Run();
    return std::abs(*found - expected) < 1e-9 * expected;
  };
  return {{Timed("Berth", [=] { *found = ComputeVolume(slab); }),
           Timed("Berth on the CPU", [=] { *found = onHost(); })},
          check};
}

Trial PrepareVolumeOnGpuMemory(Size size) {
  const Id side = size.GetSide();
  return {{{"Berth",
            [side] {
              return MeasurePeakBytes([side] { ComputeVolume(volume::GeneratePhantom(side, {})); });
            }},
           {"the volume as floats", [side] { return 4 * std::pow(side, 3); }}},
          Completes};
}

Trial PrepareLimitQuery(Size /*size*/) {
  return PrepareQuery(ReadLimit);
}
Trial PrepareAttributeQuery(Size /*size*/) {
  return PrepareQuery(MakeAttributeQuery());
}
Trial PrepareCrowdedLimitQuery(Size /*size*/) {
  return PrepareCrowdedQuery(ReadLimit);
}
Trial PrepareCrowdedAttributeQuery(Size /*size*/) {
  return PrepareCrowdedQuery(MakeAttributeQuery());
}

} // namespace benchmarks

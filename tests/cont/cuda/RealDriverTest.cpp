// Berth's answers against those of a real driver and the CUDA runtime.

#include "support/Backends.h"

#include <framework/cont/cuda/Device.h>
#include <framework/cont/cuda/RuntimeDeviceConfigurationCuda.h>

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <deque>

namespace {

namespace cuda = cont::cuda;

ON_BACKENDS(RealDriver, "cuda");

// NOLINTBEGIN(modernize-avoid-c-arrays): the runtime's struct has them
Id Widen(std::integral auto value) {
  return static_cast<Id>(value);
}
Id2 Widen(const int (&values)[2]) {
  return {values[0], values[1]};
}
Id3 Widen(const int (&values)[3]) {
  return {values[0], values[1], values[2]};
}
// NOLINTEND(modernize-avoid-c-arrays)

template <typename Ours, typename Theirs>
void ExpectSame(const char* name, const Ours& ours, const Theirs& theirs) {
  EXPECT_EQ(ours, static_cast<Ours>(Widen(theirs))) << name;
}

std::optional<int> AskDriver(int attribute) {
  const auto ask = reinterpret_cast<int (*)(int*, int, int)>(
      dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuDeviceGetAttribute"));
  int value = 0;
  return ask(&value, attribute, 0) == 0 ? std::optional(value) : std::nullopt;
}

TEST_P(RealDriver, EveryAttributeEqualsTheDrivers) {
  for (const cuda::AttributeInfo& info : cuda::GetAttributes()) {
    EXPECT_EQ(cuda::GetDevice(0).GetAttribute(info.Which), AskDriver(static_cast<int>(info.Which)))
        << info.Name;
  }
}

TEST_P(RealDriver, EveryPropertyEqualsTheRuntimes) {
  const cuda::Properties& ours = cuda::GetDevice(0).GetCudaProperties();
  cudaDeviceProp theirs{};
  ASSERT_EQ(cudaGetDeviceProperties(&theirs, 0), cudaSuccess);
  EXPECT_EQ(ours.Name, theirs.name);
  std::string digits = ours.Uuid.substr(4);
  std::erase(digits, '-');
  for (std::size_t byte = 0; byte < sizeof(theirs.uuid); ++byte) {
    EXPECT_EQ(std::stoi(digits.substr(2 * byte, 2), nullptr, 16),
              static_cast<std::uint8_t>(theirs.uuid.bytes[byte]));
  }
#define SAME(Ours, Theirs) ExpectSame(#Ours, ours.Ours, theirs.Theirs)
  SAME(Pci.Domain, pciDomainID);
  SAME(Pci.Bus, pciBusID);
  SAME(Pci.Slot, pciDeviceID);
  SAME(Capability.Major, major);
  SAME(Capability.Minor, minor);
  SAME(TotalMemoryBytes, totalGlobalMem);
  SAME(MultiprocessorCount, multiProcessorCount);
  SAME(WarpSize, warpSize);
  SAME(MaxThreadsPerBlock, maxThreadsPerBlock);
  SAME(MaxBlockSize, maxThreadsDim);
  SAME(MaxGridSize, maxGridSize);
  SAME(MaxThreadsPerMultiprocessor, maxThreadsPerMultiProcessor);
  SAME(MaxBlocksPerMultiprocessor, maxBlocksPerMultiProcessor);
  SAME(RegistersPerBlock, regsPerBlock);
  SAME(RegistersPerMultiprocessor, regsPerMultiprocessor);
  SAME(AsyncEngineCount, asyncEngineCount);
  SAME(ConcurrentKernels, concurrentKernels);
  SAME(StreamPrioritiesSupported, streamPrioritiesSupported);
  SAME(ComputePreemptionSupported, computePreemptionSupported);
  SAME(CooperativeLaunch, cooperativeLaunch);
  SAME(ClusterLaunch, clusterLaunch);
  SAME(UnifiedFunctionPointers, unifiedFunctionPointers);
  SAME(SharedMemoryPerBlockBytes, sharedMemPerBlock);
  SAME(SharedMemoryPerBlockOptInBytes, sharedMemPerBlockOptin);
  SAME(SharedMemoryPerMultiprocessorBytes, sharedMemPerMultiprocessor);
  SAME(ReservedSharedMemoryPerBlockBytes, reservedSharedMemPerBlock);
  SAME(ConstantMemoryBytes, totalConstMem);
  SAME(MaxPitchBytes, memPitch);
  SAME(MemoryBusWidthBits, memoryBusWidth);
  SAME(L2CacheBytes, l2CacheSize);
  SAME(MaxPersistingL2CacheBytes, persistingL2CacheMaxSize);
  SAME(MaxAccessPolicyWindowBytes, accessPolicyMaxWindowSize);
  SAME(MemoryPoolHandleTypes, memoryPoolSupportedHandleTypes);
  SAME(MemoryPoolsSupported, memoryPoolsSupported);
  SAME(EccEnabled, ECCEnabled);
  SAME(GlobalL1CacheSupported, globalL1CacheSupported);
  SAME(LocalL1CacheSupported, localL1CacheSupported);
  SAME(SparseArraysSupported, sparseCudaArraySupported);
  SAME(DeferredMappingArraysSupported, deferredMappingCudaArraySupported);
  SAME(Integrated, integrated);
  SAME(CanMapHostMemory, canMapHostMemory);
  SAME(UnifiedAddressing, unifiedAddressing);
  SAME(ManagedMemory, managedMemory);
  SAME(ConcurrentManagedAccess, concurrentManagedAccess);
  SAME(DirectManagedAccessFromHost, directManagedMemAccessFromHost);
  SAME(PageableMemoryAccess, pageableMemoryAccess);
  SAME(PageableMemoryAccessUsesHostPageTables, pageableMemoryAccessUsesHostPageTables);
  SAME(HostNativeAtomicsSupported, hostNativeAtomicSupported);
  SAME(HostRegisterSupported, hostRegisterSupported);
  SAME(HostRegisterReadOnlySupported, hostRegisterReadOnlySupported);
  SAME(CanUseHostPointerForRegisteredMemory, canUseHostPointerForRegisteredMem);
  SAME(MultiGpuBoardGroupId, multiGpuBoardGroupID);
  SAME(GpuDirectRdmaFlushWritesOptions, gpuDirectRDMAFlushWritesOptions);
  SAME(GpuDirectRdmaWritesOrdering, gpuDirectRDMAWritesOrdering);
  SAME(GpuDirectRdmaSupported, gpuDirectRDMASupported);
  SAME(IsMultiGpuBoard, isMultiGpuBoard);
  SAME(TccDriver, tccDriver);
  SAME(IpcEventsSupported, ipcEventSupported);
  SAME(TimelineSemaphoreInteropSupported, timelineSemaphoreInteropSupported);
  SAME(TextureAlignmentBytes, textureAlignment);
  SAME(TexturePitchAlignmentBytes, texturePitchAlignment);
  SAME(SurfaceAlignmentBytes, surfaceAlignment);
  SAME(MaxTexture1D, maxTexture1D);
  SAME(MaxTexture1DMipmap, maxTexture1DMipmap);
  SAME(MaxTexture1DLayered, maxTexture1DLayered);
  SAME(MaxTexture2D, maxTexture2D);
  SAME(MaxTexture2DMipmap, maxTexture2DMipmap);
  SAME(MaxTexture2DGather, maxTexture2DGather);
  SAME(MaxTexture2DLinear, maxTexture2DLinear);
  SAME(MaxTexture2DLayered, maxTexture2DLayered);
  SAME(MaxTexture3D, maxTexture3D);
  SAME(MaxTexture3DAlternate, maxTexture3DAlt);
  SAME(MaxTextureCubemap, maxTextureCubemap);
  SAME(MaxTextureCubemapLayered, maxTextureCubemapLayered);
  SAME(MaxSurface1D, maxSurface1D);
  SAME(MaxSurface1DLayered, maxSurface1DLayered);
  SAME(MaxSurface2D, maxSurface2D);
  SAME(MaxSurface2DLayered, maxSurface2DLayered);
  SAME(MaxSurface3D, maxSurface3D);
  SAME(MaxSurfaceCubemap, maxSurfaceCubemap);
  SAME(MaxSurfaceCubemapLayered, maxSurfaceCubemapLayered);
#if CUDART_VERSION >= 13000
  SAME(MpsEnabled, mpsEnabled);
  SAME(PciDeviceAndVendorId, gpuPciDeviceID);
  SAME(PciSubsystemId, gpuPciSubsystemID);
  SAME(NumaConfig, deviceNumaConfig);
  SAME(NumaId, deviceNumaId);
  SAME(HostNumaId, hostNumaId);
  SAME(HostNumaMultinodeIpcSupported, hostNumaMultinodeIpcSupported);
#endif
}

TEST_P(RealDriver, WhatCuda13RemovedEqualsTheDriversAttributes) {
  const cuda::Properties& ours = cuda::GetDevice(0).GetCudaProperties();
  EXPECT_EQ(ours.ClockRateKilohertz, AskDriver(cudaDevAttrClockRate));
  EXPECT_EQ(ours.MemoryClockRateKilohertz, AskDriver(cudaDevAttrMemoryClockRate));
  EXPECT_EQ(static_cast<int>(ours.Mode), AskDriver(cudaDevAttrComputeMode));
  EXPECT_EQ(ours.DeviceOverlap, AskDriver(cudaDevAttrGpuOverlap) == 1);
  EXPECT_EQ(ours.KernelTimeoutEnabled, AskDriver(cudaDevAttrKernelExecTimeout) == 1);
  EXPECT_EQ(ours.MaxTexture1DLinear, AskDriver(cudaDevAttrMaxTexture1DLinearWidth));
  EXPECT_EQ(ours.SingleToDoublePerformanceRatio,
            AskDriver(cudaDevAttrSingleToDoublePrecisionPerfRatio));
}

TEST_P(RealDriver, TheArchitectureTableAgrees) {
  const cuda::Properties& gpu = cuda::GetDevice(0).GetCudaProperties();
  const cuda::MultiprocessorTraits traits = gpu.Capability.GetTraits().value();
  EXPECT_EQ(traits.ResidentWarps * gpu.WarpSize, gpu.MaxThreadsPerMultiprocessor);
  EXPECT_EQ(traits.ResidentBlocks, gpu.MaxBlocksPerMultiprocessor);
  EXPECT_EQ(traits.SharedMemoryBytes, gpu.SharedMemoryPerMultiprocessorBytes);
  EXPECT_EQ(traits.SharedMemoryPerBlockBytes, gpu.SharedMemoryPerBlockOptInBytes);
}

TEST_P(RealDriver, TheRuntimesStructsAreHandedOut) {
  std::vector<cudaDeviceProp> all;
  ASSERT_EQ(cuda::RuntimeDeviceConfigurationCuda::Get().GetCudaDeviceProp(all),
            cont::RuntimeDeviceConfigReturnCode::SUCCESS);
  ASSERT_EQ(std::ssize(all), cuda::GetDeviceCount());
  EXPECT_EQ(all[0].name, cuda::GetDevice(0).GetName());
}

TEST_P(RealDriver, EveryFormOfSelectorFindsTheGpu) {
  const cuda::Device gpu = cuda::GetDevice(0);
  std::array<char, 32> address{};
  ASSERT_EQ(cudaDeviceGetPCIBusId(address.data(), address.size(), 0), cudaSuccess);
  for (const std::string& instance : {gpu.GetUuid(), gpu.GetUuid().substr(0, 12),
                                      std::string(address.data()), std::string("current")}) {
    const cont::ScopedDevice scope("cuda:" + instance);
    EXPECT_EQ(cont::CurrentDevice(), gpu) << instance;
  }
  for (const char* selector : {"cuda:free", "cuda:near"}) {
    const cont::ScopedDevice scope(selector);
    EXPECT_GT(cont::CurrentDevice().QueryStatus().FreeMemoryBytes, 0);
  }
}

TEST_P(RealDriver, AGlobalArrayLetsTheProgramEndSilently) {
  for (int batch = 0; batch < 5; ++batch) {
    std::deque<support::Process> runs;
    for (int run = 0; run < 10; ++run) {
      runs.emplace_back(std::vector{support::Program("global-array")},
                        support::Variables{{"BERTH_DEVICE", "cuda"}});
    }
    for (support::Process& run : runs) {
      const support::Outcome outcome = run.Wait();
      ASSERT_EQ(std::pair(outcome.ExitCode, outcome.Out + outcome.Err),
                std::pair(0, std::string()));
    }
  }
}

} // namespace

#pragma once

#include <framework/cont/PciAddress.h>
#include <framework/cont/cuda/ComputeCapability.h>

#include <string>

namespace framework::cont::cuda {

/// Who may create contexts on a GPU.
enum class ComputeMode {
  Default = 0,         ///< Any number of processes.
  ExclusiveThread = 1, ///< One thread; only old drivers have it.
  Prohibited = 2,      ///< Nobody.
  ExclusiveProcess = 3 ///< One process at a time.
};

/// Everything `cudaDeviceProp` has had on Linux, the same under every toolkit. What the driver does
/// not know is 0 or false here, as it is there; `Device::GetAttribute` tells the two apart.
struct Properties {
  std::string Name{};             ///< `name`
  std::string Uuid{};             ///< `uuid`, as `nvidia-smi -L` prints it
  Id TotalMemoryBytes = 0;        ///< `totalGlobalMem`
  PciAddress Pci{};               ///< `pciDomainID`, `pciBusID` and `pciDeviceID`
  ComputeCapability Capability{}; ///< `major` and `minor`
  ComputeMode Mode{};             ///< `computeMode`

  // Execution
  Id MultiprocessorCount = 0;                ///< `multiProcessorCount`
  Id WarpSize = 0;                           ///< `warpSize`
  Id MaxThreadsPerBlock = 0;                 ///< `maxThreadsPerBlock`
  Id3 MaxBlockSize{};                        ///< `maxThreadsDim`
  Id3 MaxGridSize{};                         ///< `maxGridSize`
  Id MaxThreadsPerMultiprocessor = 0;        ///< `maxThreadsPerMultiProcessor`
  Id MaxBlocksPerMultiprocessor = 0;         ///< `maxBlocksPerMultiProcessor`
  Id RegistersPerBlock = 0;                  ///< `regsPerBlock`
  Id RegistersPerMultiprocessor = 0;         ///< `regsPerMultiprocessor`
  Id ClockRateKilohertz = 0;                 ///< `clockRate`
  Id SingleToDoublePerformanceRatio = 0;     ///< `singleToDoublePrecisionPerfRatio`
  Id AsyncEngineCount = 0;                   ///< `asyncEngineCount`
  bool KernelTimeoutEnabled = false;         ///< `kernelExecTimeoutEnabled`
  bool DeviceOverlap = false;                ///< `deviceOverlap`
  bool ConcurrentKernels = false;            ///< `concurrentKernels`
  bool StreamPrioritiesSupported = false;    ///< `streamPrioritiesSupported`
  bool ComputePreemptionSupported = false;   ///< `computePreemptionSupported`
  bool CooperativeLaunch = false;            ///< `cooperativeLaunch`
  bool CooperativeMultiDeviceLaunch = false; ///< `cooperativeMultiDeviceLaunch`
  bool ClusterLaunch = false;                ///< `clusterLaunch`
  bool UnifiedFunctionPointers = false;      ///< `unifiedFunctionPointers`
  bool MpsEnabled = false;                   ///< `mpsEnabled`

  // Memory
  Id SharedMemoryPerBlockBytes = 0;            ///< `sharedMemPerBlock`
  Id SharedMemoryPerBlockOptInBytes = 0;       ///< `sharedMemPerBlockOptin`
  Id SharedMemoryPerMultiprocessorBytes = 0;   ///< `sharedMemPerMultiprocessor`
  Id ReservedSharedMemoryPerBlockBytes = 0;    ///< `reservedSharedMemPerBlock`
  Id ConstantMemoryBytes = 0;                  ///< `totalConstMem`
  Id MaxPitchBytes = 0;                        ///< `memPitch`
  Id MemoryClockRateKilohertz = 0;             ///< `memoryClockRate`
  Id MemoryBusWidthBits = 0;                   ///< `memoryBusWidth`
  Id L2CacheBytes = 0;                         ///< `l2CacheSize`
  Id MaxPersistingL2CacheBytes = 0;            ///< `persistingL2CacheMaxSize`
  Id MaxAccessPolicyWindowBytes = 0;           ///< `accessPolicyMaxWindowSize`
  Id MemoryPoolHandleTypes = 0;                ///< `memoryPoolSupportedHandleTypes`
  bool MemoryPoolsSupported = false;           ///< `memoryPoolsSupported`
  bool EccEnabled = false;                     ///< `ECCEnabled`
  bool GlobalL1CacheSupported = false;         ///< `globalL1CacheSupported`
  bool LocalL1CacheSupported = false;          ///< `localL1CacheSupported`
  bool SparseArraysSupported = false;          ///< `sparseCudaArraySupported`
  bool DeferredMappingArraysSupported = false; ///< `deferredMappingCudaArraySupported`

  // Sharing memory with the host
  bool Integrated = false;                             ///< `integrated`
  bool CanMapHostMemory = false;                       ///< `canMapHostMemory`
  bool UnifiedAddressing = false;                      ///< `unifiedAddressing`
  bool ManagedMemory = false;                          ///< `managedMemory`
  bool ConcurrentManagedAccess = false;                ///< `concurrentManagedAccess`
  bool DirectManagedAccessFromHost = false;            ///< `directManagedMemAccessFromHost`
  bool PageableMemoryAccess = false;                   ///< `pageableMemoryAccess`
  bool PageableMemoryAccessUsesHostPageTables = false; ///< `pageableMemoryAccessUsesHostPageTables`
  bool HostNativeAtomicsSupported = false;             ///< `hostNativeAtomicSupported`
  bool HostRegisterSupported = false;                  ///< `hostRegisterSupported`
  bool HostRegisterReadOnlySupported = false;          ///< `hostRegisterReadOnlySupported`
  bool CanUseHostPointerForRegisteredMemory = false;   ///< `canUseHostPointerForRegisteredMem`

  // Place in the machine
  Id PciDeviceAndVendorId = 0;                    ///< `gpuPciDeviceID`
  Id PciSubsystemId = 0;                          ///< `gpuPciSubsystemID`
  Id MultiGpuBoardGroupId = 0;                    ///< `multiGpuBoardGroupID`
  Id NumaConfig = 0;                              ///< `deviceNumaConfig`
  Id NumaId = -1;                                 ///< `deviceNumaId`
  Id HostNumaId = -1;                             ///< `hostNumaId`
  Id GpuDirectRdmaFlushWritesOptions = 0;         ///< `gpuDirectRDMAFlushWritesOptions`
  Id GpuDirectRdmaWritesOrdering = 0;             ///< `gpuDirectRDMAWritesOrdering`
  bool GpuDirectRdmaSupported = false;            ///< `gpuDirectRDMASupported`
  bool IsMultiGpuBoard = false;                   ///< `isMultiGpuBoard`
  bool TccDriver = false;                         ///< `tccDriver`
  bool IpcEventsSupported = false;                ///< `ipcEventSupported`
  bool TimelineSemaphoreInteropSupported = false; ///< `timelineSemaphoreInteropSupported`
  bool HostNumaMultinodeIpcSupported = false;     ///< `hostNumaMultinodeIpcSupported`

  // Textures and surfaces, in elements; a layered one's last extent counts its layers
  Id TextureAlignmentBytes = 0;      ///< `textureAlignment`
  Id TexturePitchAlignmentBytes = 0; ///< `texturePitchAlignment`
  Id SurfaceAlignmentBytes = 0;      ///< `surfaceAlignment`
  Id MaxTexture1D = 0;               ///< `maxTexture1D`
  Id MaxTexture1DMipmap = 0;         ///< `maxTexture1DMipmap`
  Id MaxTexture1DLinear = 0;         ///< `maxTexture1DLinear`
  Id2 MaxTexture1DLayered{};         ///< `maxTexture1DLayered`
  Id2 MaxTexture2D{};                ///< `maxTexture2D`
  Id2 MaxTexture2DMipmap{};          ///< `maxTexture2DMipmap`
  Id2 MaxTexture2DGather{};          ///< `maxTexture2DGather`
  Id3 MaxTexture2DLinear{};          ///< `maxTexture2DLinear`
  Id3 MaxTexture2DLayered{};         ///< `maxTexture2DLayered`
  Id3 MaxTexture3D{};                ///< `maxTexture3D`
  Id3 MaxTexture3DAlternate{};       ///< `maxTexture3DAlt`
  Id MaxTextureCubemap = 0;          ///< `maxTextureCubemap`
  Id2 MaxTextureCubemapLayered{};    ///< `maxTextureCubemapLayered`
  Id MaxSurface1D = 0;               ///< `maxSurface1D`
  Id2 MaxSurface1DLayered{};         ///< `maxSurface1DLayered`
  Id2 MaxSurface2D{};                ///< `maxSurface2D`
  Id3 MaxSurface2DLayered{};         ///< `maxSurface2DLayered`
  Id3 MaxSurface3D{};                ///< `maxSurface3D`
  Id MaxSurfaceCubemap = 0;          ///< `maxSurfaceCubemap`
  Id2 MaxSurfaceCubemapLayered{};    ///< `maxSurfaceCubemapLayered`

  /// Whether the compute mode lets a process in.
  [[nodiscard]] bool IsUsableForCompute() const { return Mode != ComputeMode::Prohibited; }
  /// The threads that the whole GPU holds at once.
  [[nodiscard]] Id GetResidentThreads() const {
    return MultiprocessorCount * MaxThreadsPerMultiprocessor;
  }
  /// The warps of the largest block.
  [[nodiscard]] Id GetMaxWarpsPerBlock() const {
    return WarpSize > 0 ? MaxThreadsPerBlock / WarpSize : 0;
  }
};

} // namespace framework::cont::cuda

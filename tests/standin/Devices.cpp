// GPUs and their contexts. Each is an H100, but for what its settings change.

#include "Driver.h"
#include "Graphs.h"
#include "Memory.h"

#include <cstring>

using namespace standin;

namespace {

CUctx_st& At(CUdevice device) {
  return Driver::Get().Contexts[static_cast<std::size_t>(device)];
}

} // namespace

#undef cuDeviceGetUuid

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

CUresult cuDeviceGetCount(int* count) {
  STANDIN_ENTER(-1)
  *count = static_cast<int>(Driver::Get().Contexts.size());
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  STANDIN_ENTER(ordinal)
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  STANDIN_ENTER(device)
  std::snprintf(name, static_cast<std::size_t>(length), "Stand-in sm_%d",
                At(device).Device.Has.Get("cc", 90));
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  STANDIN_ENTER(device)
  std::memset(uuid, At(device).Device.GetUuidByte(true), sizeof(*uuid));
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  STANDIN_ENTER(device)
  std::memset(uuid, At(device).Device.GetUuidByte(false), sizeof(*uuid));
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice device) {
  STANDIN_ENTER(device)
  *bytes = static_cast<std::size_t>(At(device).Device.GetMemory());
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  STANDIN_ENTER(device)
  const auto number = static_cast<int>(attribute);
  Record("attribute", number);
  if (number < 1 || number > Driver::Get().Has.Get("attributes", 147)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  const Gpu& gpu = At(device).Device;
  const std::map<int, int> own{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, gpu.Has.Get("cc", 90) / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, gpu.Has.Get("cc", 90) % 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, gpu.Has.Get("mode", 0)},
      {CU_DEVICE_ATTRIBUTE_INTEGRATED, gpu.Has.Get("integrated", 0)},
      {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, gpu.Has.Get("pools", 1)},
      {CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, gpu.Has.Get("domain", 0)},
      {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, gpu.GetBus()},
      {CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, 0}};
  *value = (own.contains(number) ? own : Driver::Get().H100Attributes).at(number);
  return CUDA_SUCCESS;
}

/// GPUs are peers in pairs: 0 with 1, 2 with 3.
CUresult cuDeviceCanAccessPeer(int* canAccess, CUdevice device, CUdevice peer) {
  STANDIN_ENTER(device)
  *canAccess = (At(device).Device.Number ^ 1) == At(peer).Device.Number ? 1 : 0;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  STANDIN_ENTER(device)
  if (At(device).Device.Has.Get("taken", 0) != 0 ||
      At(device).Device.Has.Get("mode", 0) == CU_COMPUTEMODE_PROHIBITED) {
    return CUDA_ERROR_DEVICE_UNAVAILABLE;
  }
  if (At(device).References++ == 0) {
    Record("context", At(device).Device.Number);
  }
  if (At(device).Id == 0) {
    At(device).Id = ++Driver::Get().LastContextId;
  }
  *context = &At(device);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  STANDIN_ENTER(device)
  --At(device).References;
  return CUDA_SUCCESS;
}

/// What cudaDeviceReset does. Pools and their memory survive it.
CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  STANDIN_ENTER(device)
  Finish(At(device).Work);
  DestroyStreams(&At(device));
  DestroyMemory(&At(device));
  At(device).Id = 0;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  STANDIN_ENTER(-1)
  const CUctx_st* asked = context != nullptr ? context : Current;
  if (asked == nullptr || asked->Id == 0) {
    return asked == nullptr ? CUDA_ERROR_INVALID_CONTEXT : CUDA_ERROR_CONTEXT_IS_DESTROYED;
  }
  *id = asked->Id;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  STANDIN_ENTER(-1)
  *context = Current;
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  STANDIN_ENTER(-1)
  Current = context;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice* device) {
  STANDIN_ENTER()
  *device = static_cast<CUdevice>(Current - Driver::Get().Contexts.data());
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() {
  STANDIN_ENTER()
  RequireNoCapture(Current);
  Finish(Current->Work);
  return CUDA_SUCCESS;
}

CUresult cuCtxEnablePeerAccess(CUcontext /*peer*/, unsigned /*flags*/) {
  STANDIN_ENTER()
  return CUDA_SUCCESS;
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

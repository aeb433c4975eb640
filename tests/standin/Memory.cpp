// Memory, streams and events. Device memory is host memory, and queued work is done at once.

#include "Driver.h"

#include <bit>
#include <cstring>
#include <source_location>

using namespace standin;

namespace {

using Where = std::source_location;

template <typename Handle>
CUresult Create(Handle* handle, std::size_t bytes = 1, bool isDeviceMemory = false) {
  void* memory = std::malloc(bytes);
  std::memset(memory, 0xcd, bytes); // Nothing may rely on fresh memory being zero.
  Driver::Get().Resources[reinterpret_cast<std::uintptr_t>(memory)] = {Current, bytes,
                                                                       isDeviceMemory};
  *handle = reinterpret_cast<Handle>(memory);
  return CUDA_SUCCESS;
}

const Resource* Find(std::uintptr_t address, std::size_t bytes) {
  const auto& resources = Driver::Get().Resources;
  auto found = resources.upper_bound(address);
  if (found == resources.begin()) {
    return nullptr;
  }
  --found;
  return address + bytes <= found->first + found->second.Bytes ? &found->second : nullptr;
}

template <typename Handle>
void* Require(Handle handle, std::size_t bytes = 1, CUcontext owner = Current,
              Where where = Where::current()) {
  const auto address = std::bit_cast<std::uintptr_t>(handle);
  const Resource* resource = Find(address, bytes);
  if (resource == nullptr || resource->Owner != owner) {
    Die(where.function_name(),
        "the resource does not exist, is too small, or belongs to another GPU");
  }
  return reinterpret_cast<void*>(address); // NOLINT(performance-no-int-to-ptr)
}

template <typename Handle>
CUresult Destroy(Handle handle, bool staysInPool = false, Where where = Where::current()) {
  void* memory = Require(handle, 1, Current, where);
  const auto node = Driver::Get().Resources.extract(reinterpret_cast<std::uintptr_t>(memory));
  const std::size_t bytes = node.mapped().IsDeviceMemory ? node.mapped().Bytes : 0;
  Current->UsedBytes -= bytes;
  Current->CachedBytes += staysInPool ? bytes : 0;
  std::free(memory);
  return CUDA_SUCCESS;
}

std::size_t GetFreeBytes() {
  const auto left = Current->Device.GetMemory() - Current->Device.Has.GetLong("used", 0);
  return static_cast<std::size_t>(left) - Current->UsedBytes - Current->CachedBytes;
}

/// What the pool holds can serve only a request that it holds all of, as if it were fragmented.
CUresult Allocate(CUdeviceptr* data, std::size_t bytes) {
  if (bytes <= Current->CachedBytes) {
    Current->CachedBytes -= bytes;
  } else if (bytes > GetFreeBytes()) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  Current->UsedBytes += bytes;
  return Create(data, bytes, true);
}

CUresult Copy(void* target, const void* source, std::size_t bytes, CUstream stream) {
  Require(stream);
  std::memcpy(target, source, bytes);
  return CUDA_SUCCESS;
}

CUresult Touch(const void* handle) {
  Require(const_cast<void*>(handle));
  return CUDA_SUCCESS;
}

} // namespace

// Defines a driver function that works in the current context, and returns `result`.
#define STANDIN_FUNCTION(name, parameters, result)                                                 \
  CUresult name parameters {                                                                       \
    STANDIN_ENTER()                                                                                \
    return result;                                                                                 \
  }

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
// clang-format off
extern "C" {
STANDIN_FUNCTION(cuStreamCreate, (CUstream* stream, unsigned), Create(stream))
STANDIN_FUNCTION(cuStreamDestroy, (CUstream stream), Destroy(stream))
STANDIN_FUNCTION(cuStreamSynchronize, (CUstream stream), Touch(stream))
STANDIN_FUNCTION(cuStreamWaitEvent, (CUstream stream, CUevent, unsigned), Touch(stream))
STANDIN_FUNCTION(cuEventCreate, (CUevent* event, unsigned), Create(event))
STANDIN_FUNCTION(cuEventDestroy, (CUevent event), Destroy(event))
STANDIN_FUNCTION(cuEventRecord, (CUevent event, CUstream stream), (Touch(event), Touch(stream)))
STANDIN_FUNCTION(cuEventSynchronize, (CUevent event), Touch(event))
STANDIN_FUNCTION(cuMemPoolCreate, (CUmemoryPool* pool, const CUmemPoolProps*), Create(pool))
STANDIN_FUNCTION(cuMemPoolDestroy, (CUmemoryPool pool), Destroy(pool))
STANDIN_FUNCTION(cuMemPoolSetAttribute, (CUmemoryPool pool, CUmemPool_attribute, void*), Touch(pool))
STANDIN_FUNCTION(cuMemPoolSetAccess, (CUmemoryPool pool, const CUmemAccessDesc*, size_t), Touch(pool))
STANDIN_FUNCTION(cuMemPoolTrimTo, (CUmemoryPool pool, size_t), (Current->CachedBytes = 0, Touch(pool)))
STANDIN_FUNCTION(cuMemAlloc, (CUdeviceptr* data, size_t bytes), Allocate(data, bytes))
STANDIN_FUNCTION(cuMemFree, (CUdeviceptr data), Destroy(data))
STANDIN_FUNCTION(cuMemAllocFromPoolAsync, (CUdeviceptr* data, size_t bytes, CUmemoryPool pool, CUstream),
                 (Touch(pool), Allocate(data, bytes)))
STANDIN_FUNCTION(cuMemFreeAsync, (CUdeviceptr data, CUstream stream), (Touch(stream), Destroy(data, true)))
STANDIN_FUNCTION(cuMemHostAlloc, (void** data, size_t bytes, unsigned), Create(data, bytes))
STANDIN_FUNCTION(cuMemFreeHost, (void* data), Destroy(data))
STANDIN_FUNCTION(cuMemcpyHtoDAsync, (CUdeviceptr to, const void* from, size_t bytes, CUstream stream),
                 Copy(Require(to, bytes), from, bytes, stream))
STANDIN_FUNCTION(cuMemcpyDtoHAsync, (void* to, CUdeviceptr from, size_t bytes, CUstream stream),
                 Copy(to, Require(from, bytes), bytes, stream))
STANDIN_FUNCTION(cuMemcpyPeerAsync, (CUdeviceptr to, CUcontext toContext, CUdeviceptr from,
                                     CUcontext fromContext, size_t bytes, CUstream stream),
                 Copy(Require(to, bytes, toContext), Require(from, bytes, fromContext), bytes, stream))
STANDIN_FUNCTION(cuMemsetD8Async, (CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream),
                 (std::memset(Require(to, bytes), value, bytes), Touch(stream)))
// clang-format on

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
  STANDIN_ENTER()
  *free = GetFreeBytes();
  *total = static_cast<std::size_t>(Current->Device.GetMemory());
  return CUDA_SUCCESS;
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  STANDIN_ENTER()
  *static_cast<cuuint64_t*>(value) =
      Current->UsedBytes +
      (attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT ? Current->CachedBytes : 0);
  return Touch(pool);
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

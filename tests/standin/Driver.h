#pragma once

// The state of the stand-in libcuda.so.1. It is stricter than a real driver: a call that could
// crash one, or that uses a resource of another GPU than the current, ends the process.

#include "Machine.h"

#include <cuda.h>

#include <mutex>

struct CUctx_st { // NOLINT(readability-identifier-naming): cuda.h's name
  standin::Gpu Device;
  int References = 0;
  /// What every call answers after a kernel fault.
  CUresult Fault = CUDA_SUCCESS;
  std::size_t UsedBytes = 0;
  /// Freed, but still in the pool.
  std::size_t CachedBytes = 0;
};

namespace standin {

struct Resource {
  CUcontext Owner;
  std::size_t Bytes;
  bool IsDeviceMemory;
};

struct Driver {
  std::recursive_mutex Mutex;
  Settings Has = ReadDriver();
  /// The visible GPUs, by ordinal.
  std::vector<CUctx_st> Contexts;
  std::map<int, int> H100Attributes;
  /// Streams, events, pools and memory, by address.
  std::map<std::uintptr_t, Resource> Resources;
  int StartedIn = 0;
  bool HasExited = false;
  long CallsUntilFailure = -1;

  static Driver& Get();
};

extern thread_local CUcontext Current;

[[noreturn]] void Die(const char* call, const char* why);

/// Records a call and locks the driver. `Status` is what the call must return if it is not success.
class Entry {
public:
  /// For a call about the current context.
  explicit Entry(const char* call);
  /// For a call about a GPU, or with -1 about none.
  Entry(const char* call, CUdevice device);

  CUresult Status = CUDA_SUCCESS;

private:
  void Begin(const char* call, int gpu);

  std::unique_lock<std::recursive_mutex> Lock{Driver::Get().Mutex};
};

} // namespace standin

#define STANDIN_ENTER(...)                                                                         \
  const standin::Entry entry(static_cast<const char*>(__func__) __VA_OPT__(, ) __VA_ARGS__);       \
  if (entry.Status != CUDA_SUCCESS) {                                                              \
    return entry.Status;                                                                           \
  }

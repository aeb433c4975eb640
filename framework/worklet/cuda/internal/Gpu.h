#pragma once

#include <framework/cont/cuda/internal/Context.h>

#include <array>
#include <memory>
#include <mutex>
#include <vector>

namespace framework::worklet::cuda::internal {

using cont::cuda::internal::Context;
using cont::cuda::internal::ContextGuard;
using cont::cuda::internal::GetDriver;

class Pool;
class Staging;
class Stream;

/// What worklets need of one GPU that has been activated. Never destroyed.
/// Unless they say otherwise, functions expect its context to be current.
class Gpu {
public:
  /// Calls no driver function.
  static Gpu& Get(Id ordinal);
  /// Calls `action` on each GPU that was used and is not known to be lost, or is the current
  /// device.
  static void ForEachInUse(void (Gpu::*action)());

  explicit Gpu(Id ordinal);

  [[nodiscard]] Context& GetContext() const noexcept { return Primary; }
  [[nodiscard]] Pool& GetPool() const noexcept { return *Memory; }
  [[nodiscard]] Staging& GetStaging() const noexcept { return *Pinned; }
  /// The stream of this thread's `ScopedStream` on this GPU, else Berth's own.
  [[nodiscard]] Stream& GetCurrentStream();
  [[nodiscard]] Stream& GetOwnStream();

  /// Throws `cont::ErrorDeviceLost`. Needs no context.
  void RequireAlive() const;

  /// Throws the error that suits `status`, and marks the GPU as lost if a kernel faulted.
  void Check(CUresult status, std::string_view attempt) {
    if (status != CUDA_SUCCESS) [[unlikely]] {
      Fail(status, attempt);
    }
  }

  /// Remembers a worklet, in case it faults.
  void NoteQueued(const char* name, CUstream stream);
  void Wait(CUstream stream);
  /// These two bind the context themselves.
  void Synchronize();
  void Trim();

private:
  struct Queued {
    const char* Name;
    CUstream Line;
    /// The value of `Waits` when it was last queued.
    Id Epoch;
  };

  [[noreturn]] void Fail(CUresult status, std::string_view attempt);
  [[nodiscard]] std::string ListQueued();
  template <typename Waiter, typename Covers>
  void WaitAndForget(Waiter wait, Covers covers);

  Context& Primary;
  std::shared_ptr<Pool> Memory;
  std::shared_ptr<Staging> Pinned;

  std::mutex Mutex;
  std::atomic<Stream*> OwnStream = nullptr;
  std::shared_ptr<Stream> OwnStreamOwner;
  /// Distinct, and reserved up front, so that a launch allocates nothing.
  std::vector<Queued> Pending;
  Id Waits = 0;
};

} // namespace framework::worklet::cuda::internal

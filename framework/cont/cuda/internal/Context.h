#pragma once

#include <framework/Types.h>
#include <framework/cont/cuda/internal/Driver.h>

#include <mutex>
#include <optional>
#include <utility>

namespace framework::cont::cuda::internal {

/// One GPU's primary context, which the CUDA runtime and other libraries share.
/// Once created, it is kept until the process ends.
class Context {
public:
  /// Creates no context.
  static Context& Get(Id ordinal);

  /// Throws `ErrorDeviceUnavailable` with the cause.
  void Create();
  /// Throws as `Create` would, but leaves no context behind.
  void Probe() const;

  [[nodiscard]] Id GetOrdinal() const noexcept { return Ordinal; }
  /// Null until created.
  [[nodiscard]] CUcontext GetHandle() const noexcept {
    return Handle.load(std::memory_order_acquire);
  }

  /// Keeps the first cause.
  void MarkLost(const std::string& cause);
  [[nodiscard]] bool IsLost() const noexcept { return Lost.load(std::memory_order_acquire); }
  /// For a context that is lost.
  [[nodiscard]] const std::string& GetLoss() const noexcept { return Loss; }

  explicit Context(Id ordinal) : Ordinal(ordinal) {}

private:
  [[nodiscard]] CUcontext Retain() const;

  Id Ordinal;
  std::mutex Mutex;
  std::atomic<CUcontext> Handle = nullptr;
  std::atomic<bool> Lost = false;
  std::string Loss;
};

/// The current device's ordinal, if one has been chosen and it is a GPU.
std::optional<Id> FindCurrentOrdinal() noexcept;

/// The driver's handle for an ordinal.
CUdevice GetDeviceHandle(Id ordinal);

/// Makes `context` current on this thread, and returns the one that was.
CUcontext Exchange(CUcontext context);

/// Makes a context current while it lives, and then puts back the one it found.
class ContextGuard {
public:
  explicit ContextGuard(const Context& context)
      : Bound(context), Found(Exchange(context.GetHandle())) {}
  /// Takes over from a guard that was detached.
  ContextGuard(const Context& context, CUcontext found) noexcept : Bound(context), Found(found) {}
  ContextGuard(const ContextGuard&) = delete;
  ContextGuard& operator=(const ContextGuard&) = delete;

  ~ContextGuard() {
    if (Found != Bound.GetHandle()) {
      Restore();
    }
  }

  /// Leaves the context bound, and returns the one to put back.
  [[nodiscard]] CUcontext Detach() noexcept { return std::exchange(Found, Bound.GetHandle()); }

private:
  void Restore() const noexcept;

  const Context& Bound;
  CUcontext Found;
};

} // namespace framework::cont::cuda::internal

#pragma once

#include <framework/cont/Error.h>

#include <stop_token>
#include <utility>

namespace framework::worklet::host::internal {

/// What a thread knows of the call that it works for.
struct Task {
  /// Null if the call cannot be cancelled.
  const std::stop_token* Stop;
  bool IsInsideLoop;
};

extern __thread Task ThreadTask;

/// For copies, which leave arrays whole even under a stop request.
class Uncancellable {
public:
  Uncancellable() noexcept : Outer(std::exchange(ThreadTask.Stop, nullptr)) {}
  Uncancellable(const Uncancellable&) = delete;
  Uncancellable& operator=(const Uncancellable&) = delete;
  ~Uncancellable() { ThreadTask.Stop = Outer; }

private:
  const std::stop_token* Outer;
};

inline void ThrowIfCancelled(const std::stop_token* stop) {
  if (stop != nullptr && stop->stop_requested()) {
    throw cont::ErrorCancelled(
        "the work was cancelled through its stop token; its outputs are undefined");
  }
}

} // namespace framework::worklet::host::internal

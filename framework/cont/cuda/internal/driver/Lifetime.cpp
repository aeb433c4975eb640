#include <framework/cont/cuda/internal/driver/Lifetime.h>
#include <framework/support/Processes.h>

#include <pthread.h>

#include <cstdlib>
#include <mutex>
#include <tuple>
#include <utility>

namespace framework::cont::cuda::internal {

constinit std::atomic<DriverState> CurrentDriverState = DriverState::Usable;

namespace {

constinit std::atomic<void (*)() noexcept> LastAction = nullptr;

void NoteExit() noexcept {
  if (const auto action = LastAction.load(); action != nullptr && MayCallDriver()) {
    action();
  }
  DriverState usable = DriverState::Usable;
  CurrentDriverState.compare_exchange_strong(usable, DriverState::Exiting);
}

struct ExitSentinel : framework::internal::NonCopyable {
  ~ExitSentinel() { NoteExit(); }
};

} // namespace

BeforeDriverExit::BeforeDriverExit(void (*action)() noexcept) noexcept {
  LastAction = action;
}

BeforeDriverExit::~BeforeDriverExit() {
  LastAction = nullptr;
}

const char* ExplainDriverState() noexcept {
  return CurrentDriverState.load() == DriverState::Forked
             ? "this process was made by fork after CUDA began, and CUDA does not survive that; "
               "fork before the first use of CUDA, exec a new program, or choose cpu"
             : "the process has begun to exit, and CUDA may be gone; finish GPU work before main "
               "returns";
}

void WatchForkAndExit() {
  static std::once_flag once;
  std::call_once(once, [] {
    pthread_atfork(nullptr, nullptr, [] { CurrentDriverState.store(DriverState::Forked); });
  });
  std::ignore = std::atexit(NoteExit);
  WatchMainThread();
}

void WatchMainThread() noexcept {
  // exit destroys its thread's thread_local objects first, and only then the statics.
  thread_local bool hasChecked = false;
  if (!std::exchange(hasChecked, true) && support::IsMainThread()) {
    thread_local const ExitSentinel sentinel;
  }
}

} // namespace framework::cont::cuda::internal

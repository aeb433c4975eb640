// The `openmp` backend. Linking Berth::openmp adds this file to a program, and it registers itself.

#include <framework/cont/DeviceRegistry.h>
#include <framework/cont/host/internal/machine/Affinity.h>
#include <framework/cont/openmp/internal/Description.h>
#include <framework/worklet/HostExecutor.h>
#include <framework/worklet/internal/common/Executors.h>

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>

namespace framework::worklet::openmp {
namespace {

/// GCC's runtime hangs in a forked child if the parent has ever run a parallel region.
constinit std::atomic<bool> IsForkedChild = false;

class OpenMpExecutor final : public HostExecutor {
public:
  void Run(Id threads, Id count, const std::function<void(Id)>& task) override {
    // A fixed schedule gives each thread the same part of an array on every call, as a static loop
    // of the application's would.
#pragma omp parallel for num_threads(static_cast<int>(threads)) schedule(static, 1)
    for (Id index = 0; index < count; ++index) {
      cont::host::internal::FollowProcessBinding();
      task(index);
    }
  }

  /// Inside the application's parallel region there is one thread, unless it has enabled nesting.
  [[nodiscard]] Id CountThreads(Id threads) override {
    if (IsForkedChild || omp_get_active_level() >= omp_get_max_active_levels()) {
      return 1;
    }
    return std::min<Id>(threads, omp_get_thread_limit());
  }
};

/// The priority makes this run before the program's static constructors, which may use the backend.
[[gnu::constructor(101)]] void Register() {
  // Several shared libraries of one program may each link Berth::openmp.
  if (auto& registry = cont::DeviceRegistry::Get();
      !registry.Contains(cont::openmp::internal::Description.Name)) {
    internal::AddExecutor({.Backend = &registry.Register(cont::openmp::internal::MakeBackend()),
                           .Host = new OpenMpExecutor});
    pthread_atfork(nullptr, nullptr, [] { IsForkedChild = true; });
  }
}

} // namespace
} // namespace framework::worklet::openmp

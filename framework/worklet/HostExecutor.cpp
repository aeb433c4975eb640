#include <framework/worklet/HostExecutor.h>

#include <framework/cont/DeviceRegistry.h>
#include <framework/cont/Error.h>
#include <framework/worklet/internal/common/Executors.h>

#include <atomic>

namespace framework::worklet {
namespace {

/// Makes sure that a user's executor calls its tasks. Berth's own executors do without that, since
/// 16 threads take half a microsecond to count them.
class CheckedExecutor final : public HostExecutor {
public:
  explicit CheckedExecutor(std::unique_ptr<HostExecutor> executor) : Inner(std::move(executor)) {}

  void Run(Id threads, Id count, const std::function<void(Id)>& task) override {
    std::atomic<Id> ended = 0;
    Inner->Run(threads, count, [&](Id index) {
      task(index);
      ended.fetch_add(1, std::memory_order_relaxed);
    });
    if (ended.load(std::memory_order_relaxed) < count) {
      throw cont::ErrorExecution("a HostExecutor's Run returned without calling its tasks; it must "
                                 "call each of them, or throw");
    }
  }

  [[nodiscard]] Id CountThreads(Id threads) override { return Inner->CountThreads(threads); }

private:
  std::unique_ptr<HostExecutor> Inner;
};

} // namespace

cont::RuntimeDeviceConfigurationBase&
RegisterBackend(std::unique_ptr<cont::RuntimeDeviceConfigurationBase> backend,
                std::unique_ptr<HostExecutor> executor) {
  if (!executor) {
    throw cont::ErrorBadValue(
        "RegisterBackend: the executor is null; pass std::make_unique<YourExecutor>()");
  }
  auto& registered = cont::DeviceRegistry::Get().Register(std::move(backend));
  internal::AddExecutor({.Backend = &registered, .Host = new CheckedExecutor(std::move(executor))});
  return registered;
}

} // namespace framework::worklet

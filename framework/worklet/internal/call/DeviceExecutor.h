#pragma once

#include <framework/cont/Device.h>
#include <framework/worklet/internal/array/DeviceMemory.h>
#include <framework/worklet/internal/common/FunctionRef.h>

namespace framework::worklet::internal {

struct Dependencies;

/// A graph while its work is being captured.
class GraphBuilder : framework::internal::NonCopyable {
public:
  virtual ~GraphBuilder() = default;

  /// Work that is put on this queue follows all that came before it.
  [[nodiscard]] virtual DeviceQueue& GetQueue() noexcept = 0;
  /// Calls `add(n)` for each of `calls`, and lets the work that it queues follow only what that
  /// call must. `add` does not call this function.
  virtual void AddBranches(std::span<const Dependencies> calls,
                           FunctionRef<void(std::size_t)> add) = 0;
};

/// Work that was captured once, and can be queued any number of times.
class DeviceGraph : framework::internal::NonCopyable {
public:
  virtual ~DeviceGraph() = default;

  /// Queues the work, during a call on the device that it was captured for. Only one thread may
  /// do so at a time.
  virtual void Launch(DeviceQueue& queue, const char* name) = 0;
};

/// Runs work for a backend whose devices have memory and queues of their own.
class DeviceExecutor : framework::internal::NonCopyable {
public:
  /// What an executor keeps between the start and the end of one call.
  struct Binding {
    DeviceQueue* Queue = nullptr;
    /// The executor's own record of what the thread was bound to before.
    void* Previous = nullptr;
    /// Set if the user is capturing `Queue` into a graph. Arrays are then brought to the device on
    /// this queue, so that only the call's own work is captured.
    DeviceQueue* SetupQueue = nullptr;
    int PreviousCaptureMode = 0;
  };

  virtual ~DeviceExecutor() = default;

  /// Binds the calling thread to `device`, and picks the queue for a call of that name.
  [[nodiscard]] virtual Binding BeginCall(cont::Device device, const char* name) = 0;
  virtual void EndCall(const Binding& binding) noexcept = 0;

  [[nodiscard]] virtual std::shared_ptr<DeviceQueue> CreateQueue(cont::Device device,
                                                                 bool isHighPriority) = 0;
  /// During a call on `queue`, turns what `work` gives to the builder into a graph.
  /// It may call `work` several times.
  [[nodiscard]] virtual std::unique_ptr<DeviceGraph>
  Capture(DeviceQueue& queue, FunctionRef<void(GraphBuilder&)> work) = 0;

  /// Waits for all work on every device that has been used.
  virtual void Synchronize() = 0;
  /// Waits for all work, and then returns the memory that no array needs to the driver.
  virtual void Trim() = 0;
};

/// Returns null for a device whose work is not queued.
DeviceExecutor* FindDeviceExecutor(cont::Device device);

} // namespace framework::worklet::internal

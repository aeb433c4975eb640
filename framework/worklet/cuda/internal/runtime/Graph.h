#pragma once

#include <framework/worklet/cuda/internal/runtime/Allocation.h>
#include <framework/worklet/internal/call/DeviceExecutor.h>

namespace framework::worklet::cuda::internal {

/// A recording as a CUDA graph. Its algorithms' scratch memory is one block that the graph owns,
/// since nodes that allocate would slow every launch.
class Graph final : public worklet::internal::DeviceGraph {
public:
  /// Captures what `work` queues, for the GPU and the part of `stream`. It may call `work` again.
  Graph(Stream& stream,
        worklet::internal::FunctionRef<void(worklet::internal::GraphBuilder&)> work);

  void Launch(DeviceQueue& queue, const char* name) override;

private:
  /// The workspaces, followed by the scratch memory.
  std::unique_ptr<Allocation> Memory;
  OwnedGraphExec Executable;
};

} // namespace framework::worklet::cuda::internal

#pragma once

#include <framework/worklet/cuda/internal/runtime/Allocation.h>
#include <framework/worklet/internal/call/DeviceExecutor.h>

#include <set>

namespace framework::worklet::cuda::internal {

/// Captures a stream for a recording's graph, until `End` or an exception, and lends the graph's
/// memory to the algorithms.
class GraphCapture final : public worklet::internal::GraphBuilder {
public:
  /// Ends a capture that needs more memory than the graph has. The graph then begins another.
  struct Outgrown {
    Id Bytes;
    Id Workspaces;
  };

  /// `memory` may be null. It begins with that many workspaces, and the rest is scratch memory.
  GraphCapture(Stream& stream, const Allocation* memory, Id workspaces);
  ~GraphCapture() override;

  /// This thread's capture, or null.
  [[nodiscard]] static GraphCapture* FindCurrent() noexcept;

  [[nodiscard]] DeviceQueue& GetQueue() noexcept override { return Queue; }
  void AddBranches(std::span<const worklet::internal::Dependencies> calls,
                   worklet::internal::FunctionRef<void(std::size_t)> add) override;
  [[nodiscard]] CUresult End(OwnedGraph& graph) noexcept;

  /// Takes scratch memory, which `PopScratch` gives back in the opposite order. Branches share it,
  /// so the call follows the last one that took some.
  [[nodiscard]] void* PushScratch(Id bytes);
  void PopScratch(Id bytes) noexcept;
  /// The graph's stand-in for a stream's workspace. Each branch has its own.
  [[nodiscard]] void* GetWorkspace() const;

private:
  using Nodes = std::set<CUgraphNode>;

  /// The nodes that the next work would follow.
  [[nodiscard]] Nodes GetLastNodes() const;
  void SetLastNodes(const Nodes& nodes) const;
  void RequireMemory(Id bytes) const;

  Stream& Queue;
  std::unique_lock<std::shared_mutex> NoWaits;
  const Allocation* Memory;
  Id WorkspaceCount;
  Id TakenBytes;

  // These three describe the branches that are being added.
  Id Branch = 0;
  /// Whether the present call has taken scratch memory.
  bool UsesScratch = false;
  /// The end of the last call that did, unless the present call follows that already.
  Nodes ScratchReleased;
};

} // namespace framework::worklet::cuda::internal

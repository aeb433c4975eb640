#include <framework/worklet/cuda/internal/runtime/GraphCapture.h>

#include <framework/worklet/cuda/internal/runtime/Workspaces.h>
#include <framework/worklet/internal/record/Dependencies.h>

namespace framework::worklet::cuda::internal {
namespace {

/// The pool's own alignment.
constexpr Id Alignment = 256;

thread_local GraphCapture* CurrentCapture = nullptr;

} // namespace

GraphCapture::GraphCapture(Stream& stream, const Allocation* memory, Id workspaces)
    : Queue(stream),
      NoWaits(stream.GetGpu().LockOutSynchronize()),
      Memory(memory),
      WorkspaceCount(workspaces),
      TakenBytes(workspaces * Workspaces::Bytes) {
  // In any other mode, the capture would forbid allocations and queries to other threads.
  Queue.GetGpu().Check(
      GetDriver().cuStreamBeginCapture(Queue.GetHandle(), CU_STREAM_CAPTURE_MODE_RELAXED),
      "begin a graph");
  CurrentCapture = this;
}

GraphCapture::~GraphCapture() {
  if (CurrentCapture != nullptr) {
    OwnedGraph unwanted;
    std::ignore = End(unwanted);
  }
}

GraphCapture* GraphCapture::FindCurrent() noexcept {
  return CurrentCapture;
}

CUresult GraphCapture::End(OwnedGraph& graph) noexcept {
  CurrentCapture = nullptr;
  CUgraph captured = nullptr;
  const CUresult status = GetDriver().cuStreamEndCapture(Queue.GetHandle(), &captured);
  graph = OwnedGraph(captured, {&Queue.GetGpu()});
  return status;
}

void GraphCapture::AddBranches(std::span<const worklet::internal::Dependencies> calls,
                               worklet::internal::FunctionRef<void(std::size_t)> add) {
  const Nodes start = GetLastNodes();
  std::vector<Nodes> ends;
  const auto follow = [&](const auto& earlierCalls) {
    Nodes nodes = earlierCalls.empty() ? start : Nodes();
    for (const std::size_t call : earlierCalls) {
      nodes.insert(ends[call].begin(), ends[call].end());
    }
    SetLastNodes(nodes);
  };
  std::set<std::size_t> notFollowed;
  for (const worklet::internal::Dependencies& call : calls) {
    follow(call.After);
    for (const std::size_t earlier : call.After) {
      notFollowed.erase(earlier);
    }
    notFollowed.insert(ends.size());
    Branch = static_cast<Id>(call.Branch);
    UsesScratch = false;
    add(ends.size());
    ends.push_back(GetLastNodes());
    if (UsesScratch) {
      ScratchReleased = ends.back();
    }
  }
  follow(notFollowed);
  Branch = 0;
  ScratchReleased.clear();
}

void* GraphCapture::PushScratch(Id bytes) {
  const Id end = TakenBytes + framework::internal::RoundUp(bytes, Alignment);
  RequireMemory(end);
  if (Nodes before = std::exchange(ScratchReleased, {}); !before.empty()) {
    before.merge(GetLastNodes());
    SetLastNodes(before);
  }
  UsesScratch = true;
  return Memory->Data + std::exchange(TakenBytes, end);
}

void GraphCapture::PopScratch(Id bytes) noexcept {
  TakenBytes -= framework::internal::RoundUp(bytes, Alignment);
}

void* GraphCapture::GetWorkspace() const {
  if (constexpr Id all = worklet::internal::MaxBranches; Branch >= WorkspaceCount) {
    throw Outgrown{all * Workspaces::Bytes, all}; // NOLINT(hicpp-exception-baseclass): see there
  }
  RequireMemory(WorkspaceCount * Workspaces::Bytes);
  return Memory->Data + Branch * Workspaces::Bytes;
}

auto GraphCapture::GetLastNodes() const -> Nodes {
  CUstreamCaptureStatus status{};
  cuuint64_t number = 0;
  CUgraph graph = nullptr;
  const CUgraphNode* nodes = nullptr;
  std::size_t count = 0;
  Queue.GetGpu().Check(
      GetDriver().GetCaptureInfo(Queue.GetHandle(), &status, &number, &graph, &nodes, &count),
      "find the end of a graph's branch");
  return {nodes, nodes + count};
}

void GraphCapture::SetLastNodes(const Nodes& nodes) const {
  std::vector<CUgraphNode> list(nodes.begin(), nodes.end());
  Queue.GetGpu().Check(
      GetDriver().UpdateCaptureDependencies(Queue.GetHandle(), list.data(), list.size(),
                                            unsigned{CU_STREAM_SET_CAPTURE_DEPENDENCIES}),
      "give a graph a branch");
}

void GraphCapture::RequireMemory(Id bytes) const {
  if (Memory == nullptr || bytes > Memory->Bytes) {
    throw Outgrown{bytes, WorkspaceCount}; // NOLINT(hicpp-exception-baseclass): see there
  }
}

} // namespace framework::worklet::cuda::internal

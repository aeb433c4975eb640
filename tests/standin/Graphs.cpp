// Graphs. Of the nodes that are ready, they run the one that was captured last, so that a missing
// edge gives a wrong result. The streams of one capture count as a single line.

#include "Graphs.h"

#include "Controls.h"
#include "Driver.h"

#include <memory>
#include <queue>
#include <thread>
#include <utility>

#undef cuStreamUpdateCaptureDependencies

// NOLINTBEGIN(readability-identifier-naming): cuda.h's names
struct CUgraphNode_st {
  std::function<void(CUstream)> Work;
  std::size_t Number;
  std::size_t Predecessors;
  /// The most nodes on a path that ends here.
  long Depth = 1;
  std::vector<CUgraphNode> Successors{};
};
struct CUgraph_st {
  std::vector<std::shared_ptr<CUgraphNode_st>> Nodes;
  std::vector<std::shared_ptr<void>> UserObjects;
};
struct CUgraphExec_st : CUgraph_st {};
struct CUuserObject_st {
  std::shared_ptr<void> Value;
};
// NOLINTEND(readability-identifier-naming)

namespace standin {
namespace {

struct Capture {
  CUcontext Owner;
  cuuint64_t Number;
  CUstreamCaptureMode Mode;
  std::thread::id Thread = std::this_thread::get_id();
  std::shared_ptr<CUgraph_st> Graph = std::make_shared<CUgraph_st>();
  /// The nodes that the next one follows.
  std::vector<CUgraphNode> Last{};
};

struct State {
  std::map<CUstream, std::shared_ptr<Capture>> Streams;
  /// The events that were last recorded in a capture, which may have ended.
  std::map<CUevent, std::weak_ptr<Capture>> Events;
  cuuint64_t LastNumber = 0;
  long LaunchedDepth = 0;
  /// As a real driver does, it keeps the graphs that a reset or a failed call leaves behind.
  std::map<CUgraph, std::shared_ptr<CUgraph_st>> Graphs;
};

State& GetState() {
  static auto* const state = new State;
  return *state;
}

thread_local CUstreamCaptureMode ThreadMode = CU_STREAM_CAPTURE_MODE_GLOBAL;

template <typename Graph>
Graph* Keep(const std::shared_ptr<Graph>& graph) {
  GetState().Graphs.emplace(graph.get(), graph);
  return graph.get();
}

std::shared_ptr<Capture> FindCapture(CUstream stream) {
  const auto found = GetState().Streams.find(stream);
  return found != GetState().Streams.end() ? found->second : nullptr;
}

void RunNodes(const CUgraph_st& graph, CUstream stream) {
  std::vector<std::size_t> awaited;
  std::priority_queue<std::size_t> ready;
  GetState().LaunchedDepth = 0;
  for (const auto& node : graph.Nodes) {
    GetState().LaunchedDepth = std::max(GetState().LaunchedDepth, node->Depth);
    if (awaited.emplace_back(node->Predecessors) == 0) {
      ready.push(node->Number);
    }
  }
  while (!ready.empty()) {
    const CUgraphNode_st& node = *graph.Nodes[ready.top()];
    ready.pop();
    node.Work(stream);
    for (CUgraphNode later : node.Successors) {
      if (--awaited[later->Number] == 0) {
        ready.push(later->Number);
      }
    }
  }
}

} // namespace

bool AddToCapture(CUstream stream, std::function<void(CUstream)> work) {
  const auto capture = FindCapture(stream);
  if (capture) {
    auto& nodes = capture->Graph->Nodes;
    const auto node = std::make_shared<CUgraphNode_st>(
        CUgraphNode_st{std::move(work), nodes.size(), capture->Last.size()});
    for (CUgraphNode earlier : std::exchange(capture->Last, {node.get()})) {
      earlier->Successors.push_back(node.get());
      node->Depth = std::max(node->Depth, earlier->Depth + 1);
    }
    nodes.push_back(node);
  }
  return capture != nullptr;
}

bool RecordInCapture(CUevent event, CUstream stream) {
  GetState().Events.erase(event);
  const auto capture = FindCapture(stream);
  if (capture) {
    GetState().Events[event] = capture;
  }
  return capture != nullptr;
}

bool WaitInCapture(CUstream stream, CUevent event) {
  const auto own = FindCapture(stream);
  const auto recorded = GetState().Events.find(event);
  if (!own && recorded == GetState().Events.end()) {
    return false;
  }
  const auto other = recorded != GetState().Events.end() ? recorded->second.lock() : nullptr;
  if (!other || (own && own != other)) {
    Die("the wait crosses the boundary of a capture");
  }
  GetState().Streams[stream] = other;
  return true;
}

void RequireOutsideCapture(CUstream stream) {
  if (FindCapture(stream)) {
    Die("the stream is being captured");
  }
}

void RequireOutsideCapture(CUevent event) {
  if (GetState().Events.contains(event)) {
    Die("the event was recorded in a capture");
  }
}

void RequireNoCapture(CUcontext context) {
  for (const auto& [stream, capture] : GetState().Streams) {
    if (capture->Owner == context) {
      Die("a stream of the context is being captured");
    }
  }
}

void RequireSafeMode() {
  for (const auto& [stream, capture] : GetState().Streams) {
    const bool applies = capture->Thread == std::this_thread::get_id()
                             ? capture->Mode != CU_STREAM_CAPTURE_MODE_RELAXED
                             : capture->Mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
    if (applies && ThreadMode != CU_STREAM_CAPTURE_MODE_RELAXED) {
      Die("the call is unsafe during a capture");
    }
  }
}

} // namespace standin

using namespace standin;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  STANDIN_ENTER()
  RequireOutsideCapture(stream);
  GetState().Streams[stream] =
      std::make_shared<Capture>(Capture{Current, ++GetState().LastNumber, mode});
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  const Entry entry(static_cast<const char*>(__func__));
  // A capture ends even if the call fails.
  const auto capture = FindCapture(stream);
  if (!capture) {
    Die("the stream is not being captured");
  }
  std::erase_if(GetState().Streams, [&](const auto& other) { return other.second == capture; });
  *graph = entry.Status == CUDA_SUCCESS ? Keep(capture->Graph) : nullptr;
  return entry.Status;
}

CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus* status,
                                   cuuint64_t* number, CUgraph* graph,
                                   const CUgraphNode** dependencies, std::size_t* count) {
  STANDIN_ENTER()
  RequireStream(stream);
  const auto capture = FindCapture(stream);
  *status = capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  if (capture) {
    *number = capture->Number;
    *graph = capture->Graph.get();
  }
  if (capture && dependencies != nullptr) {
    *dependencies = capture->Last.data();
    *count = capture->Last.size();
  }
  return CUDA_SUCCESS;
}

/// Plays only `CU_STREAM_SET_CAPTURE_DEPENDENCIES`.
CUresult cuStreamUpdateCaptureDependencies(CUstream stream, CUgraphNode* dependencies,
                                           std::size_t count, unsigned /*flags*/) {
  STANDIN_ENTER()
  FindCapture(stream)->Last.assign(dependencies, dependencies + count);
  return CUDA_SUCCESS;
}

/// It only swaps a variable of the thread's, so it cannot be made to fail.
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  std::swap(*mode, ThreadMode);
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph,
                                     unsigned long long /*flags*/) {
  STANDIN_ENTER()
  *executable = Keep(std::make_shared<CUgraphExec_st>(CUgraphExec_st{*graph}));
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  STANDIN_ENTER()
  LaunchSlowly(stream, [&] {
    // The nodes are not calls of their own, so none of them fails on request.
    const long callsUntilFailure = std::exchange(Driver::Get().CallsUntilFailure, -1);
    RunNodes(*executable, stream);
    Driver::Get().CallsUntilFailure = callsUntilFailure;
  });
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
  STANDIN_ENTER(-1)
  GetState().Graphs.erase(graph);
  return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  STANDIN_ENTER(-1)
  GetState().Graphs.erase(executable);
  return CUDA_SUCCESS;
}

CUresult cuUserObjectCreate(CUuserObject* object, void* data, CUhostFn destroy, unsigned /*count*/,
                            unsigned /*flags*/) {
  STANDIN_ENTER(-1)
  *object = new CUuserObject_st{{data, destroy}};
  return CUDA_SUCCESS;
}

/// Plays only `CU_GRAPH_USER_OBJECT_MOVE`, of the one reference.
CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned /*count*/,
                                 unsigned /*flags*/) {
  STANDIN_ENTER(-1)
  graph->UserObjects.push_back(std::unique_ptr<CUuserObject_st>(object)->Value);
  return CUDA_SUCCESS;
}

long StandInGetGraphDepth() {
  const std::scoped_lock lock(Driver::Get().Mutex);
  return GetState().LaunchedDepth;
}

long StandInCountHandles() {
  const std::scoped_lock lock(Driver::Get().Mutex);
  return std::ssize(GetState().Graphs) + CountStreamsAndEvents();
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

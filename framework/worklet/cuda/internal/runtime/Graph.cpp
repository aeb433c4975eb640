#include <framework/worklet/cuda/internal/runtime/Graph.h>

#include <framework/worklet/cuda/internal/runtime/GraphCapture.h>
#include <framework/worklet/cuda/internal/runtime/Workspaces.h>

namespace framework::worklet::cuda::internal {

Graph::Graph(Stream& stream,
             worklet::internal::FunctionRef<void(worklet::internal::GraphBuilder&)> work) {
  Gpu& gpu = stream.GetGpu();
  // Other threads may be using `stream`. A kernel's node keeps the part that it was captured on.
  const std::shared_ptr<Stream> capturing = Stream::Create(gpu, stream.GetPart());
  OwnedGraph graph;
  for (Id workspaces = 1; !graph;) {
    try {
      GraphCapture capture(*capturing, Memory.get(), workspaces);
      work(capture);
      gpu.Check(capture.End(graph), "build a recording's graph");
    } catch (const GraphCapture::Outgrown& needed) {
      // Allocating may have to wait for the GPU, which it could not do during the capture. Each
      // growth repeats the capture, so it leaves the old size to spare, up to a limit.
      const Id spare = std::min(Memory ? Memory->Bytes : Workspaces::Bytes, Id{64} << 20);
      workspaces = needed.Workspaces;
      Memory.reset();
      Memory = Allocation::Make(stream, needed.Bytes + spare);
      Memory->Fill(stream, {0, workspaces * Workspaces::Bytes}, {});
      Memory->Work.front().Last = stream.MarkWork();
    }
  }
  CUgraphExec executable = nullptr;
  gpu.Check(GetDriver().cuGraphInstantiateWithFlags(&executable, graph.get(), 0),
            "instantiate a recording's graph");
  Executable = OwnedGraphExec(executable, {&gpu});
}

void Graph::Launch(DeviceQueue& queue, const char* name) {
  Stream& stream = AsStream(queue);
  if (Memory) {
    stream.Follow(Memory->Work.front());
  }
  stream.GetGpu().NoteQueued(name, stream.GetHandle());
  stream.EnqueueGraph(Executable.get());
  if (Memory) {
    Memory->Work.front() = {stream.shared_from_this(), stream.MarkWork()};
  }
}

} // namespace framework::worklet::cuda::internal

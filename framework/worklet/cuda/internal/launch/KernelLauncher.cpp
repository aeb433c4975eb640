#include <framework/worklet/cuda/internal/launch/KernelLauncher.h>

#include <framework/support/Text.h>
#include <framework/worklet/cuda/internal/runtime/GraphCapture.h>
#include <framework/worklet/cuda/internal/runtime/Pool.h>
#include <framework/worklet/cuda/internal/runtime/Staging.h>
#include <framework/worklet/cuda/internal/runtime/Workspaces.h>

namespace framework::worklet::cuda::internal {

static_assert(PinnedResult::MaxBytes == Staging::ResultBytes);
static_assert(KernelLauncher::WorkspaceBytes == Workspaces::Bytes);

Stream& KernelLauncher::GetStream() const noexcept {
  return AsStream(*Owner.GetQueue());
}

void KernelLauncher::Start() const {
  const Stream& stream = GetStream();
  Owner.Start();
  if (MayWait()) {
    stream.GetGpu().NoteQueued(GetName(), stream.GetHandle());
  }
}

int KernelLauncher::Enqueue(worklet::internal::FunctionRef<int(CUstream_st*)> launch) const {
  Start();
  return GetStream().Enqueue(launch);
}

void* KernelLauncher::GetWorkspace() const {
  if (MayWait()) {
    return GetStream().GetWorkspace();
  }
  if (!Owner.IsCapturedByUser()) {
    return GraphCapture::FindCurrent()->GetWorkspace();
  }
  // The user's graph keeps this memory alive.
  Stream& setup = GetStream().GetGpu().GetSetupStream();
  const std::unique_ptr<Allocation> memory = Allocation::Make(setup, WorkspaceBytes);
  memory->Fill(setup, {0, WorkspaceBytes}, {});
  memory->JoinUserGraph(GetStream(), {});
  return memory->Data;
}

void ZeroBytes(const KernelLauncher& launcher, void* target, Id bytes) {
  const Stream& stream = launcher.GetStream();
  launcher.Start();
  stream.GetGpu().Check(stream.Enqueue(GetDriver().cuMemsetD8Async, ToDevicePointer(target),
                                       std::uint8_t{0}, static_cast<std::size_t>(bytes)),
                        "clear an array");
}

void KernelLauncher::Launch(CUfunc_st* function, Id3 grid, Id3 block, void** arguments,
                            Id sharedBytes) const {
  const auto narrow = [](Id size) { return static_cast<unsigned>(size); };
  const int status = Enqueue([&](CUstream stream) {
    return GetDriver().cuLaunchKernel(function, narrow(grid.X), narrow(grid.Y), narrow(grid.Z),
                                      narrow(block.X), narrow(block.Y), narrow(block.Z),
                                      narrow(sharedBytes), stream, arguments, nullptr);
  });
  if (status != CUDA_SUCCESS) [[unlikely]] {
    Fail(status, fmt::format(" with {} threads a block", block.X * block.Y * block.Z));
  }
}

void KernelLauncher::Copy(void* target, const void* source, Id bytes) const {
  GetStream().GetGpu().Check(GetStream().Enqueue(GetDriver().cuMemcpyDtoDAsync,
                                                 ToDevicePointer(target), ToDevicePointer(source),
                                                 static_cast<std::size_t>(bytes)),
                             "copy an array");
}

void KernelLauncher::Fail(int status, std::string_view detail) const {
  // The runtime's codes are the driver's, wherever both have one.
  const std::string attempt = fmt::format("launch {}{}", GetName(), detail);
  GetStream().GetGpu().Check(static_cast<CUresult>(status), attempt);
  throw cont::ErrorExecution("cannot " + attempt);
}

Scratch::Scratch(const KernelLauncher& launcher, Id bytes)
    : Queue(launcher.GetStream()),
      Bytes(std::max<Id>(bytes, 1)),
      IsInUserGraph(launcher.GetCall().IsCapturedByUser()) {
  Pool& pool = Queue.GetGpu().GetPool();
  if (GraphCapture* const graph = GraphCapture::FindCurrent()) {
    Data = graph->PushScratch(Bytes);
  } else {
    Data = IsInUserGraph ? pool.AllocateInGraph(Bytes, Queue) : pool.Allocate(Bytes, Queue);
  }
}

Scratch::~Scratch() {
  if (GraphCapture* const graph = GraphCapture::FindCurrent()) {
    graph->PopScratch(Bytes);
  } else if (IsInUserGraph) {
    Pool::FreeInGraph(Data, Queue);
  } else {
    Queue.GetGpu().GetPool().Free(Data, Bytes, Queue);
  }
}

PinnedResult::PinnedResult(const KernelLauncher& launcher) : Queue(launcher.GetStream()) {
  launcher.GetCall().RequireMayWait();
  Data = Queue.GetGpu().GetStaging().BorrowResult();
}

PinnedResult::~PinnedResult() {
  Queue.GetGpu().GetStaging().ReturnResult(Data);
}

void PinnedResult::Wait() const {
  Queue.Wait();
}

} // namespace framework::worklet::cuda::internal

// Queues, recordings, captures and parts on the stand-in driver, which ends the process if a wait
// is missing, or if a call would spoil a capture.

#include "../cuda/StandInGpu.h"
#include "Sharing.h"

#include <framework/cont/DeviceRegistry.h>
#include <framework/worklet/Expose.h>
#include <framework/worklet/cuda/internal/launch/KernelLauncher.h>

namespace {

using namespace support;
namespace internal = worklet::internal;

void AddOne(internal::Call& call, void* data, Id count) {
  std::ignore = worklet::cuda::internal::KernelLauncher(call).Enqueue([&](CUstream stream) {
    DRIVER(StandInAddOne)(stream, static_cast<int*>(data), static_cast<std::size_t>(count));
    return 0;
  });
}

/// A call as an algorithm would make it, with scratch memory and a kernel that the stand-in plays.
void Increment(const Array<int>& array) {
  internal::Call call("Increment", internal::Code::None, {internal::ToUse(ReadWrite(array))});
  call.AllowRecording(&Increment, array);
  const worklet::View<int> view = call.Open(ReadWrite(array));
  if (call.SkipsWork()) {
    return;
  }
  const worklet::cuda::internal::KernelLauncher launcher(call);
  if (call.IsCapturedByUser()) { // The stand-in's graphs cannot allocate.
    AddOne(call, view.GetData(), view.GetSize());
    return;
  }
  const Id bytes = view.GetSize() * Id{sizeof(int)};
  const worklet::cuda::internal::Scratch scratch(launcher, bytes);
  launcher.Copy(scratch.Get(), view.GetData(), bytes);
  AddOne(call, scratch.Get(), view.GetSize());
  AddOne(call, static_cast<int*>(launcher.GetWorkspace()) + 1, 1);
  launcher.Copy(view.GetData(), scratch.Get(), bytes);
}

void IncrementInPlace(const Array<int>& array) {
  internal::Call call("Increment", internal::Code::None, {internal::ToUse(ReadWrite(array))});
  call.AllowRecording(&IncrementInPlace, array);
  const worklet::View<int> view = call.Open(ReadWrite(array));
  if (!call.SkipsWork()) {
    AddOne(call, view.GetData(), view.GetSize());
  }
}

void StartLongKernel() {
  CUstream stream = CurrentStream();
  DRIVER(StandInStartLongKernel)(stream, false);
}

void BeginCapture(CUstream stream) {
  Check(DRIVER(cuStreamBeginCapture)(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
}

std::shared_ptr<CUgraphExec_st> EndCapture(CUstream stream) {
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  Check(DRIVER(cuStreamEndCapture)(stream, &graph));
  Check(DRIVER(cuGraphInstantiateWithFlags)(&executable, graph, 0));
  Check(DRIVER(cuGraphDestroy)(graph));
  return {executable, DRIVER(cuGraphExecDestroy)};
}

void Launch(const std::shared_ptr<CUgraphExec_st>& graph, CUstream stream) {
  Check(DRIVER(cuGraphLaunch)(graph.get(), stream));
  Check(DRIVER(cuStreamSynchronize)(stream));
}

#define ON_STAND_IN()                                                                              \
  IN_FRESH_PROCESS(StandIn());                                                                     \
  AllowGpusWithoutKernels();                                                                       \
  cont::SetDevice("cuda:0")

TEST(StandInRecordings, ByArraysTheGraphBranchesExceptForScratchMemory) {
  ON_STAND_IN();
  const Array array(Ramp(40));
  const auto findDepth = [&](Order order, void (*increment)(const Array<int>&)) {
    Record(order, [&] {
      for (Id call = 0; call < 24; ++call) {
        increment(array.Slice(call / 6 * 10, 10));
      }
      increment(array);
    }).Run();
    return DRIVER(StandInGetGraphDepth)();
  };
  EXPECT_EQ(findDepth(Order::AsRecorded, IncrementInPlace), 25);
  EXPECT_EQ(findDepth(Order::ByArrays, IncrementInPlace), 7);
  EXPECT_EQ(findDepth(Order::ByArrays, Increment), 100);
  EXPECT_EQ(array.ToVector(), Ramp(40, 21));
}

TEST(StandInQueues, OneIsNotHeldUpByAnotherUnlessItIsToldToWait) {
  ON_STAND_IN();
  const Queue busy;
  const Queue urgent(worklet::Priority::High);
  {
    const ScopedQueue scope(busy);
    StartLongKernel();
  }
  const worklet::Event event = busy.RecordEvent();
  const ScopedQueue scope(urgent);
  int priority = 0;
  Check(DRIVER(cuStreamGetPriority)(CurrentStream(), &priority));
  EXPECT_LT(priority, 0);
  const Array array(Ramp(10));
  Increment(array);
  EXPECT_EQ(array.ToVector(), Ramp(10, 1));
  EXPECT_FALSE(event.IsDone());

  urgent.WaitFor(event);
  EXPECT_TRUE(DRIVER(StandInIsBehindLongKernel)(CurrentStream()));
  EXPECT_EQ(DRIVER(StandInCountStalls)(), 0);
}

TEST(StandInQueues, ASliceWaitsForNoOtherEvenIfThoseAreManyAndWereTheFirstUse) {
  ON_STAND_IN();
  const Array<int> array(2000);
  const Queue busy;
  const Queue other;
  for (Id first = 0; first < array.GetSize(); first += 10) {
    const ScopedQueue scope(busy);
    int* const data = DevicePointer(Write(array.Slice(first, 1)));
    CUstream stream = CurrentStream();
    DRIVER(StandInStartLongKernel)(stream, false);
    PlayKernel(data, 1);
  }
  const ScopedQueue scope(other);
  array.Slice(15, 3).Assign(Ramp(3));
  EXPECT_FALSE(DRIVER(StandInIsBehindLongKernel)(CurrentStream()));
  array.Slice(15, 6).Assign(Ramp(6));
  EXPECT_TRUE(DRIVER(StandInIsBehindLongKernel)(CurrentStream()));
}

TEST(StandInQueues, AnEventStaysExactBehindAnyNumberOfLaterOnes) {
  ON_STAND_IN();
  const Queue queue;
  const ScopedQueue scope(queue);
  const worklet::Event early = queue.RecordEvent();
  StartLongKernel();
  for (int later = 0; later < 100; ++later) {
    EXPECT_FALSE(queue.RecordEvent().IsDone());
  }
  early.Wait();
  EXPECT_EQ(DRIVER(StandInCountStalls)(), 0);
}

TEST(StandInQueues, AnArrayLetsGoOfTheQueuesThatHaveFinishedReadingIt) {
  ON_STAND_IN();
  const Array array(Ramp(10));
  for (int read = 0; read < 2000; ++read) {
    const ScopedQueue scope{Queue()};
    ReadLastOnGpu(array);
  }
  EXPECT_LT(DRIVER(StandInCountHandles)(), 500);
}

TEST(StandInQueues, CopiesOfPinnedArraysWaitOnlyWhenTheHostUsesThem) {
  ON_STAND_IN();
  const Array<int> array = MakePinned(Ramp(StagedSize));
  StartLongKernel();
  Increment(array);
  const worklet::Event arrival = CopyToHostAsync(array);
  EXPECT_FALSE(arrival.IsDone());
  EXPECT_EQ(DRIVER(StandInCountStalls)(), 0);
  EXPECT_TRUE(array.ToVector() == Ramp(StagedSize, 1));
  EXPECT_TRUE(arrival.IsDone());
  EXPECT_EQ(GetTraffic().ToGpu, StagedSize * sizeof(int));
  EXPECT_EQ(GetTraffic().ToHost, StagedSize * sizeof(int));
}

TEST(StandInQueues, PinnedMemoryStaysInOrderBetweenGpusAndTheHost) {
  ON_STAND_IN();
  const Array<int> array = MakePinned(Ramp(10));
  ReadLastOnGpu(array);
  array.WriteHost()[0] = 0;
  ReadLastOnGpu(array);
  {
    const cont::ScopedDevice scope("cuda:1");
    array.Assign(Ramp(10, 5));
    CopyToHostAsync(array);
  }
  Increment(array);
  CopyToHostAsync(array);
  EXPECT_EQ(array.ToVector(), Ramp(10, 6));
  Increment(array);
  CopyToHostAsync(array); // The array is destroyed with this copy under way.
}

TEST(StandInQueues, AResetEndsAQueueButNotAPinnedArrayOrARecording) {
  ON_STAND_IN();
  const Queue queue;
  const Array<int> array = MakePinned(Ramp(10));
  const Recording step = Record([&] { Increment(array); });
  step.Run();
  CopyToHostAsync(array).Wait();
  Check(DRIVER(cuDevicePrimaryCtxReset)(0));
  EXPECT_ERROR(cont::ErrorDeviceLost, ScopedQueue(queue), "was reset", "new queue");
  step.Run();
  EXPECT_EQ(array.ReadHost()[9], 11);
}

TEST(StandInRecordings, AGraphIsBuiltOnceForEachDeviceUntilAnArrayMoves) {
  ON_STAND_IN();
  const Array small(Ramp(10));
  const Array large(Ramp(100'000));
  const Recording step = Record([&] {
    Increment(small);
    Increment(large);
  });
  for (int round = 0; round < 3; ++round) {
    const ScopedQueue scope{Queue()};
    step.Run();
  }
  EXPECT_EQ(Calls("cuGraphInstantiateWithFlags"), std::vector{0});
  EXPECT_EQ(Calls("cuGraphLaunch"), std::vector(3, 0));
  {
    const cont::ScopedDevice scope("cuda:1");
    step.Run();
  }
  step.Run();
  EXPECT_EQ(small.ToVector(), Ramp(10, 5));
  EXPECT_TRUE(large.ToVector() == Ramp(100'000, 5));
}

TEST(StandInRecordings, ScratchMemoryThatKeepsRisingRepeatsTheCaptureOnlyAFewTimes) {
  ON_STAND_IN();
  const Array<int> array(2'000'000);
  Record([&] {
    for (Id size = 20'000; size <= array.GetSize(); size += 20'000) {
      Increment(array.Slice(0, size));
    }
  }).Run();
  EXPECT_LT(Calls("cuStreamEndCapture").size(), 10);
  EXPECT_EQ(array.ReadHost()[20'000], 99);
}

TEST(StandInRecordings, AnOutputThatIsResizedIsNotCopiedEvenToRestoreIt) {
  ON_STAND_IN();
  const Array<int> output;
  output.Assign(Ramp(1000));
  const auto fails = [&] {
    internal::Call call("Resize", internal::Code::None, {internal::ToUse(Write(output))});
    call.AllowCapture();
    std::ignore = call.OpenOutput(output, 5);
    throw std::logic_error("the user's own");
  };
  EXPECT_ERROR(std::logic_error, Record(fails), "the user's own");
  EXPECT_EQ(GetTraffic().ToHost, 0);
  EXPECT_EQ(output.ToVector(), Ramp(1000));
}

TEST(StandInRecordings, AFailureOfAnyDriverCallInTheFirstRunLosesNothing) {
  ON_STAND_IN();
  bool hasFailed = true;
  for (long calls = 0; hasFailed; ++calls) {
    const Array array(Ramp(10));
    const Recording step = Record([&] { Increment(array); });
    int runs = 0;
    AskStandIn("StandInFailAfter", calls);
    try {
      step.Run();
      ++runs;
    } catch (const cont::Error&) { // NOLINT(bugprone-empty-catch): the elements are checked below
    }
    hasFailed = AskStandIn("StandInFailAfter", -1) < 0;
    step.Run();
    ASSERT_EQ(array.ToVector(), Ramp(10, runs + 1)) << "after " << calls << " calls";
  }
}

TEST(StandInRecordings, NoThreadQueuesWorkOnAStreamWhileAnotherLaunchesAGraphThere) {
  IN_FRESH_PROCESS(StandIn(FourGpus, {}, "launch=5000"));
  AllowGpusWithoutKernels();
  cont::SetDevice("cuda:0");
  const Array array(Ramp(20));
  const Recording step = Record([&] { Increment(array.Slice(0, 10)); });
  std::atomic<int> rounds = 0;
  {
    const std::jthread other([&](const std::stop_token& stop) {
      const ScopedStream sameHandle(CurrentStream());
      for (; !stop.stop_requested(); ++rounds) {
        Increment(array.Slice(10, 10));
        array.Slice(10, 10).Assign(array.Slice(10, 10).ToVector());
      }
    });
    for (int run = 0; run < 20; ++run) {
      step.Run();
    }
  }
  EXPECT_EQ(array.Slice(0, 10).ToVector(), Ramp(10, 20));
  EXPECT_EQ(array.Slice(10, 10).ToVector(), Ramp(10, 10 + rounds));
}

TEST(StandInCapture, WorksWithArraysFromAnywhereAndMayOutlastTheScope) {
  ON_STAND_IN();
  const UserStream stream;
  const Array usedOutside(Ramp(10));
  const Array onHost(Ramp(StagedSize));
  const Array<int> pinned = MakePinned(Ramp(10));
  auto unrelated = std::make_optional<Array<int>>(10);
  Increment(usedOutside);
  Increment(*unrelated);
  BeginCapture(stream);
  for (const Array<int>& array : {usedOutside, onHost, pinned, usedOutside}) {
    const ScopedStream scope(stream);
    Increment(array);
    unrelated.reset();
  }
  const auto graph = EndCapture(stream);
  EXPECT_EQ(usedOutside.ToVector(), Ramp(10, 1));
  Launch(graph, stream);
  EXPECT_EQ(usedOutside.ToVector(), Ramp(10, 3));
  EXPECT_TRUE(onHost.ToVector() == Ramp(StagedSize, 1));
  for (int launches = 1; launches <= 2; ++launches) {
    EXPECT_EQ(pinned.ReadHost()[0], launches);
    Launch(graph, stream);
  }
}

TEST(StandInCapture, AGraphKeepsItsMemoryAndNoLonger) {
  ON_STAND_IN();
  const UserStream stream;
  const Array rewritten(Ramp(10));
  BeginCapture(stream);
  {
    const ScopedStream scope(stream);
    Increment(Array<int>(1000));
    Increment(rewritten);
  }
  auto graph = EndCapture(stream);
  rewritten.WriteHost()[0] = 1;
  worklet::TrimMemory();
  Launch(graph, stream);
  graph.reset();
  EXPECT_EQ(worklet::cuda::QueryPoolUsage().UsedBytes, 40);
}

TEST(StandInCapture, WhatWouldSpoilItIsRefusedWithTheCause) {
  ON_STAND_IN();
  const UserStream stream;
  const Array array(Ramp(10));
  const Queue other;
  const ScopedStream scope(stream);
  BeginCapture(stream);
  Increment(array);
  EXPECT_ERROR(cont::ErrorExecution, array.ToVector(), "being captured", "cudaStreamEndCapture");
  EXPECT_ERROR(cont::ErrorExecution, array.Assign(Ramp(10)), "Assign cannot be captured");
  EXPECT_ERROR(cont::ErrorExecution, worklet::Synchronize(), "being captured");
  {
    const ScopedQueue elsewhere(other);
    EXPECT_ERROR(cont::ErrorExecution, Increment(array), "during a graph capture");
  }
  Launch(EndCapture(stream), stream);
  EXPECT_EQ(array.ToVector(), Ramp(10, 1));
  EXPECT_ERROR(cont::ErrorExecution, Record([] { std::ignore = CurrentStream(); }), "own kernels");
}

TEST(StandInExpose, MovesAnArrayOutOfThePoolOnceAndARecordingFollows) {
  ON_STAND_IN();
  const Array array(Ramp(1000));
  const Recording recording = Record([&] { Increment(array); });
  recording.Run();
  const std::size_t before = Calls("cuMemAlloc_v2").size();
  const int* const data = Expose(Read(array.Slice(10, 1))).GetData();
  EXPECT_EQ(*data, 11);
  EXPECT_EQ(Calls("cuMemAlloc_v2").size(), before + 1);
  recording.Run();
  EXPECT_EQ(Expose(ReadWrite(array)).GetData() + 10, data);
  EXPECT_EQ(array.ToVector(), Ramp(1000, 2));
}

TEST(StandInExpose, WaitsForTheArraysOwnWorkAndNoOther) {
  ON_STAND_IN();
  const Array array(Ramp(10));
  std::ignore = Expose(Read(array));
  const Queue busy;
  {
    const ScopedQueue scope(busy);
    StartLongKernel();
  }
  Increment(array);
  std::ignore = Expose(Read(array));
  EXPECT_EQ(DRIVER(StandInCountStalls)(), 0);
  {
    const ScopedQueue scope(busy);
    Increment(array);
  }
  std::ignore = Expose(Read(array));
  EXPECT_EQ(DRIVER(StandInCountStalls)(), 1);
}

TEST(StandInExpose, MovesNeitherWrappedMemoryNorWhatAUsersGraphHolds) {
  ON_STAND_IN();
  const UserStream stream;
  const Array array(Ramp(10));
  int* const data = DevicePointer(ReadWrite(array));
  EXPECT_EQ(Expose(Read(worklet::cuda::WrapDevice(data, 10))).GetData(), data);
  BeginCapture(stream);
  {
    const ScopedStream scope(stream);
    Increment(array);
  }
  auto graph = EndCapture(stream);
  Launch(graph, stream);
  EXPECT_ERROR(cont::ErrorExecution, Expose(Read(array)), "before you capture");
  graph.reset();
  EXPECT_EQ(Expose(Read(array)).GetData()[0], 1);
}

#if CUDA_VERSION >= 12050

TEST(StandInParts, HaveTheSizeThatTheDriverGrantsAndShareArraysWithoutCopies) {
  ON_STAND_IN();
  const cont::Device whole = cont::CurrentDevice();
  const auto [part, rest] = cont::Split(whole, 13);
  EXPECT_EQ(cont::Split(whole, 16).Part, part);
  const Array array(Ramp(10));
  for (const auto& [device, units] :
       {std::pair{part, 16}, {rest, 116}, {cont::Split(part, 1).Rest, 8}, {whole, 132}}) {
    const cont::ScopedDevice scope(device);
    EXPECT_EQ(cont::CurrentLimits().ComputeUnits, units);
    EXPECT_EQ(cont::CurrentLimits().ConcurrentThreads, units * 2048);
    EXPECT_EQ(DRIVER(StandInCountMultiprocessors)(CurrentStream()), units);
    const ScopedQueue queued{Queue()};
    EXPECT_EQ(DRIVER(StandInCountMultiprocessors)(CurrentStream()), units);
    Increment(array);
  }
  EXPECT_EQ(array.ToVector(), Ramp(10, 4));
  EXPECT_EQ(GetTraffic().ToGpu + GetTraffic().BetweenGpus + GetTraffic().ToHost, 80);

  const UserStream outside;
  const cont::ScopedDevice scope(part);
  EXPECT_ERROR(cont::ErrorBadValue, ScopedStream(outside), "a part of cuda:0", "Queue");
}

TEST(StandInParts, AreWaitedForByEveryWaitForTheWholeGpu) {
  IN_FRESH_PROCESS(StandIn("cc=90,memory=10000000"));
  AllowGpusWithoutKernels();
  const cont::ScopedDevice scope(
      cont::Split(cont::DeviceRegistry::Get().GetDevice("cuda", 0), 16).Part);
  const auto runOutOfMemory = [] {
    EXPECT_ERROR(cont::ErrorOutOfMemory, Increment(Array<int>(10'000'000)), "out of memory");
  };
  const Array array(Ramp(10));
  const Recording step = Record([&] { Increment(array); });
  for (int runs = 0;
       void (*wait)() : {worklet::Synchronize, worklet::TrimMemory, +runOutOfMemory}) {
    step.Run();
    wait();
    const cont::ScopedDevice onHost("serial");
    EXPECT_EQ(array.ToVector(), Ramp(10, ++runs));
  }
  {
    const ScopedQueue dropped{Queue()};
    StartLongKernel();
  }
  worklet::Synchronize();
  EXPECT_EQ(DRIVER(StandInCountStalls)(), 1);
}

TEST(StandInParts, TakeTheirOwnStreamsOnADriverBeforeCuda13) {
  IN_FRESH_PROCESS(StandIn("cc=90", {}, "green_context=0"));
  AllowGpusWithoutKernels();
  const cont::Device whole = cont::DeviceRegistry::Get().GetDevice("cuda", 0);
  const auto [part, rest] = cont::Split(whole, 16);
  const cont::ScopedDevice onPart(part);
  CUstream stream = CurrentStream();
  const ScopedStream scope(stream);
  EXPECT_EQ(DRIVER(StandInCountMultiprocessors)(CurrentStream()), 16);
  for (const cont::Device other : {rest, whole}) {
    const cont::ScopedDevice elsewhere(other);
    EXPECT_ERROR(cont::ErrorBadValue, ScopedStream(stream), "ScopedStream", "cuda:0");
  }
}

TEST(StandInParts, AThousandRoundsLeaveNoHandlesOrMemoryBehind) {
  IN_FRESH_PROCESS(StandIn(FourGpus, {{"STANDIN_LOG", ""}}));
  AllowGpusWithoutKernels();
  cont::SetDevice("cuda:0");
  const auto runRounds = [](int rounds) {
    for (int round = 0; round < rounds; ++round) {
      const auto [part, rest] = cont::Split(cont::CurrentDevice(), 16);
      const Array<int> array = MakePinned(Ramp(10));
      for (const cont::Device device : {part, rest}) {
        const ScopedQueue scope(MakeQueueOn(device));
        Record([&] { Increment(array); }).Run();
        Increment(array);
      }
      EXPECT_EQ(array.ReadHost()[0], 4);
    }
    worklet::Synchronize();
    Increment(Array<int>(1));
    return std::pair(DRIVER(StandInCountHandles)(), UsedBytes(0));
  };
  runRounds(1);
  const auto [handles, bytes] = runRounds(100);
  const auto [laterHandles, laterBytes] = runRounds(1000);
  EXPECT_LE(laterHandles, handles + 64); // Two lasting streams each keep up to 32 events.
  EXPECT_EQ(laterBytes, bytes);
}

TEST(StandInParts, AnOldDriverSaysWhichVersionCanSplit) {
  IN_FRESH_PROCESS(StandIn("cc=90", {}, "version=12020"));
  const cont::Device gpu = cont::DeviceRegistry::Get().GetDevice("cuda", 0);
  EXPECT_ERROR(cont::ErrorDeviceUnavailable, cont::Split(gpu, 16), "CUDA 12.2", "needs 12.5");
}

TEST(StandInParts, AGpuThatCannotSplitSaysWhy) {
  IN_FRESH_PROCESS(StandIn("cc=90 cc=90,split=0"));
  AllowGpusWithoutKernels();
  cont::SetDevice("cuda:1");
  EXPECT_ERROR(cont::ErrorDeviceUnavailable, cont::Split(cont::CurrentDevice(), 16),
               "Split(cuda:1, 16)", "cannot be split", "(801)");
  cont::SetDevice("cuda:0");
  EXPECT_ERROR(cont::ErrorDeviceUnavailable, cont::Split(cont::CurrentDevice(), 130),
               "a part of 130", "fewer");
}

#endif

} // namespace

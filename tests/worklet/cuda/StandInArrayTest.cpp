// Arrays on several GPUs, and under every fault, through the stand-in driver. It runs no kernels,
// but its device memory is host memory, so a test can play a kernel's part.

#include "support/Backends.h"
#include "support/StandIn.h"

#include <framework/cont/DeviceRegistry.h>
#include <framework/cont/Initialize.h>
#include <framework/worklet/Synchronize.h>
#include <framework/worklet/cuda/Interop.h>

#include <cuda.h>
#include <sys/wait.h>

#if BERTH_HAS_TBB
#include <oneapi/tbb/task_arena.h>
#endif

#include <future>
#include <numeric>

namespace {

using namespace support;
namespace worklet = framework::worklet;
using worklet::Array;
using worklet::cuda::DevicePointer;
using Gpus = std::set<int>;

std::vector<int> Ramp(std::size_t size, int first = 0) {
  std::vector<int> values(size);
  std::iota(values.begin(), values.end(), first);
  return values;
}

void AddOneOnGpu(const Array<int>& array) {
  for (int& value :
       std::span(DevicePointer(ReadWrite(array)), static_cast<std::size_t>(array.GetSize()))) {
    ++value;
  }
}

long UsedBytes(long ordinal) {
  return AskStandIn("StandInUsedBytes", ordinal);
}

TEST(ArrayOnGpus, ACallOnAnyThreadBindsTheChosenGpuAlone) {
  IN_FRESH_PROCESS(StandIn());
  cont::Initialize({.Device = "cuda:1"});
  const Array array(Ramp(10));
  const auto work = [&] { return AddOneOnGpu(array), BoundGpu(); };
  EXPECT_EQ(work(), 1);
  EXPECT_EQ(std::async(std::launch::async, work).get(), 1);
#if BERTH_HAS_TBB && !defined(__SANITIZE_THREAD__)
  std::promise<long> onWorker;
  oneapi::tbb::task_arena().enqueue([&] { onWorker.set_value(work()); });
  EXPECT_EQ(onWorker.get_future().get(), 1);
#endif
  EXPECT_EQ(Contexts(), Gpus{1});
}

TEST(ArrayOnGpus, AnotherThreadFreesItOnItsOwnGpu) {
  IN_FRESH_PROCESS(StandIn());
  cont::SetDevice("cuda:1");
  auto array = std::make_unique<Array<int>>(10);
  AddOneOnGpu(*array);
  cont::SetDevice("serial");
  EXPECT_EQ(std::async(std::launch::async, [&] { return array.reset(), BoundGpu(); }).get(), -1);
  EXPECT_EQ(Calls("cuMemFreeAsync"), std::vector{1});
  EXPECT_EQ(Contexts(), Gpus{1});
}

TEST(ArrayOnGpus, AnotherLibrarysContextIsPutBack) {
  IN_FRESH_PROCESS(StandIn());
  cont::SetDevice("cuda:1");
  AskStandIn("StandInSetDevice", 3);
  {
    const Array array(Ramp(10));
    AddOneOnGpu(array);
    EXPECT_EQ(array.ToVector(), Ramp(10, 1));
    EXPECT_EQ(UsedBytes(1), 40);
    worklet::TrimMemory();
  }
  EXPECT_EQ(BoundGpu(), 3);
}

TEST(ArrayOnGpus, ItMovesBetweenThemWholeAndOnlyWhenUsed) {
  IN_FRESH_PROCESS(StandIn("cc=90 cc=86 pools=0 cc=90"));
  constexpr std::size_t size = 5'000'003; // enough to be staged
  cont::SetDevice("cuda:1");
  const Array array(Ramp(size));
  EXPECT_EQ(UsedBytes(1), 0);
  AddOneOnGpu(array);
  cont::SetDevice("cuda:2");
  EXPECT_EQ(UsedBytes(2), 0);
  AddOneOnGpu(array);
  EXPECT_EQ(UsedBytes(1), 0);
  EXPECT_EQ(Calls("cuMemcpyPeerAsync"), std::vector{2});
  EXPECT_EQ(Calls("cuStreamWaitEvent"), (std::vector{2, 1}))
      << "the copy follows the write, and the free the copy";
  EXPECT_TRUE(array.ToVector() == Ramp(size, 2));
  EXPECT_EQ(Contexts(), (Gpus{1, 2}));
}

TEST(ArrayOnGpus, ReadingCopiesOncePerSide) {
  IN_FRESH_PROCESS(StandIn());
  cont::SetDevice("cuda:0");
  const Array array(Ramp(10));
  EXPECT_EQ(DevicePointer(Read(array))[9], 9);
  EXPECT_EQ(array.ReadHost()[9], 9);
  EXPECT_EQ(DevicePointer(Read(array))[9], 9);
  EXPECT_EQ(Calls("cuMemcpyHtoDAsync_v2").size(), 1U);
  EXPECT_EQ(Calls("cuMemcpyDtoHAsync_v2").size(), 0U);
}

TEST(ArrayOnGpus, PeerAccessIsEnabledOnlyBetweenPeers) {
  IN_FRESH_PROCESS(StandIn());
  cont::SetDevice("cuda:0");
  const auto& gpus = cont::DeviceRegistry::Get().GetDevices("cuda");
  EXPECT_ERROR(cont::ErrorDeviceUnavailable, worklet::cuda::EnablePeerAccess(gpus[2]), "cuda:0",
               "cuda:2");
  worklet::cuda::EnablePeerAccess(gpus[1]);
  EXPECT_EQ(Calls("cuCtxEnablePeerAccess"), std::vector{0});
  EXPECT_EQ(Calls("cuMemPoolSetAccess"), std::vector{1});
  EXPECT_EQ(Contexts(), (Gpus{0, 1}));
}

TEST(Faults, RunningOutOfGpuMemoryTrimsRetriesAndLosesNothing) {
  IN_FRESH_PROCESS(StandIn("memory=10000"));
  cont::SetDevice("cuda:0");
  AddOneOnGpu(Array<int>(1500));
  EXPECT_EQ(worklet::cuda::QueryPoolUsage().ReservedBytes, 6000);
  const Array kept(Ramp(2000));
  AddOneOnGpu(kept); // fits only once the pool is trimmed
  EXPECT_ERROR(cont::ErrorOutOfMemory, kept.Assign(Ramp(3000)), "cuda:0", "12000 bytes",
               "2000 bytes");
  AddOneOnGpu(kept);
  EXPECT_EQ(kept.ToVector(), Ramp(2000, 2));
}

TEST(Faults, ALostGpuStaysLostAndOthersGoOn) {
  IN_FRESH_PROCESS(StandIn());
  cont::SetDevice("cuda:1");
  const Array array(Ramp(10));
  AddOneOnGpu(array);
  AskStandIn("StandInFault", CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_ERROR(cont::ErrorDeviceLost, worklet::Synchronize(), "cuda:1", "ILLEGAL_ADDRESS");
  EXPECT_ERROR(cont::ErrorDeviceLost, array.ToVector(), "cuda:1");
  EXPECT_ERROR(cont::ErrorDeviceUnavailable, cont::SetDevice("cuda:1"), "lost");
  cont::SetDevice("cuda:1,cuda:2");
  array.Assign(Ramp(10, 5));
  worklet::Synchronize();
  EXPECT_EQ(array.ToVector(), Ramp(10, 5));
}

TEST(Faults, AForkedChildIsToldSoAndLeavesTheDriverAlone) {
  IN_FRESH_PROCESS(StandIn());
  cont::SetDevice("cuda:1");
  auto array = std::make_unique<Array<int>>(10);
  AddOneOnGpu(*array);
  if (fork() == 0) {
    EXPECT_ERROR(cont::ErrorDeviceUnavailable, cont::SetDevice("cuda:0"), "fork");
    EXPECT_ERROR(cont::ErrorDeviceUnavailable, array->ToVector(), "fork");
    array.reset();
    cont::SetDevice("any");
    EXPECT_NE(cont::CurrentDevice().GetBackend(), "cuda");
    worklet::Synchronize();
    std::fflush(stdout);
    _exit(HasFailure() ? 1 : 0);
  }
  int status = -1;
  wait(&status);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(array->ToVector(), std::vector(10, 1));
}

/// Makes as many kinds of driver call as it can. Each step happens whole, or not at all.
void UseTwoGpus(const Array<int>& array, int& additions) {
  for (const char* gpu : {"cuda:1", "cuda:2"}) {
    const cont::Device last = cont::CurrentDevice();
    try {
      cont::Initialize({.Device = gpu});
    } catch (const cont::Error&) {
      EXPECT_EQ(cont::CurrentDevice(), last);
      throw;
    }
    EXPECT_EQ(cont::CurrentDevice().ToString(), gpu);
    EXPECT_EQ(BoundGpu(), cont::CurrentDevice().GetInstance());
    AddOneOnGpu(array);
    ++additions;
    AddOneOnGpu(Array<int>(5));
    EXPECT_EQ(array.Slice(1, 1).ToVector()[0], 1 + additions);
  }
  EXPECT_EQ(array.ReadHost()[0], additions);
  worklet::TrimMemory();
}

TEST(Faults, EachDriverCallMayFail) {
  // Each run fails a later call, until one gets through them all.
  const char* failing = std::getenv("FAILING_CALL");
  if (failing == nullptr) {
    const std::string end = TemporaryPath("end");
    int call = 0;
    for (; !std::filesystem::exists(end) && !HasFailure(); ++call) {
      IsFreshProcess(StandIn(FourGpus, {{"FAILING_CALL", std::to_string(call)},
                                        {"END_FILE", end},
                                        {"TSAN_OPTIONS", "atexit_sleep_ms=0"}}));
    }
    EXPECT_GT(call, 100) << "call " << call - 1 << " was the last";
    return;
  }
  cont::SetDevice("serial");
  constexpr std::size_t size = 4'500'000;
  {
    const Array array(Ramp(size));
    int additions = 0;
    AskStandIn("StandInFailAfter", std::stol(failing));
    MessageOf<cont::Error>([&] { UseTwoGpus(array, additions); });
    EXPECT_TRUE(MessageOf<cont::Error>([&] {
                  EXPECT_TRUE(array.ToVector() == Ramp(size, additions));
                }).starts_with("(nothing") ||
                array.ToVector() == Ramp(size, additions));
  }
  if (AskStandIn("StandInFailAfter", -1) >= 0) {
    WriteText(std::getenv("END_FILE"), "");
  }
  for (const int gpu : Contexts()) {
    EXPECT_TRUE(gpu == 1 || gpu == 2);
    EXPECT_EQ(UsedBytes(gpu), 0);
  }
}

} // namespace

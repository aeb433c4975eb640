// Worklets beside the user's own CUDA code, and faults, on a real GPU.

#include "support/Backends.h"

#include <framework/worklet/Invoke.h>
#include <framework/worklet/Map.h>
#include <framework/worklet/Reduce.h>
#include <framework/worklet/cuda/Interop.h>
#include <framework/worklet/cuda/PlanLaunch.h>

#include <malloc.h>

#include <future>

namespace tests {
namespace {

using namespace framework::worklet;
namespace interop = framework::worklet::cuda;

ON_BACKENDS(Kernels, "cuda");

struct Increment {
  BERTH_EXEC int operator()(int value) const { return value + 1; }
};

struct WriteFarAway {
  BERTH_EXEC void operator()(Id index, View<int> values) const {
    values[index + (Id{1} << 44)] = 1;
  }
};

/// Slow enough that whatever is not ordered after it runs first.
__global__ void AddSlowly(int* value, int amount) {
  const int before = *value;
  for (const long long start = clock64(); clock64() - start < 50'000'000;) {
  }
  *value = before + amount;
}

void QueueSlowAddition(const Array<int>& array, int amount) {
  AddSlowly<<<1, 1, 0, interop::CurrentStream()>>>(interop::DevicePointer(ReadWrite(array)),
                                                   amount);
}

Id GetFreeBytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  EXPECT_EQ(cudaMemGetInfo(&free, &total), cudaSuccess);
  return static_cast<Id>(free);
}

TEST_P(Kernels, UsesOnDifferentStreamsStayInOrder) {
  const Array<int> value{0};
  for (int round = 0; round < 3; ++round) {
    cudaStream_t stream = nullptr;
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    {
      const interop::ScopedStream scope(stream);
      EXPECT_EQ(interop::CurrentStream(), stream);
      QueueSlowAddition(value, 10);
    }
    ASSERT_EQ(cudaStreamDestroy(stream), cudaSuccess);
    Map(Increment(), value, value);
    QueueSlowAddition(value, 100);
  }
  const interop::ScopedStream perThread(cudaStreamPerThread);
  QueueSlowAddition(value, 1000);
  EXPECT_EQ(std::async(std::launch::async, [&] { return value.ToVector(); }).get(),
            std::vector{1333});
}

TEST_P(Kernels, WrappedDeviceMemoryIsUsedInPlace) {
  int* memory = nullptr;
  ASSERT_EQ(cudaMalloc(&memory, sizeof(int)), cudaSuccess);
  ASSERT_EQ(cudaMemset(memory, 0, sizeof(int)), cudaSuccess);
  {
    const Array<int> array = interop::WrapDevice(memory, 1);
    EXPECT_EQ(interop::DevicePointer(Read(array)), memory);
    Map(Increment(), array, array);
    array.WriteHost()[0] += 10;
  }
  int result = 0;
  ASSERT_EQ(cudaMemcpy(&result, memory, sizeof(int), cudaMemcpyDeviceToHost), cudaSuccess);
  EXPECT_EQ(result, 11);
  EXPECT_EQ(cudaFree(memory), cudaSuccess);
  EXPECT_ERROR(cont::ErrorBadValue, interop::WrapDevice(&result, 1), "WrapHost");
}

TEST_P(Kernels, APlanAgreesWithTheRuntimesOccupancy) {
  const auto plan = interop::PlanLaunch(AddSlowly, [](Id threads) { return 100 * threads; });
  int blocks = 0;
  ASSERT_EQ(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, AddSlowly, plan.ThreadsPerBlock,
                                                          plan.DynamicSharedBytes),
            cudaSuccess);
  EXPECT_EQ(plan.Achieved.BlocksPerMultiprocessor, blocks);
  EXPECT_GT(blocks, 0);
  EXPECT_ERROR(cont::ErrorBadValue,
               Invoke({.BlockSize = Id3{2048, 1, 1}}, WriteFarAway(), 1, Write(Array<int>(1))),
               "BlockSize", "1024");
}

TEST_P(Kernels, ThePoolKeepsFreedMemoryUntilItIsTrimmed) {
  std::ignore = interop::DevicePointer(Write(Array<char>(Id{1} << 30)));
  Synchronize();
  EXPECT_GE(interop::QueryPoolUsage().ReservedBytes, Id{1} << 30);
  TrimMemory();
  EXPECT_EQ(interop::QueryPoolUsage().ReservedBytes, 0);
}

TEST_P(Kernels, FaultOutOfMemoryLosesNothing) {
  const Array<int> output{1, 2};
  Map(Increment(), output, output);
  const Id count = cont::CurrentLimits().MemoryBytes.value();
  EXPECT_ERROR(cont::ErrorOutOfMemory, Map(Increment(), output, Array<int>(count)),
               std::to_string(4 * count) + " bytes", "are free");
  Map(Increment(), output, output);
  EXPECT_EQ(output.ToVector(), std::vector({3, 4}));
}

TEST_P(Kernels, FaultInAKernelNamesWhatWasQueuedAndStays) {
  IN_FRESH_PROCESS();
  const Array<int> values{1};
  EXPECT_EQ(Reduce(values, 0), 1);
  Map(Increment(), values, values);
  Invoke(WriteFarAway(), 1, Write(values));
  const std::string message = support::MessageOf<cont::ErrorDeviceLost>(Synchronize);
  EXPECT_TRUE(
      support::Mentions(message, {"cuda:0", "ILLEGAL_ADDRESS", "Increment", "WriteFarAway"}));
  EXPECT_FALSE(support::Mentions(message, {"Reduce"}));
  EXPECT_ERROR(cont::ErrorDeviceLost, Reduce(Array<int>{1}, 0), "WriteFarAway");
  const cont::ScopedDevice onHost("serial");
  EXPECT_EQ(Reduce(Array<int>{5}, 0), 5);
}

TEST_P(Kernels, LargeNumbersOfLaunchesAndArraysLeaveMemoryFlat) {
  const Array<int> counter{0};
  const auto work = [&](int arrays) {
    for (int array = 0; array < arrays; ++array) {
      const Array<int> temporary(1 + array % 100 * 10'000);
      Map(Increment(), temporary, temporary);
      for (int launch = 0; launch < 100; ++launch) {
        Map(Increment(), counter, counter);
      }
    }
    Synchronize();
  };
  work(200);
  const Id freeBefore = GetFreeBytes();
  const interop::PoolUsage poolBefore = interop::QueryPoolUsage();
  const std::size_t heapBefore = mallinfo2().uordblks;
  work(10'000);
  EXPECT_LT(mallinfo2().uordblks, heapBefore + 65536);
  EXPECT_EQ(interop::QueryPoolUsage().UsedBytes, poolBefore.UsedBytes);
  EXPECT_EQ(interop::QueryPoolUsage().ReservedBytes, poolBefore.ReservedBytes);
  EXPECT_GE(GetFreeBytes(), freeBefore);
  EXPECT_EQ(counter.ToVector(), std::vector{1'020'000});
}

} // namespace
} // namespace tests

#include "Calls.h"

#include <framework/worklet/Histogram.h>
#include <framework/worklet/Invoke.h>
#include <framework/worklet/Map.h>
#include <framework/worklet/Reduce.h>
#include <framework/worklet/Scan.h>

#ifdef __CUDACC__
#include <framework/worklet/cuda/Interop.h>
#include <framework/worklet/cuda/PlanLaunch.h>
#endif

namespace sharing {

namespace worklet = framework::worklet;
using worklet::View;

namespace {

BERTH_EXEC void Spin([[maybe_unused]] Id microseconds) {
#ifdef __CUDA_ARCH__
  for (const long long start = clock64(); clock64() - start < 1500 * microseconds;) {
  }
#endif
}

struct Adder {
  int Amount;
  BERTH_EXEC int operator()(int value) const { return value + Amount; }
};

struct SlowAdder {
  int Amount;
  Id Microseconds;

  BERTH_EXEC void operator()(Id index, View<int> values) const {
    Spin(Microseconds);
    values[index] += Amount;
  }
};

struct Reverser {
  int* To;
  const int* Last;
  int Amount;
  BERTH_EXEC void operator()(Id index) const { To[index] = Last[-index] + Amount; }
};

struct CheckedAdder {
  BERTH_EXEC int operator()(int value, worklet::ErrorSink /*errors*/) const { return value + 1; }
};

struct ElementAt {
  BERTH_EXEC int operator()(Id index, View<const int> values) const { return values[index]; }
};

struct Remainder {
  BERTH_EXEC Id operator()(int value) const { return value % 4; }
};

} // namespace

void Add(const Array<int>& output, const Array<int>& input, int amount) {
  worklet::Map(Adder{amount}, output, input);
}

void AddSlowly(const Array<int>& array, int amount, Id microseconds) {
  worklet::Invoke(SlowAdder{amount, microseconds}, array.GetSize(), ReadWrite(array));
}

void ReverseThroughPointers(int* to, const int* from, Id count, int amount) {
  worklet::Invoke(Reverser{to, from + count - 1, amount}, count);
}

void AddChecked(const Array<int>& array) {
  worklet::Map(CheckedAdder(), array, array);
}

int Sum(const Array<int>& array) {
  return worklet::TransformReduce(array.GetSize(), 0, std::plus<>(), ElementAt(), Read(array));
}

void SumInto(const Array<int>& result, const Array<int>& array) {
  worklet::TransformReduceInto(result, array.GetSize(), 0, std::plus<>(), ElementAt(), Read(array));
}

void RunningSums(const Array<int>& output, const Array<int>& input) {
  worklet::InclusiveScan(output, input);
}

Array<Id> CountRemainders(const Array<int>& array) {
  return worklet::Histogram(array, 4, Remainder());
}

#ifdef __CUDACC__

namespace {

struct NoteMultiprocessor {
  BERTH_EXEC void operator()([[maybe_unused]] Id index, [[maybe_unused]] View<int> numbers) const {
#ifdef __CUDA_ARCH__
    Spin(20); // A quick block would leave room for the next on the same multiprocessor.
    asm volatile("mov.u32 %0, %%smid;" : "=r"(numbers[index]));
#endif
  }
};

__global__ void NoteByHand(View<int> numbers) {
  NoteMultiprocessor()(Id{blockIdx.x} * blockDim.x + threadIdx.x, numbers);
}

} // namespace

void FindMultiprocessors(const Array<int>& numbers) {
  worklet::Invoke(NoteMultiprocessor(), numbers.GetSize(), Write(numbers));
}

void FindMultiprocessorsByHand(const Array<int>& numbers) {
  const View<int> view(worklet::cuda::DevicePointer(Write(numbers)), numbers.GetSize());
  NoteByHand<<<static_cast<unsigned>(view.GetSize() / 256), 256, 0,
               worklet::cuda::CurrentStream()>>>(view);
}

Id CountBlocksToFillDevice() {
  return worklet::cuda::PlanLaunch(NoteByHand).BlocksToFillDevice;
}

#endif

} // namespace sharing

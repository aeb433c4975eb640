#pragma once

// The light kernel of the cases that measure how a GPU's work is queued.

#include "Arrays.h"
#include "Gpu.h"

namespace benchmarks {

struct AddOne {
  BERTH_EXEC float operator()(float value) const { return value + 1; }
};

template <typename Work>
__global__ void MapByHand(Work work, float* out, const float* in) {
  const unsigned index = blockIdx.x * BlockThreads + threadIdx.x;
  out[index] = work(in[index]);
}

template <typename Work>
void LaunchByHand(Work work, Id count, float* out, const float* in, cudaStream_t stream) {
  MapByHand<<<static_cast<unsigned>(count / BlockThreads), BlockThreads, 0, stream>>>(work, out,
                                                                                      in);
}

inline Check CheckAdded(float added, const Array<float>& out, const Array<float>& in) {
  return CheckEach(
      [=](Id at, const float* found, const float* given) { return found[at] == given[at] + added; },
      out, in);
}

} // namespace benchmarks

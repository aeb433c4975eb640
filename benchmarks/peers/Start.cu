// A bare CUDA program. It prints the seconds that its first CUDA call took, and when its first
// kernel had run, on the steady clock.

#include <chrono>
#include <cstdio>

namespace {

__global__ void Empty() {}

double Now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

} // namespace

int main() {
  const double start = Now();
  int count = 0;
  cudaGetDeviceCount(&count);
  const double firstCall = Now() - start;
  Empty<<<1, 1>>>();
  const bool hasRun = cudaGetLastError() == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess;
  std::printf("%.9f %.9f\n", firstCall, Now());
  return hasRun ? 0 : 1;
}

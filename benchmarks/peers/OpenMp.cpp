#include "Loops.h"

#include <omp.h>

#include <numeric>

namespace benchmarks {
namespace {

void Triad(Id count, float* out, const float* a, const float* b) {
#pragma omp parallel for simd
  for (Id index = 0; index < count; ++index) {
    out[index] = a[index] + TriadScale * b[index];
  }
}

void Stencil(Id side, float* out, const float* in) {
#pragma omp parallel for collapse(2)
  for (Id z = 1; z < side - 1; ++z) {
    for (Id y = 1; y < side - 1; ++y) {
      StencilRow(y, z, side, out, in);
    }
  }
}

float Reduce(Id count, const float* in) {
  float sum = 0;
#pragma omp parallel for simd reduction(+ : sum) simdlen(32)
  for (Id index = 0; index < count; ++index) {
    sum += in[index];
  }
  return sum;
}

void Scan(Id count, Key* out, const Key* in) {
  std::vector<Key> storage(static_cast<std::size_t>(omp_get_max_threads()));
  Key* const totals = storage.data();
#pragma omp parallel
  {
    const int thread = omp_get_thread_num();
    const Id begin = count * thread / omp_get_num_threads();
    const Id end = count * (thread + 1) / omp_get_num_threads();
    totals[thread] = std::accumulate(in + begin, in + end, Key{0});
#pragma omp barrier
    ScanLoop(begin, end, std::accumulate(totals, totals + thread, Key{0}), out, in);
  }
}

} // namespace

Peer MakeOpenMpPeer(int threads) {
  omp_set_num_threads(threads);
  return {.Name = "OpenMP", .Triad = Triad, .Stencil = Stencil, .Reduce = Reduce, .Scan = Scan};
}

} // namespace benchmarks

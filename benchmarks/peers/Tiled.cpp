#include "Tiled.h"

#include "Loops.h"

#include <omp.h>

#include <utility>
#include <vector>

namespace benchmarks {

void TransposeInBlocks(int threads, Id side, float* __restrict out, const float* in) {
  constexpr Id block = 32;
#pragma omp parallel for collapse(2) num_threads(threads)
  for (Id top = 0; top < side; top += block) {
    for (Id left = 0; left < side; left += block) {
      for (Id x = left; x < left + block; ++x) {
        for (Id y = top; y < top + block; ++y) {
          out[y + side * x] = in[x + side * y];
        }
      }
    }
  }
}

// The rows of a block all fall into one set of the cache, and those of a buffer do not.
void TransposeThroughBuffer(int threads, Id side, float* __restrict out, const float* in) {
  constexpr Id pitch = 64;
  const Id block = std::min(side, pitch);
#pragma omp parallel for collapse(2) num_threads(threads)
  for (Id top = 0; top < side; top += block) {
    for (Id left = 0; left < side; left += block) {
      std::array<float, pitch * pitch> storage;
      float* const buffer = storage.data();
      for (Id y = 0; y < block; ++y) {
#pragma omp simd
        for (Id x = 0; x < block; ++x) {
          buffer[x + pitch * y] = in[left + x + side * (top + y)];
        }
      }
      for (Id x = 0; x < block; ++x) {
#pragma omp simd
        for (Id y = 0; y < block; ++y) {
          out[top + y + side * (left + x)] = buffer[x + pitch * y];
        }
      }
    }
  }
}

void RunTriadsInLoops(int threads, Id count, const Triads& triads) {
  for (const TriadArrays& arrays : triads) {
#pragma omp parallel for num_threads(threads) if (threads > 1)
    for (int thread = 0; thread < threads; ++thread) {
      TriadLoop(count * thread / threads, count * (thread + 1) / threads, arrays.Out, arrays.A,
                arrays.B);
    }
  }
}

void RunTriadsInTiles(int threads, Id count, const Triads& triads) {
  constexpr Id tile = 2048;
#pragma omp parallel for schedule(static) num_threads(threads) if (threads > 1)
  for (Id first = 0; first < count; first += tile) {
    for (const auto& [out, a, b] : triads) {
      TriadLoop(first, std::min(first + tile, count), out, a, b);
    }
  }
}

void SumRows(int threads, Id rows, Id width, float* out, const float* in) {
#pragma omp parallel for num_threads(threads)
  for (Id row = 0; row < rows; ++row) {
    out[row] = SumLoop(row * width, (row + 1) * width, in);
  }
}

// Each vector lane is one body, so no sum crosses lanes.
void FindPulls(int threads, Id count, teams::Acceleration* pulls, const teams::Body* bodies) {
  constexpr std::size_t lanes = 16;
#pragma omp parallel for num_threads(threads)
  for (Id first = 0; first < count; first += Id{lanes}) {
    using Lanes = std::array<float, lanes>;
    Lanes x, y, z;
    Lanes sumX{}, sumY{}, sumZ{};
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const teams::Body& body = (bodies + first)[lane];
      x[lane] = body.X;
      y[lane] = body.Y;
      z[lane] = body.Z;
    }
    for (Id at = 0; at < count; ++at) {
      const teams::Body source = bodies[at];
#pragma omp simd
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        const float dx = source.X - x[lane];
        const float dy = source.Y - y[lane];
        const float dz = source.Z - z[lane];
        const float inverse =
            teams::ReciprocalRoot(teams::SofteningSquared + dx * dx + dy * dy + dz * dz);
        const float scale = source.Mass * inverse * (inverse * inverse);
        sumX[lane] += scale * dx;
        sumY[lane] += scale * dy;
        sumZ[lane] += scale * dz;
      }
    }
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      (pulls + first)[lane] = {sumX[lane], sumY[lane], sumZ[lane]};
    }
  }
}

template <int Height>
void SolveInSlices(int threads, const SparseSystem& system, int iterations) {
  // Each dot product has a number of its own to add to.
  std::vector<double> products(2 * static_cast<std::size_t>(iterations) + 1);
#pragma omp parallel num_threads(threads)
  {
    const SparseSystem s = system;
    auto addUp = [next = products.data()](double own) mutable {
#pragma omp atomic
      *next += own;
#pragma omp barrier
      return *next++;
    };
    const Id first = Id{s.Rows} * omp_get_thread_num() / omp_get_num_threads();
    const Id end = Id{s.Rows} * (omp_get_thread_num() + 1) / omp_get_num_threads();
    double own = 0;
#pragma omp simd reduction(+ : own)
    for (Id row = first; row < end; ++row) {
      s.X[row] = 0;
      s.R[row] = s.P[row] = s.B[row];
      own += s.B[row] * s.B[row];
    }
    double rr = addUp(own);
    for (int iteration = 0; iteration < iterations; ++iteration) {
      own = 0;
#pragma omp for schedule(static) nowait
      for (int slice = 0; slice < s.Rows / Height; ++slice) {
        std::array<double, std::size_t{Height}> storage{};
        double* const sums = storage.data();
        for (Id entry = s.Starts[slice]; entry < s.Starts[slice + 1]; entry += Height) {
          for (int lane = 0; lane < Height; ++lane) {
            sums[lane] += s.Values[entry + lane] * s.P[s.Columns[entry + lane]];
          }
        }
        for (int lane = 0; lane < Height; ++lane) {
          s.Q[slice * Height + lane] = sums[lane];
          own += s.P[slice * Height + lane] * sums[lane];
        }
      }
      const double pq = addUp(own);
      const double alpha = pq != 0 ? rr / pq : 0;
      own = 0;
#pragma omp simd reduction(+ : own)
      for (Id row = first; row < end; ++row) {
        s.X[row] += alpha * s.P[row];
        s.R[row] -= alpha * s.Q[row];
        own += s.R[row] * s.R[row];
      }
      const double oldRr = std::exchange(rr, addUp(own));
      const double beta = oldRr != 0 ? rr / oldRr : 0;
#pragma omp simd
      for (Id row = first; row < end; ++row) {
        s.P[row] = s.R[row] + beta * s.P[row];
      }
#pragma omp barrier
    }
  }
}

template void SolveInSlices<1>(int, const SparseSystem&, int);
template void SolveInSlices<8>(int, const SparseSystem&, int);

} // namespace benchmarks

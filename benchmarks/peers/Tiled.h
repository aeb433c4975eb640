#pragma once

// The OpenMP peers of the cases that Berth writes with teams or recordings, and of the solver.

#include <examples/teams/Body.h>

#include <array>
#include <cstdint>

namespace benchmarks {

using framework::Id;

/// Both take a square matrix whose side is a power of two, and at least 32.
void TransposeInBlocks(int threads, Id side, float* out, const float* in);
void TransposeThroughBuffer(int threads, Id side, float* out, const float* in);

struct TriadArrays {
  float* Out;
  const float* A;
  const float* B;
};
using Triads = std::array<TriadArrays, 6>;

/// Both run the triads in order. The first has a parallel region for each, and the second one for
/// all, which goes tile by tile.
void RunTriadsInLoops(int threads, Id count, const Triads& triads);
void RunTriadsInTiles(int threads, Id count, const Triads& triads);

void SumRows(int threads, Id rows, Id width, float* out, const float* in);

/// `count` is a multiple of 16.
void FindPulls(int threads, Id count, teams::Acceleration* pulls, const teams::Body* bodies);

/// A x = b with A in the sliced ELLPACK format, and the vectors of the conjugate-gradient method.
struct SparseSystem {
  int Rows;
  const std::int32_t* Starts;
  const std::int32_t* Columns;
  const double* Values;
  const double* B;
  double *X, *R, *P, *Q;
};

/// Does conjugate-gradient iterations from x = 0, in one parallel region. A slice has `Height`
/// rows, which is 1 or 8, and divides the rows.
template <int Height>
void SolveInSlices(int threads, const SparseSystem& system, int iterations);

} // namespace benchmarks

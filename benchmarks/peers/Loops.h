#pragma once

// The inner loops of the host's peers.

#include "Peer.h"

namespace benchmarks {

inline void TriadLoop(Id begin, Id end, float* __restrict out, const float* a, const float* b) {
  for (Id index = begin; index < end; ++index) {
    out[index] = a[index] + TriadScale * b[index];
  }
}

inline void StencilRow(Id y, Id z, Id side, float* __restrict out, const float* in) {
  const Id row = side * (y + side * z);
  for (Id x = 1; x < side - 1; ++x) {
    out[row + x] = Smooth(in + row + x, side, side * side);
  }
}

inline Key ScanLoop(Id begin, Id end, Key total, Key* __restrict out, const Key* in) {
  for (Id index = begin; index < end; ++index) {
    out[index] = total;
    total += in[index];
  }
  return total;
}

} // namespace benchmarks

#pragma once

// What an expert would write by hand for each case, with no help from Berth.

#include <framework/Types.h>

#include <functional>
#include <string>
#include <vector>

namespace benchmarks {

using framework::Id;
using Key = std::uint32_t;

inline constexpr float TriadScale = 3;

/// The stencil at one cell of a cube. Cells on the faces are not computed.
BERTH_EXEC inline float Smooth(const float* cell, Id row, Id layer) {
  return 0.25F * cell[0] +
         0.125F * (cell[-1] + cell[1] + cell[-row] + cell[row] + cell[-layer] + cell[layer]);
}

/// The cases that one way of programming takes part in. Each returns once its work is done.
struct Peer {
  std::string Name;
  std::function<void(Id count, float* out, const float* a, const float* b)> Triad{};
  std::function<void(Id count, float* out, const std::uint8_t* in)> Widen{};
  std::function<void(Id side, float* out, const float* in)> Stencil{};
  std::function<void(Id count, float* out, const float* in)> Copy{};
  std::function<float(Id count, const float* in)> Reduce{};
  /// Exclusive.
  std::function<void(Id count, Key* out, const Key* in)> Scan{};
  std::function<void(Id count, Key* keys)> Sort{};
  /// Queues an empty kernel, and does not wait.
  std::function<void()> Launch{};
  std::function<void()> Wait{};
};

Peer MakePlainPeer();
Peer MakeTbbPeer(int threads);
Peer MakeOpenMpPeer(int threads);
std::vector<Peer> MakeCudaPeers();

/// The storage that CUB needs besides the input and the output.
Id CountCubScanBytes(Id count);
Id CountCubSortBytes(Id count);

/// Throws unless a call of the CUDA runtime gave `cudaSuccess`.
void RequireCudaSuccess(int status);

} // namespace benchmarks

#include "Loops.h"

namespace benchmarks {

Peer MakePlainPeer() {
  return {.Name = "a plain loop",
          .Triad = [](Id count, float* out, const float* a,
                      const float* b) { TriadLoop(0, count, out, a, b); },
          .Launch = [] {},
          .Wait = [] {}};
}

} // namespace benchmarks

#pragma once

#include "Results.h"

namespace benchmarks {

struct Effort {
  Size Elements{27};
  /// The contenders take turns, so that a drifting machine treats them alike.
  int Rounds = 7;
  /// The least that each is timed for in one round.
  double Seconds = 0.1;
};

/// Checks every contender of a case on the current device, and then measures them.
/// Throws `cont::Error` if one gives a wrong result.
Result Measure(const Case& which, const Effort& effort);

} // namespace benchmarks

#pragma once

// Finds which calls of a recording depend on which, from their ranges alone.

#include <framework/worklet/internal/array/ByteRange.h>

#include <span>
#include <vector>

namespace framework::worklet::internal {

/// All that one call does with arrays.
struct Footprint {
  struct Range {
    const void* Array;
    ByteRange Bytes;
    bool Writes;
  };

  std::vector<Range> Ranges;
  /// The call's number of indices if each uses only its own element of every range, or else 0.
  Id Elements = 0;
};

/// A GPU runs about this many small kernels at once.
inline constexpr std::size_t MaxBranches = 16;

/// The place of one call among the others.
struct Dependencies {
  /// Two calls of one stage are independent, or else meet only element for element. A call depends
  /// on none of a later stage.
  Id Stage = 0;
  /// The calls of a branch run one after another. It is less than `MaxBranches`.
  std::size_t Branch = 0;
  /// The earlier calls that it must follow, at most one of each branch. Through them, it follows
  /// all that it depends on.
  std::vector<std::size_t> After{};
};

/// A call depends on an earlier one if they share a byte that either writes. To keep the time about
/// linear, a few more are added: where many calls read the same bytes, and where branches run out.
std::vector<Dependencies> FindDependencies(std::span<const Footprint> calls);

} // namespace framework::worklet::internal

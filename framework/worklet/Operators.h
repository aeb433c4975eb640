#pragma once

#include <framework/Types.h>

namespace framework::worklet {

/// For `Reduce` and the scans, beside `std::plus<>` and the standard library's other operators.
struct Minimum {
  /// The lesser.
  template <typename T>
  BERTH_EXEC constexpr T operator()(const T& one, const T& other) const {
    return other < one ? other : one;
  }
};

/// For `Reduce` and the scans.
struct Maximum {
  /// The greater.
  template <typename T>
  BERTH_EXEC constexpr T operator()(const T& one, const T& other) const {
    return one < other ? other : one;
  }
};

} // namespace framework::worklet

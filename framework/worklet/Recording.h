#pragma once

#include <framework/worklet/internal/common/FunctionRef.h>

#include <memory>

namespace framework::worklet {

namespace internal {
class RecordedCalls;
}

/// The order in which a recording may run its calls.
enum class Order {
  /// One after another, as they were made.
  AsRecorded,
  /// Any order that gives the same results, if the calls depend on each other only through the
  /// arrays and grids that are passed to them. Independent calls then run side by side, and on the
  /// host a run of `Map`s goes through the cache tile by tile.
  ByArrays
};

/// A shared handle to a sequence of calls that can be run any number of times. It keeps their
/// arrays alive, and holds copies of their worklets and other values.
class Recording {
public:
  /// A recording of no calls.
  Recording() = default;
  // There are no moves, so that a handle never loses its calls.
  /// Makes another handle to the same calls.
  Recording(const Recording&) = default;
  /// Makes this a handle to the other's calls.
  Recording& operator=(const Recording&) = default;
  ~Recording() = default;
  /// Users get recordings from `Record`.
  explicit Recording(internal::FunctionRef<void()> calls, Order order = Order::AsRecorded);

  /// Runs the calls on the current device and queue, on the arrays' present elements. On a GPU they
  /// are queued as one graph, which the first run on that device builds. On the host they share one
  /// parallel region.
  /// Throws `cont::ErrorBadValue` if one of the arrays has changed its size.
  void Run() const;

private:
  std::shared_ptr<internal::RecordedCalls> Calls;
};

/// Calls `calls()` once, and records this thread's calls of worklets and algorithms in it instead
/// of running them. An output of another size gets its size at once, and holds zeros until a run.
/// Throws `cont::ErrorExecution` for a call that must wait, such as `Reduce` or `ToVector`.
template <typename Calls>
[[nodiscard]] Recording Record(Calls&& calls) { // NOLINT(cppcoreguidelines-missing-std-forward)
  return Recording([&] { calls(); });
}

/// Records the calls that `calls()` makes, to be run in `order`. With `Order::ByArrays`, worklets
/// must not meet through pointers, globals or two arrays that wrap the same memory.
template <typename Calls>
[[nodiscard]] Recording Record(Order order,
                               Calls&& calls) { // NOLINT(cppcoreguidelines-missing-std-forward)
  return Recording([&] { calls(); }, order);
}

} // namespace framework::worklet

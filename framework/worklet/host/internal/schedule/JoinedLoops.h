#pragma once

#include <framework/worklet/host/internal/schedule/Runner.h>

#include <optional>

namespace framework::worklet::host::internal {

/// Runs the loops of several calls as one, with no barrier between them. A thread takes the same
/// fraction of each.
///
/// A loop's body lies on the stack of its call. So a call that reaches its loop makes the next call
/// from there, and the last one runs all of the loops.
class JoinedLoops : framework::internal::NonCopyable {
public:
  /// Each call takes a few kilobytes of the stack.
  static constexpr std::size_t MaxCalls = 16;

  /// `makeCall(n, loops)` makes call `n`, with a loop that is joined to `loops`.
  using CallMaker = worklet::internal::FunctionRef<void(std::size_t, JoinedLoops&)>;

  /// The first `tiledCalls` of the calls go through the cache tile by tile, in order, so one of
  /// them may use an element that an earlier one has at the same index. All others are independent.
  static void Run(const Loop& loop, CostEstimate& estimate, std::size_t calls,
                  std::size_t tiledCalls, CallMaker makeCall);

  /// Takes the loop of the present call, and returns when all of the loops have run.
  void Add(const Runner& runner);

private:
  JoinedLoops(const Loop& loop, CostEstimate& estimate, std::size_t calls, std::size_t tiledCalls,
              CallMaker makeCall)
      : Threads(loop),
        Estimate(estimate),
        Calls(calls),
        TiledCalls(tiledCalls),
        MakeCall(makeCall) {}

  void Continue();
  void RunPiece(std::size_t firstCall, std::size_t endCall, Id begin, Id end) const;

  const Loop& Threads;
  CostEstimate& Estimate;
  std::size_t Calls;
  std::size_t TiledCalls;
  CallMaker MakeCall;
  std::size_t NextCall = 0;
  bool HasRun = false;
  /// The most grains that a loop has.
  Id Grains = 0;
  /// A call with an empty range has no loop.
  std::array<std::optional<Runner>, MaxCalls> Runners;
};

} // namespace framework::worklet::host::internal

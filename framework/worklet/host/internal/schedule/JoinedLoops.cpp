#include <framework/worklet/host/internal/schedule/JoinedLoops.h>

#include <utility>

namespace framework::worklet::host::internal {

void JoinedLoops::Run(const Loop& loop, CostEstimate& estimate, std::size_t calls,
                      std::size_t tiledCalls, CallMaker makeCall) {
  JoinedLoops(loop, estimate, calls, tiledCalls, makeCall).Continue();
}

void JoinedLoops::Add(const Runner& runner) {
  Runners[NextCall - 1] = runner;
  Grains = std::max(Grains, runner.GetGrains());
  Continue();
}

void JoinedLoops::Continue() {
  while (NextCall < Calls) {
    MakeCall(NextCall++, *this);
  }
  if (std::exchange(HasRun, true)) {
    return;
  }
  Threads.Run(Grains, Estimate, [this](Id begin, Id end) {
    // The tiles of three arrays of floats fit in a level 1 cache, and far wider ones in a level 2.
    constexpr Id tileSize = 2048;
    for (Id tile = begin; TiledCalls > 0 && tile < end; tile += tileSize) {
      RunPiece(0, TiledCalls, tile, std::min(tile + tileSize, end));
    }
    RunPiece(TiledCalls, Calls, begin, end);
  });
}

void JoinedLoops::RunPiece(std::size_t firstCall, std::size_t endCall, Id begin, Id end) const {
  for (std::size_t call = firstCall; call < endCall; ++call) {
    if (const std::optional<Runner>& runner = Runners[call]) {
      const auto scale = [&, own = runner->GetGrains()](Id grain) {
        return own == Grains ? grain : static_cast<Id>(__int128_t{grain} * own / Grains);
      };
      runner->RunAsMember(scale(begin), scale(end));
    }
  }
}

} // namespace framework::worklet::host::internal

// Recordings beside loops and graphs that are written by hand. Where an expert could write either
// the plain form or a better one, each is the peer of a case of its own.

#include "../peers/Tiled.h"
#include "Arrays.h"
#include "Solver.h"

#include <framework/worklet/Map.h>
#include <framework/worklet/Recording.h>

#if BERTH_HAS_KERNELS
#include "AddOne.h"
#endif

namespace benchmarks {
namespace {

Contender FromRecording(const std::function<void()>& calls) {
  return Timed(
      "Berth", [recording = Record(Order::ByArrays, calls)] { recording.Run(); }, &Synchronize);
}

struct ScaledSum {
  BERTH_EXEC float operator()(float a, float b) const { return a + TriadScale * b; }
};

/// Each triad needs the result of the one before. Together they read one array, and write two.
template <bool IsBesideTiles>
Trial PrepareSixTriads(Size size) {
  const Id count = size.GetCount();
  const std::array arrays{GetOutput<float>(count), Array<float>(count), GetInput<float>(count)};
  // The output and the inputs of each triad, as places in `arrays`.
  constexpr std::array<std::array<std::size_t, 3>, 6> places{
      {{1, 2, 2}, {0, 1, 2}, {1, 0, 2}, {0, 1, 2}, {1, 0, 2}, {0, 1, 2}}};
  Triads triads{};
  std::ranges::transform(places, triads.begin(), [&](const auto& at) {
    return TriadArrays{LocateOutput(arrays[at[0]]), LocateInput(arrays[at[1]]),
                       LocateInput(arrays[at[2]])};
  });
  const auto calls = [&] {
    for (const auto& [out, a, b] : places) {
      Map(ScaledSum(), arrays[out], arrays[a], arrays[b]);
    }
  };
  const auto threads = static_cast<int>(cont::CurrentThreads());
  const auto byHand = [=] {
    (IsBesideTiles ? RunTriadsInTiles : RunTriadsInLoops)(threads, count, triads);
  };
  const char* const loops = threads > 1 ? "six OpenMP loops" : "six plain loops";
  const auto isRight = [](Id at, const float* found, const float* given) {
    return found[at] == (1 + 6 * TriadScale) * given[at];
  };
  return {
      {FromRecording(calls), Timed(IsBesideTiles ? "one region, tiled by hand" : loops, byHand)},
      CheckEach(isRight, arrays[0], arrays[2])};
}

#if BERTH_HAS_KERNELS
/// A contender that launches a graph of what `queueWork` puts on a stream, and waits at the end.
Contender FromGraph(const std::string& name, const std::function<void(cudaStream_t)>& queueWork) {
  const auto stream = CreateStream();
  cudaGraph_t graph = nullptr;
  Require(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeRelaxed));
  queueWork(stream.get());
  Require(cudaStreamEndCapture(stream.get(), &graph));
  cudaGraphExec_t made = nullptr;
  Require(cudaGraphInstantiateWithFlags(&made, graph, 0));
  Require(cudaGraphDestroy(graph));
  const std::shared_ptr<CUgraphExec_st> executable(made, &cudaGraphExecDestroy);
  // The copy of `queueWork` keeps its memory alive.
  return Timed(
      name,
      [executable, stream, queueWork] { Require(cudaGraphLaunch(executable.get(), stream.get())); },
      &WaitForGpu);
}

Trial PrepareStep(Size /*size*/) {
  constexpr Id count = 4096;
  constexpr int kernels = 20;
  const auto in = GetInput<float>(count);
  const Array<float> out(count);
  const auto calls = [=] {
    for (int kernel = 0; kernel < kernels; ++kernel) {
      Map(AddOne(), out, kernel == 0 ? in : out);
    }
  };
  const auto byHand = [from = LocateInput(in), to = LocateOutput(out)](cudaStream_t stream) {
    for (int kernel = 0; kernel < kernels; ++kernel) {
      LaunchByHand(AddOne(), count, to, kernel == 0 ? from : to, stream);
    }
  };
  return {{FromRecording(calls), FromGraph("a graph by hand", byHand),
           Timed("Berth, not recorded", calls, &Synchronize)},
          CheckAdded(kernels, out, in)};
}

/// Makes the work that `follower` gets from now on wait for all that `leader` holds.
void Follow(cudaStream_t follower, cudaStream_t leader) {
  cudaEvent_t event = nullptr;
  Require(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  Require(cudaEventRecord(event, leader));
  Require(cudaStreamWaitEvent(follower, event));
  Require(cudaEventDestroy(event));
}

template <bool IsBesideBranches>
Trial PrepareFourSlices(Size /*size*/) {
  constexpr Id count = 4096;
  constexpr int kernels = 6;
  const auto in = GetInput<float>(4 * count);
  const Array<float> out(4 * count);
  const auto calls = [=] {
    for (Id first = 0; first < out.GetSize(); first += count) {
      for (int kernel = 0; kernel < kernels; ++kernel) {
        Map(AddOne(), out.Slice(first, count), (kernel == 0 ? in : out).Slice(first, count));
      }
    }
  };
  const auto byHand = [from = LocateInput(in), to = LocateOutput(out),
                       branches = std::array{CreateStream(), CreateStream(), CreateStream(),
                                             CreateStream()}](cudaStream_t stream) {
    for (Id first = 0; const auto& own : branches) {
      cudaStream_t branch = IsBesideBranches ? own.get() : stream;
      Follow(own.get(), stream);
      for (int kernel = 0; kernel < kernels; ++kernel) {
        LaunchByHand(AddOne(), count, to + first, (kernel == 0 ? from : to) + first, branch);
      }
      first += count;
    }
    for (const auto& own : branches) {
      Follow(stream, own.get());
    }
  };
  return {{FromRecording(calls),
           FromGraph(IsBesideBranches ? "a graph with branches" : "a straight graph", byHand)},
          CheckAdded(kernels, out, in)};
}

const Registration GpuCases{
    {{"cuda"}, "recorded step of 20 worklets", PrepareStep, CostAtMost(1.05)},
    {{"cuda"}, "recorded slices, over a line", PrepareFourSlices<false>, CostAtMost(0.6)},
    {{"cuda"}, "recorded slices, over branches", PrepareFourSlices<true>, CostAtMost(1.1)}};
#endif

Trial PrepareRecordedSolver(Size size) {
  const SolverTrial solver = PrepareSolver(GetSmallSolverSide(size));
  Trial trial{{FromRecording(solver.Solve)}, solver.Result};
  for (const SolverTrial::HostPeer& peer : solver.HostPeers) {
    trial.Contenders.push_back(Timed(peer.Name, peer.Solve));
  }
#if BERTH_HAS_KERNELS
  for (const SolverTrial::GpuPeer& peer : solver.GpuPeers) {
    trial.Contenders.push_back(FromGraph(peer.Name + ", in a graph", peer.Solve));
  }
#endif
  return trial;
}

constexpr std::string_view OverLoops = "recorded triads, over loops";
constexpr std::string_view OverTiles = "recorded triads, over tiles";

const Registration Cases{
    {{"cuda"}, "recorded conjugate gradient", PrepareRecordedSolver, CostAtMost(1.15)},
    {{"tbb", "openmp"}, "recorded conjugate gradient", PrepareRecordedSolver, CostAtMost(1.05)},
    {{"tbb", "openmp"}, OverLoops, PrepareSixTriads<false>, {}, CostAtMost(0.5), "seconds", {{16}}},
    {{"tbb", "openmp"},
     OverLoops,
     PrepareSixTriads<false>,
     {},
     CostAtMost(0.4),
     "seconds",
     {{22}, {26}}},
    {{"serial"}, OverLoops, PrepareSixTriads<false>, {}, CostAtMost(0.6), "seconds", {{26}}},
    {{"tbb", "openmp"},
     OverTiles,
     PrepareSixTriads<true>,
     {},
     CostAtMost(1.25),
     "seconds",
     {{16}, {22}, {26}}},
    {{"serial"}, OverTiles, PrepareSixTriads<true>, {}, NoTarget, "seconds", {{26}}}};

} // namespace
} // namespace benchmarks

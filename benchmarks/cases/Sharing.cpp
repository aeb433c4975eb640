// Queues beside streams, and a part of a GPU beside a busy rest.

#include "AddOne.h"

#include <framework/cont/Split.h>
#include <framework/worklet/Map.h>
#include <framework/worklet/Queue.h>

#include <array>
#include <deque>

namespace benchmarks {
namespace {

Trial PreparePipeline(Size size) {
  constexpr Id chunks = 24;
  constexpr std::size_t lanes = 3;
  const Id chunk = std::clamp<Id>(size.GetCount() / 16, BlockThreads, Id{1} << 23);
  const auto in = Array<float>::Pinned(chunks * chunk);
  const auto out = Array<float>::Pinned(chunks * chunk);
  GetInput<float>(chunks * chunk)
      .CopyTo(std::span(in.WriteHost().begin(), static_cast<std::size_t>(in.GetSize())));

  const auto withQueues = [=, queues = std::array<Queue, lanes>()] {
    std::ignore = in.WriteHost(); // The input is new, so all of it must be uploaded again.
    for (Id index = 0; index < chunks; ++index) {
      const ScopedQueue scope(queues[static_cast<std::size_t>(index) % lanes]);
      Map(AddOne(), out.Slice(index * chunk, chunk), in.Slice(index * chunk, chunk));
      CopyToHostAsync(out.Slice(index * chunk, chunk));
    }
    std::ignore = out.ReadHost();
  };

  // The peer has memory from cudaHostAlloc, and each stream reuses one buffer on the GPU.
  const auto bytes = static_cast<std::size_t>(chunk) * sizeof(float);
  const auto from = std::static_pointer_cast<float>(AllocatePinned(chunks * bytes));
  const auto to = std::static_pointer_cast<float>(AllocatePinned(chunks * bytes));
  const std::span received(to.get(), static_cast<std::size_t>(chunks * chunk));
  in.CopyTo({from.get(), received.size()});
  const auto isChecked = std::make_shared<bool>(false);
  const auto withStreams = [=, streams = std::array{CreateStream(), CreateStream(), CreateStream()},
                            buffers = AllocateOnGpu(lanes * bytes), kept = to] {
    for (Id index = 0; index < chunks; ++index) {
      const std::size_t lane = static_cast<std::size_t>(index) % lanes;
      cudaStream_t stream = streams[lane].get();
      float* const buffer = static_cast<float*>(buffers.get()) + static_cast<Id>(lane) * chunk;
      Require(
          cudaMemcpyAsync(buffer, from.get() + index * chunk, bytes, cudaMemcpyDefault, stream));
      LaunchByHand(AddOne(), chunk, buffer, buffer, stream);
      Require(
          cudaMemcpyAsync(kept.get() + index * chunk, buffer, bytes, cudaMemcpyDefault, stream));
    }
    WaitForGpu();
    if (*isChecked) {
      std::ranges::copy(received, out.WriteHost().begin());
    }
  };

  const Check added = CheckAdded(1, out, in);
  const auto spoil = [=] {
    added.Spoil();
    std::ranges::fill(received, NAN);
    *isChecked = true;
  };
  const auto isRight = [=] {
    *isChecked = false;
    return added.IsRight();
  };
  return {{Timed("Berth", withQueues), Timed("streams and pinned memory", withStreams)},
          {spoil, isRight}};
}

/// Adds `Count` to its element, in a chain of that many multiply-adds.
struct Chain {
  int Count;
  float One = 1;

  BERTH_EXEC float operator()(float value) const {
    for (int step = 0; step < Count; ++step) {
      value = value * One + 1;
    }
    return value;
  }
};

/// With `IsBoundByMemory`, the rest of the GPU streams through memory instead of computing.
template <bool IsBoundByMemory>
Trial PreparePart(Size size) {
  const cont::Parts parts = cont::Split(cont::CurrentDevice(), 16);
  const auto makeQueue = [](cont::Device device) {
    const cont::ScopedDevice scope(device);
    return Queue();
  };
  const Queue small = makeQueue(parts.Part);
  const Queue large = makeQueue(parts.Rest);

  const Array<float> busy(IsBoundByMemory ? size.GetCount() : size.GetCount() / 128 + 1);
  const auto queueLoad = [=] {
    const ScopedQueue scope(large);
    if constexpr (IsBoundByMemory) {
      for (int pass = 0; pass < 8; ++pass) {
        Map(AddOne(), busy, busy);
      }
    } else {
      Map(Chain{50'000}, busy, busy);
    }
    return large.RecordEvent();
  };

  // This takes about 15 µs on 16 multiprocessors of an H100.
  constexpr Id count = Id{1} << 17;
  constexpr Chain work{256};
  const auto in = GetInput<float>(count);
  const Array<float> out(count);
  const auto withBerth = [=] {
    Map(work, out, in);
    small.Wait();
  };
  const auto onPart = [=](const Contender& timed) -> Contender {
    return {timed.Name, [=](Id calls) {
              const ScopedQueue scope(small);
              return timed.Run(calls);
            }};
  };
  const auto besideLoad = [=](Id calls) {
    std::deque<Event> queued{queueLoad(), queueLoad(), queueLoad()};
    queued.front().Wait();
    double seconds = 0;
    for (Id call = 0; call < calls; ++call) {
      if (queued.front().IsDone()) {
        queued.pop_front();
        queued.push_back(queueLoad());
      }
      seconds += Time(withBerth);
    }
    large.Wait();
    return seconds;
  };
  cudaStream_t stream = nullptr;
  {
    const ScopedQueue scope(small);
    stream = cuda::CurrentStream();
  }
  const auto byHand = [=, from = LocateInput(in), to = LocateOutput(out)] {
    LaunchByHand(work, count, to, from, stream);
    Require(cudaStreamSynchronize(stream));
  };
  return {{onPart({"Berth", besideLoad}), onPart(Timed("Berth on the idle part", withBerth)),
           onPart(Timed("<<<>>> on the idle part", byHand))},
          CheckAdded(work.Count, out, in)};
}

const Registration Cases{
    {{"cuda"}, "chunks through queues", PreparePipeline, CostAtMost(1.05)},
    {{"cuda"}, "on a part, beside arithmetic", PreparePart<false>, CostAtMost(1.2)},
    {{"cuda"}, "on a part, beside memory traffic", PreparePart<true>, NoTarget}};

} // namespace
} // namespace benchmarks

// Overlaps the upload, the work and the download of chunks, and then replays a recorded step.

#include <framework/cont/Initialize.h>
#include <framework/worklet/Map.h>
#include <framework/worklet/Queue.h>
#include <framework/worklet/Recording.h>

#include <array>
#include <iostream>

namespace worklet = framework::worklet;
using framework::Id;

struct Twice {
  BERTH_EXEC float operator()(float value) const { return 2 * value; }
};

int main(int argc, char** argv) {
  framework::cont::InitializeOrExit(argc, argv);
  constexpr Id chunks = 8;
  constexpr Id chunkSize = 1 << 16;

  const auto input = worklet::Array<float>::Pinned(chunks * chunkSize);
  const auto output = worklet::Array<float>::Pinned(chunks * chunkSize);
  std::ranges::fill(input.WriteHost(), 1.5F);

  const std::array<worklet::Queue, 3> queues;
  std::vector<worklet::Event> arrivals;
  for (Id chunk = 0; chunk < chunks; ++chunk) {
    const worklet::ScopedQueue scope(queues[static_cast<std::size_t>(chunk % 3)]);
    const worklet::Array<float> result = output.Slice(chunk * chunkSize, chunkSize);
    worklet::Map(Twice(), result, input.Slice(chunk * chunkSize, chunkSize)); // uploads first
    arrivals.push_back(worklet::CopyToHostAsync(result));
  }
  arrivals.front().Wait(); // The first chunk is here, while the others may still be on their way.
  std::cout << "first: " << output.Slice(0, chunkSize).ReadHost()[0] << '\n';

  const worklet::Array<float> spare;
  const worklet::Recording step = worklet::Record(worklet::Order::ByArrays, [&] {
    worklet::Map(Twice(), spare, output);
    worklet::Map(Twice(), output, spare);
  }); // Nothing has run yet.
  for (int round = 0; round < 3; ++round) {
    step.Run();
  }
  std::cout << "last: " << output.ToVector().back() << '\n';
}

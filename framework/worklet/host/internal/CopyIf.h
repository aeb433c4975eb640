#pragma once

#include <framework/worklet/host/internal/Loop.h>
#include <framework/worklet/host/internal/Tiles.h>

#include <numeric>
#include <vector>

namespace framework::worklet::host::internal {

/// Counts, then copies, so that `makeOutput(kept)` is asked for exactly the room that is needed.
template <typename T, typename Predicate, typename MakeOutput>
void CopyIf(const Loop& loop, Id count, const T* input, const Predicate& keeps,
            MakeOutput makeOutput) {
  const Tiles tiles(count, 16384, 1024);
  std::vector<Id> storage(static_cast<std::size_t>(tiles.Count) + 1);
  Id* const places = storage.data();
  loop.Run(tiles.Count, tiles.Each([&](Id tile, Id begin, Id end) {
    places[tile + 1] = std::count_if(input + begin, input + end, keeps);
  }));
  std::partial_sum(storage.begin(), storage.end(), storage.begin());

  T* const output = makeOutput(storage.back());
  loop.Run(tiles.Count, tiles.Each([&](Id tile, Id begin, Id end) {
    // Every element is written and only a kept one stays, which leaves no branch to mispredict.
    for (Id place = places[tile], stop = places[tile + 1]; place < stop && begin < end; ++begin) {
      output[place] = input[begin];
      place += keeps(input[begin]) ? 1 : 0;
    }
  }));
}

} // namespace framework::worklet::host::internal

#pragma once

#include <framework/worklet/host/internal/Loop.h>
#include <framework/worklet/host/internal/Tiles.h>

#include <vector>

namespace framework::worklet::host::internal {

/// Adds to `counts`. Each tile counts on its own, and has enough elements to be worth merging.
template <typename Source>
void Histogram(const Loop& loop, Id count, const Source& binAt, Id bins, Id* counts) {
  const Tiles tiles(count, std::max<Id>(16384, 8 * bins), 1024);
  loop.Run(tiles.Count, tiles.Each([&](Id /*tile*/, Id begin, Id end) {
    std::vector<Id> storage(tiles.Count > 1 ? static_cast<std::size_t>(bins) : 0);
    Id* const own = storage.empty() ? counts : storage.data();
    for (const Source source = binAt; begin < end; ++begin) {
      if (const Id bin = source(begin); bin >= 0 && bin < bins) {
        ++own[bin];
      }
    }
    for (Id bin = 0; bin < std::ssize(storage); ++bin) {
      std::atomic_ref(counts[bin]).fetch_add(own[bin], std::memory_order_relaxed);
    }
  }));
}

} // namespace framework::worklet::host::internal

#pragma once

// The scan passes over memory once. A thread totals a tile, adds up the totals of the earlier
// tiles, and then scans the tile while it is still in its cache.

#include <framework/worklet/host/internal/algorithms/Reduce.h>
#include <framework/worklet/host/internal/algorithms/ScanSums.h>

#include <atomic>
#include <optional>
#include <thread>
#include <vector>

namespace framework::worklet::host::internal {

/// Returns the running value after the tile.
template <bool IsInclusive, typename T, typename Source, typename Out, typename Operator>
T ScanTile(Id begin, Id end, const Source source, Out* output, const std::optional<T>& before,
           const worklet::internal::Closed<T, Operator> combine) {
  if constexpr ((std::is_same_v<T, std::int32_t> || std::is_same_v<T, std::uint32_t>) &&
                std::is_same_v<Source, worklet::internal::Elements<T, T>> &&
                std::is_same_v<Out, T> && worklet::internal::IsSum<Operator, T>) {
    return static_cast<T>(ScanSums(reinterpret_cast<const std::uint32_t*>(source.Data + begin),
                                   reinterpret_cast<std::uint32_t*>(output + begin), end - begin,
                                   static_cast<std::uint32_t>(before.value_or(0)), IsInclusive));
  } else {
    T running = before ? *before : source(begin);
    if (!before) {
      output[begin++] = static_cast<Out>(running);
    }
    for (; begin < end; ++begin) {
      const T next = combine(running, source(begin));
      output[begin] = static_cast<Out>(IsInclusive ? next : running);
      running = next;
    }
    return running;
  }
}

/// The tiles of one scan, which any thread may take. Totals are always added from the left, so the
/// result does not depend on who adds them.
template <typename T>
class ScannedTiles {
public:
  ScannedTiles(Id count, const std::optional<T>& initial)
      : Slots(static_cast<std::size_t>(count)), Initial(initial) {}

  /// Unless another thread has taken the tile, calls `total(tile)`, and then `scan(tile, before)`.
  template <typename Total, typename Scan, typename Operator>
  void Take(Id tile, const Total& total, const Scan& scan, const Operator& combine) {
    Slot* const slots = Slots.data();
    if (Stage free = Free; HasFailed || !slots[tile].Reached.compare_exchange_strong(free, Taken)) {
      return;
    }
    slots[tile].Total = total(tile);
    slots[tile].Reached.store(HasTotal, std::memory_order_release);
    Id known = tile - 1;
    for (int spins = 0; known >= 0;) {
      const Stage stage = slots[known].Reached.load(std::memory_order_acquire);
      if (stage == HasRunning) {
        break;
      }
      if (stage == HasTotal) {
        --known;
      } else if (HasFailed) {
        return;
      } else if (++spins > 4000) { // An executor may start that tile's task only after this one.
        stage == Free ? Take(known, total, scan, combine) : std::this_thread::yield();
      }
    }
    std::optional<T> before = known >= 0 ? slots[known].Running : Initial;
    const auto add = [&](Id next) {
      return before ? combine(*before, *slots[next].Total) : *slots[next].Total;
    };
    while (++known < tile) {
      before = add(known);
    }
    slots[tile].Running = add(tile);
    slots[tile].Reached.store(HasRunning, std::memory_order_release);
    scan(tile, before);
  }

  /// Ends all waits, after an exception.
  void Fail() noexcept { HasFailed = true; }

private:
  enum Stage { Free, Taken, HasTotal, HasRunning };

  struct alignas(std::max<std::size_t>(64, alignof(T))) Slot {
    std::atomic<Stage> Reached = Free;
    std::optional<T> Total;
    /// The value after the tile.
    std::optional<T> Running;
  };

  std::vector<Slot> Slots;
  const std::optional<T>& Initial;
  std::atomic<bool> HasFailed = false;
};

/// An exclusive scan has an initial value, and an inclusive one has none.
template <bool IsInclusive, typename T, typename Source, typename Out, typename Operator>
void RunScan(const Loop& loop, std::bool_constant<IsInclusive> /*kind*/, Id count,
             const Source& source, Out* output, std::optional<T> carry,
             const worklet::internal::Closed<T, Operator>& combine) {
  constexpr std::size_t lanes = worklet::internal::IsSum<Operator, T> ? LanesFor<T> : 1;
  // A long array gets tiles that fill the cache, and a shorter one enough tiles for the threads.
  const Id tileBytes = std::clamp(count * Id{sizeof(Out)} / 16, Id{16} << 10, Id{128} << 10);
  const Tiles tiles(count, std::max<Id>(tileBytes / Id{sizeof(Out)}, 1), count);
  const Id threads = tiles.Count > 8 ? loop.GetThreads() : 1;
  if (threads == 1) {
    loop.WithAtMost(1).Run(tiles.Count, tiles.Each([&](Id /*tile*/, Id begin, Id end) {
      carry = ScanTile<IsInclusive>(begin, end, source, output, carry, combine);
    }));
    return;
  }
  const auto total = [&](Id tile) -> T {
    return RunVectorized(Fold<T, lanes>(), tiles.Begin(tile), tiles.End(tile), &source, &combine);
  };
  const auto scan = [&](Id tile, const std::optional<T>& before) {
    ScanTile<IsInclusive>(tiles.Begin(tile), tiles.End(tile), source, output, before, combine);
  };
  ScannedTiles<T> scanned(tiles.Count, carry);
  alignas(128) std::atomic<Id> taken = 0;
  // Tiles must be taken in order, or threads would wait. If they fit the threads' caches, they are
  // dealt out in rounds, so that a thread's share of the loop is always the same tiles.
  const Id rounds = framework::internal::DivideRoundingUp(tiles.Count, threads);
  const bool isDealt = rounds <= 8;
  const Tiles turns(isDealt && rounds > 1 ? rounds * threads * tiles.Size : count, tiles.Size,
                    INT64_MAX);
  const auto scanOneTile = [&, rounds, threads, isDealt](Id turn, Id /*begin*/, Id /*end*/) {
    try {
      if (const Id tile = isDealt ? turn % rounds * threads + turn / rounds : taken++;
          tile < tiles.Count) {
        scanned.Take(tile, total, scan, combine);
      }
    } catch (...) {
      scanned.Fail();
      throw;
    }
  };
  loop.Run(turns.Total, GetCostEstimate<Source, Out, Operator>(), turns.EachByIndex(scanOneTile),
           tiles.Size);
}

} // namespace framework::worklet::host::internal

#pragma once

// Which waiting jobs may start. Every waiter computes this for itself, from the same files, so the
// queue needs no daemon. Nothing here reads a file or a clock. docs/workstations.md has the rules.

#include <framework/cont/internal/claims/Server.h>

namespace framework::cont::internal {

/// The claims on one GPU, as one job sees them.
struct Claims {
  /// The other jobs. A job whose processes have made claims of their own counts once for each.
  Id Others = 0;
  /// The smallest `share` among those that queued, or 0 if none did.
  Id Share = 0;
  /// The memory that those jobs asked for.
  Id ReservedBytes = 0;
  /// The memory that was there for such jobs, when the latest of them started.
  Id ReservableBytes = 0;
  /// The part of `ReservedBytes` that they are known not to have allocated yet.
  Id UnusedBytes = 0;
  /// The time of the latest claim that this job's process made or inherited, if there is one.
  std::optional<Id> Latest{};
  /// The memory that the process asked for, if it made a claim itself.
  std::optional<Id> OwnBytes{};

  /// Returns how much of the memory that is free now is not promised to other jobs.
  [[nodiscard]] Id Discount(Id freeBytes) const;
  /// Returns whether the claims leave room for `job`, whatever else uses the GPU.
  [[nodiscard]] bool LeaveRoomFor(const Waiter& job) const;
};

Claims SumClaims(const std::vector<ClaimEntry>& entries, const Waiter& job);

/// Returns the claim that `job` makes beside `claims`, on a GPU with that much free memory.
ClaimEntry MakeClaim(const Waiter& job, const Claims& claims, Id freeBytes);

/// Why a job cannot take a GPU now. A later one tells more about a job that starts nowhere.
enum class Shortage { None, Hidden, Claims, Kept, Outsider, Full, Memory };

/// What one GPU offers to one waiter.
struct Prospect {
  std::size_t Gpu = 0;
  Shortage Lack = Shortage::None;
  /// Of the GPUs that lack nothing, the job should take those of the lowest cost.
  Id Cost = 0;
  /// For `Shortage::Kept`: the waiter that goes first.
  std::size_t KeptFor = 0;
};

struct Verdict {
  bool Starts = false;
  /// The job's GPUs. Those that lack nothing come first, and the best of them first of all.
  std::vector<Prospect> Prospects{};
  /// The GPUs that no later job may take meanwhile.
  std::vector<std::size_t> Kept{};
  /// What the waiter is to write in its entry.
  Gathering Gathered{};
  /// The number of waiters that were considered before it.
  Id Turn = 0;

  [[nodiscard]] Id CountRoom() const {
    return std::ranges::count(Prospects, Shortage::None, &Prospect::Lack);
  }
};

/// Returns a verdict for each waiter. All that start can do so at the same time.
std::vector<Verdict> Admit(const Server& server);

/// Lists the GPUs that the job may gather, or none if it has to let others pass. After a round, it
/// does so until enough of the holders that it found have ended.
std::vector<std::size_t> ListAttainable(const Server& server, const Waiter& job);

} // namespace framework::cont::internal

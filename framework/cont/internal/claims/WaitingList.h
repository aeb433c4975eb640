#pragma once

// A process's place in the queue of jobs that wait for a GPU. The queue is one ledger for the whole
// machine. A job takes all of its GPUs at once, so that none holds a GPU while it waits.

#include <framework/cont/internal/claims/Requirements.h>

#include <set>

namespace framework::cont::internal {

/// Keeps other jobs from choosing by claims or by memory, until this one has made its claims. The
/// result is empty if that is not possible soon, as when another was suspended while it chose.
LedgerHandle LockChoices(std::chrono::seconds patience = std::chrono::seconds(1));

/// The place is given up on destruction.
class Ticket : framework::internal::NonCopyable {
public:
  /// Does not join the queue.
  Ticket(const Choice& choice, std::vector<Device> suitable, ClaimLife life);
  ~Ticket() { Leave(); }

  /// Joins the queue, or rejoins it at the same place. Throws `Error` if it cannot be written.
  void Join();
  void Leave();

  /// Finds this job's verdict, without the GPUs in `refused`. If the job has not joined the queue,
  /// it counts as the last to arrive.
  void Look(const Lacks& refused);
  /// Shows the others that this process runs, and returns whether another look is worth its cost.
  [[nodiscard]] bool HasNews();
  /// Returns how long to sleep before `HasNews`.
  [[nodiscard]] std::chrono::milliseconds GetPause() const;

  // These are about the last look.

  [[nodiscard]] const Server& GetServer() const noexcept { return Seen; }
  [[nodiscard]] const Waiter& GetJob() const noexcept { return Job; }
  [[nodiscard]] const Verdict& GetVerdict() const noexcept { return Found; }
  /// Returns whether it met a claim that was only half written, and so could not be judged.
  [[nodiscard]] bool SawUnfinishedClaim() const;
  /// Counts the claims that have been made on the device since.
  [[nodiscard]] Id CountNewClaims(Device device) const;

private:
  void Publish();
  void NoteOverdue(const std::vector<Verdict>& verdicts);
  void FindThoseAhead();

  std::vector<Device> Suitable;
  Waiter Job;
  LedgerHandle Entry;
  Server Seen;
  Verdict Found;

  /// The waiters, by arrival, that should have started or begun to gather, and since when.
  std::map<Id, Id> Due;
  /// Those that took too long over that. They count as stopped.
  std::set<Id> Overdue;
  /// The same user's earlier jobs.
  Id Ahead = 0;
  /// One of those, if they are so many that this job cannot start while that one waits.
  std::optional<LedgerEntry> Leader;
};

} // namespace framework::cont::internal

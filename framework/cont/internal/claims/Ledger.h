#pragma once

// A file in which the processes of all users list themselves, with no daemon to look after it.
//
// An entry is a line of text and a lock on one byte. The lock belongs to an open file description,
// so children can inherit it, and the kernel ends it when the last of them ends, however it ends.
// A line without its lock means nothing, so nothing ever needs cleaning up.

#include <framework/support/Processes.h>

#include <chrono>
#include <utility>

namespace framework::cont::internal {

/// Returns `BERTH_CLAIM_DIR`, or else /tmp.
std::string GetClaimDirectory();

/// An open ledger. Its locks are released on destruction, except in a forked child.
class LedgerHandle {
public:
  LedgerHandle() = default;
  /// Opens the file as `support::OpenLockFile` does. On failure it is empty, and `errno` says why.
  LedgerHandle(std::string path, int access);
  LedgerHandle(LedgerHandle&& other) noexcept { std::swap(Open, other.Open); }
  LedgerHandle& operator=(LedgerHandle other) noexcept {
    std::swap(Open, other.Open);
    return *this;
  }
  ~LedgerHandle();

  explicit operator bool() const noexcept { return Open.Descriptor >= 0; }
  [[nodiscard]] int Get() const noexcept { return Open.Descriptor; }

  /// Returns false if there is no file, or it has been deleted, so that others cannot see the lock.
  [[nodiscard]] bool IsVisible() const;
  /// Lets the programs that this process starts inherit the locks.
  void PassOn();
  /// Replaces the fields of the entry that `Ledger::Add` made. Returns whether that succeeded.
  bool Write(const std::vector<std::string>& fields) const; // NOLINT(modernize-use-nodiscard)

private:
  friend class Ledger;

  struct File {
    std::string Path{};
    int Descriptor = -1;
    Id Opener = 0;
    /// The entry's slot, and its line up to the fields.
    Id Slot = 0;
    std::string Head{};
  };

  File Open;
};

/// Who keeps an entry alive, as far as this process may know.
struct Holder {
  std::optional<Id> Process{};
  std::string User{};
  std::string Command{};
};

struct LedgerEntry {
  Id Slot = 0;
  // The other members are empty while the line is being written, or if it could not be.

  /// A result of `Ledger::Now`, which orders the entries and tells them apart.
  Id Time = 0;
  /// The process that made the entry. Its children may outlive it.
  support::ProcessId Owner{};
  std::optional<Id> User{};
  std::vector<std::string> Fields{};
  /// Set for an entry that comes from a snapshot.
  std::optional<Holder> Recorded{};

  static LedgerEntry Parse(std::string_view line);
  [[nodiscard]] std::string ToLine() const;
};

class Ledger {
public:
  static constexpr Id MaxEntries = 1024;

  /// The file has this name, after `berth-`, in the claim directory.
  explicit Ledger(const std::string& name);

  /// Returns the time on a clock that all processes share, in nanoseconds.
  static Id Now();

  /// Lists the live entries, oldest first. A file that cannot be read has none.
  [[nodiscard]] std::vector<LedgerEntry> List() const;

  /// Returns the entry as it is now, or nothing if it has ended.
  [[nodiscard]] std::optional<LedgerEntry> Reread(const LedgerEntry& entry) const;

  /// Adds an entry, which lives as long as the result. A field holds no tab or newline.
  /// Throws `Error` if the file cannot be locked, or is full.
  [[nodiscard]] LedgerHandle Add(Id time, const std::vector<std::string>& fields) const;

  /// Excludes other callers for as long as the result lives. The result is empty if another still
  /// excludes this one after `patience`, or if the file cannot be locked.
  [[nodiscard]] LedgerHandle Lock(std::chrono::milliseconds patience) const;

  /// Returns whether this process, or one that it descends from, keeps the entry alive.
  [[nodiscard]] bool IsInherited(const LedgerEntry& entry) const;
  [[nodiscard]] Holder FindHolder(const LedgerEntry& entry) const;
  /// Returns the first of `processes` that keeps the entry alive, as far as /proc shows that.
  [[nodiscard]] std::optional<Id> FindKeeper(const LedgerEntry& entry,
                                             const std::vector<Id>& processes) const;
  /// Ends an entry that this process made before `exec`, and so has no handle of.
  void Remove(const LedgerEntry& entry) const;

private:
  [[nodiscard]] std::optional<Id> FindDescriptorOf(const LedgerEntry& entry, Id process) const;

  std::string Path;
};

} // namespace framework::cont::internal

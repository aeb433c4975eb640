#include <framework/cont/internal/claims/Ledger.h>

#include <framework/Error.h>
#include <framework/cont/internal/parse/Options.h>
#include <framework/support/Environment.h>
#include <framework/support/File.h>
#include <framework/support/ProcessLock.h>
#include <framework/support/Text.h>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <thread>

namespace framework::cont::internal {

using namespace support;

namespace {

constexpr Id LineBytes = 8192;

// An entry locks the byte at its slot, as release 0.1 does. Once its line is written, it also locks
// the byte at WrittenBytes plus its slot, so that nobody reads the line of an earlier entry.
constexpr Id WrittenBytes = Ledger::MaxEntries;
constexpr Id MutexByte = 2 * Ledger::MaxEntries;

/// An entry's descriptor is positioned here, which shows in /proc who has inherited it.
Id GetMark(Id slot) {
  return slot + 1;
}

struct flock DescribeLock(short type, Id first, Id length) {
  struct flock lock{};
  lock.l_type = type;
  lock.l_whence = SEEK_SET;
  lock.l_start = first;
  lock.l_len = length;
  return lock;
}

bool TryLock(const LedgerHandle& file, Id byte) {
  struct flock lock = DescribeLock(F_WRLCK, byte, 1);
  return fcntl(file.Get(), F_OFD_SETLK, &lock) == 0;
}

/// Tells from `errno` whether `TryLock` failed only because another holds the lock.
bool IsContended() {
  return errno == EAGAIN || errno == EACCES;
}

/// Returns any one of the locks that others hold on the bytes from `first` to before `last`.
std::optional<struct flock> FindLock(const LedgerHandle& file, Id first, Id last) {
  struct flock lock = DescribeLock(F_WRLCK, first, last - first);
  const bool isFound =
      first < last && fcntl(file.Get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  return isFound ? std::optional(lock) : std::nullopt;
}

/// Closing would not be enough if another thread has forked in the meantime.
void Unlock(int descriptor) {
  struct flock all = DescribeLock(F_UNLCK, 0, 0);
  fcntl(descriptor, F_OFD_SETLK, &all);
}

LedgerEntry ReadEntry(const LedgerHandle& file, Id slot) {
  std::array<char, LineBytes> line; // NOLINT(cppcoreguidelines-pro-type-member-init)
  const ssize_t length = FindLock(file, WrittenBytes + slot, WrittenBytes + slot + 1)
                             ? pread(file.Get(), line.data(), line.size(), slot * LineBytes)
                             : 0;
  LedgerEntry entry =
      LedgerEntry::Parse({line.data(), static_cast<std::size_t>(std::max<ssize_t>(length, 0))});
  entry.Slot = slot;
  return entry;
}

void CollectEntries(const LedgerHandle& file, Id first, Id last,
                    std::vector<LedgerEntry>& entries) {
  if (const auto lock = FindLock(file, first, last)) {
    const Id start = std::max<Id>(lock->l_start, first);
    entries.push_back(ReadEntry(file, start));
    CollectEntries(file, first, start, entries);
    CollectEntries(file, lock->l_len > 0 ? lock->l_start + lock->l_len : last, last, entries);
  }
}

} // namespace

std::string GetClaimDirectory() {
  return Environment().Find(ClaimDirectoryVariable.Name).value_or("/tmp");
}

LedgerHandle::LedgerHandle(std::string path, int access)
    : Open{.Path = std::move(path), .Opener = getpid()} {
  Open.Descriptor = OpenLockFile(Open.Path, access);
}

LedgerHandle::~LedgerHandle() {
  if (Open.Descriptor >= 0) {
    if (Open.Opener == getpid()) {
      Unlock(Open.Descriptor);
    }
    close(Open.Descriptor);
  }
}

bool LedgerHandle::IsVisible() const {
  return IsStillAt(Open.Descriptor, Open.Path);
}

void LedgerHandle::PassOn() {
  // The copy has no close-on-exec flag, and a number that a script's `exec 3>log` does not reuse.
  constexpr int lowestNumber = 100;
  if (const int copy = fcntl(Open.Descriptor, F_DUPFD, lowestNumber); copy >= 0) {
    close(std::exchange(Open.Descriptor, copy));
  } else {
    fcntl(Open.Descriptor, F_SETFD, 0);
  }
}

bool LedgerHandle::Write(const std::vector<std::string>& fields) const {
  std::string line = fmt::format("{}\t{}", Open.Head, fmt::join(fields, "\t"));
  line.resize(std::min<std::size_t>(line.size(), LineBytes - 1));
  line += '\n';
  // This never writes through a second name for someone's file, nor where SIGXFSZ would be raised.
  struct stat status{};
  rlimit limit{};
  return fstat(Get(), &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1 &&
         getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
         limit.rlim_cur >= static_cast<rlim_t>((Open.Slot + 1) * LineBytes) &&
         pwrite(Get(), line.data(), line.size(), Open.Slot * LineBytes) == std::ssize(line);
}

LedgerEntry LedgerEntry::Parse(std::string_view line) {
  const auto fields = SplitAt(line.substr(0, line.find('\n')), '\t');
  constexpr std::ptrdiff_t ownFields = 4;
  if (std::ssize(fields) < ownFields) {
    return {};
  }
  return {0,
          ParseCount(fields[0]).value_or(0),
          {ParseCount(fields[1]).value_or(0), ParseCount(fields[2]).value_or(0)},
          ParseCount(fields[3]),
          {fields.begin() + ownFields, fields.end()}};
}

std::string LedgerEntry::ToLine() const {
  return fmt::format("{}\t{}\t{}\t{}{}{}", Time, Owner.Number, Owner.StartTicks, User.value_or(-1),
                     Fields.empty() ? "" : "\t", fmt::join(Fields, "\t"));
}

Ledger::Ledger(const std::string& name) : Path(GetClaimDirectory() + "/berth-" + name) {}

Id Ledger::Now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::vector<LedgerEntry> Ledger::List() const {
  std::vector<LedgerEntry> entries;
  if (const LedgerHandle file{Path, O_RDONLY}) {
    CollectEntries(file, 0, MaxEntries, entries);
  }
  std::ranges::sort(entries, {}, &LedgerEntry::Time);
  return entries;
}

std::optional<LedgerEntry> Ledger::Reread(const LedgerEntry& entry) const {
  const LedgerHandle file(Path, O_RDONLY);
  if (!file || !FindLock(file, entry.Slot, entry.Slot + 1)) {
    return std::nullopt;
  }
  LedgerEntry now = ReadEntry(file, entry.Slot);
  return now.Time == entry.Time ? std::optional(std::move(now)) : std::nullopt;
}

LedgerHandle Ledger::Add(Id time, const std::vector<std::string>& fields) const {
  LedgerHandle file(Path, O_RDWR);
  for (Id slot = 0; slot < MaxEntries; ++slot) {
    if (file && TryLock(file, slot)) {
      lseek(file.Get(), GetMark(slot), SEEK_SET);
      file.Open.Slot = slot;
      file.Open.Head = LedgerEntry{slot, time, GetThisProcess(), geteuid()}.ToLine();
      if (file.Write(fields)) {
        TryLock(file, WrittenBytes + slot);
      }
      return file;
    }
    if (!file || !IsContended()) {
      const std::string cause = DescribeErrno();
      throw Error(
          fmt::format("{} cannot be locked: {}. Set {} to a directory that all jobs can write",
                      Quote(Path), cause, ClaimDirectoryVariable.Name));
    }
  }
  throw Error(fmt::format("{} already lists {} jobs, which is the most that it can; start fewer "
                          "at a time",
                          Quote(Path), MaxEntries));
}

LedgerHandle Ledger::Lock(std::chrono::milliseconds patience) const {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  LedgerHandle file(Path, O_RDWR);
  while (file && !TryLock(file, MutexByte)) {
    if (!IsContended() || std::chrono::steady_clock::now() >= deadline) {
      return LedgerHandle();
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return file;
}

bool Ledger::IsInherited(const LedgerEntry& entry) const {
  if (entry.Time == 0) {
    return FindKeeper(entry, ListLineage()).has_value();
  }
  // The search is slow, and a waiting process asks about the same entries many times.
  struct Answers {
    Id Asker = 0;
    Id Since = 0;
    std::vector<Id> Lineage{};
    std::map<std::pair<std::string, Id>, bool> ByEntry{};
  };
  static constinit Lazy<Answers> known;
  const ProcessLock lock(LockLevel::Quick);
  Answers& answers = known.Get();
  if (answers.Asker != getpid()) {
    answers = {getpid(), Now(), ListLineage()};
  }
  // Descriptors pass only to new processes, so of a later entry only its maker can be an ancestor.
  if (entry.Time > answers.Since && std::ranges::count(answers.Lineage, entry.Owner.Number) == 0) {
    return false;
  }
  const auto [answer, isNew] = answers.ByEntry.try_emplace({Path, entry.Time});
  if (isNew) {
    answer->second = FindKeeper(entry, ListLineage()).has_value();
  }
  return answer->second;
}

Holder Ledger::FindHolder(const LedgerEntry& entry) const {
  if (entry.Recorded) {
    return *entry.Recorded;
  }
  const auto process =
      IsAlive(entry.Owner) ? entry.Owner.Number : FindKeeper(entry, ListProcesses());
  return {process, entry.User ? FindUserName(*entry.User) : "",
          process ? ReadCommand(*process) : ""};
}

std::optional<Id> Ledger::FindKeeper(const LedgerEntry& entry,
                                     const std::vector<Id>& processes) const {
  const auto keeper = std::ranges::find_if(
      processes, [&](Id process) { return FindDescriptorOf(entry, process).has_value(); });
  return keeper != processes.end() ? std::optional(*keeper) : std::nullopt;
}

void Ledger::Remove(const LedgerEntry& entry) const {
  if (const auto descriptor = FindDescriptorOf(entry, getpid())) {
    Unlock(static_cast<int>(*descriptor));
    close(static_cast<int>(*descriptor));
  }
}

std::optional<Id> Ledger::FindDescriptorOf(const LedgerEntry& entry, Id process) const {
  std::error_code ignored;
  return FindDescriptor(process, std::filesystem::canonical(Path, ignored), GetMark(entry.Slot));
}

} // namespace framework::cont::internal

#include <framework/worklet/internal/array/ArrayAccess.h>

#include <framework/cont/Error.h>
#include <framework/worklet/host/internal/schedule/Crew.h>
#include <framework/worklet/host/internal/schedule/Task.h>
#include <framework/worklet/internal/array/Buffer.h>

#include <optional>
#include <utility>

namespace framework::worklet::internal {
namespace {

using host::internal::ThreadTask;

/// What `LockOwner::IsStalled` points to, for this thread's calls.
constinit thread_local std::atomic<bool> IsThreadStalled = false;

/// A thread that a worklet starts by itself looks like any other. If it reads an array behind a
/// waiting writer, which waits for the worklet's own call, none of them can ever go on. So a call
/// that has waited this long behind such a writer goes ahead of it.
constexpr std::chrono::seconds Patience(2);

/// Holds a range for a view, and keeps the array alive. `copy`, unless it is null, is not dropped.
class ViewLock : framework::internal::NonCopyable {
public:
  ViewLock(const Region& array, bool writes, Replica* copy)
      : Array(array), Writes(writes), Copy(copy) {
    Count(1);
  }
  ~ViewLock() { Count(-1); }

private:
  void Count(int change) const {
    const std::scoped_lock lock(Array.GetBuffer().GetMutex());
    Array.GetBuffer().GetLock().CountView(Array.GetLockRange(), Writes, change);
    if (Copy != nullptr) {
      Copy->Users += change;
    }
  }

  Region Array;
  bool Writes;
  Replica* Copy;
};

} // namespace

/// Calls `visit(buffer, request)` for each array, with the first of its entries.
template <typename Visit>
void ArrayAccess::ForEachArray(Visit visit) const {
  for (const Buffer* last = nullptr; Entry & entry : Entries) {
    if (std::exchange(last, entry.Storage) != entry.Storage) {
      visit(*entry.Storage, entry);
    }
  }
}

/// The mutexes of all of a call's arrays, for a call that must wait.
struct ArrayAccess::AllMutexes {
  const ArrayAccess& Access;

  void lock() const noexcept {
    Access.ForEachArray([](Buffer& buffer, Entry& /*first*/) { buffer.GetMutex().lock(); });
  }
  void unlock() const noexcept {
    Access.ForEachArray([](Buffer& buffer, Entry& /*first*/) { buffer.GetMutex().unlock(); });
  }
};

ArrayAccess::ArrayAccess(std::span<const ArrayUse> uses, DeviceQueue* queue,
                         DeviceQueue* setupQueue)
    : Queue(queue),
      SetupQueue(setupQueue != nullptr ? setupQueue : queue),
      IsExposed(setupQueue != nullptr),
      Owner{ThreadTask.IsInsideExecutor, &IsThreadStalled},
      ManyEntries(uses.size() > MaxArrays ? uses.size() : 0) {
  const std::span entries(ManyEntries.empty() ? FewEntries.data() : ManyEntries.data(),
                          uses.size());
  Entries = entries;
  // An insertion sort, which is the fastest for a few uses and for sorted ones.
  for (Entry* end = entries.data(); const ArrayUse& use : uses) {
    Entry* place = end++;
    for (; place > entries.data() && use.Array->GetKey() < place[-1].Array->GetKey(); --place) {
      place->Array = place[-1].Array;
      place->Writes = place[-1].Writes;
    }
    place->Array = use.Array;
    place->Writes = use.Writes;
  }
  // The mutexes are locked in order of address, so that no two calls each wait for the other's.
  bool isAlone = true;
  for (Entry* last = nullptr; Entry & entry : entries) {
    Buffer& buffer = entry.Array->GetBuffer();
    entry.Range = entry.Array->GetLockRange();
    entry.More = nullptr;
    entry.Storage = &buffer;
    entry.Opened = nullptr;
    entry.IsResized = entry.HasBegun = entry.IsCommitted = false;
    if (last != nullptr && last->Storage == &buffer) {
      last->More = &entry;
    } else {
      buffer.GetMutex().lock();
      isAlone &= buffer.RecoverFromFork() && buffer.GetLock().IsIdle();
      buffer.GetLock().AddCall(entry, Owner);
    }
    buffer.GetLock().CountWrite(entry, 1);
    last = &entry;
  }
  try {
    if (!isAlone) {
      WaitForTurn();
    }
    for (Entry& entry : entries) {
      FindReady(entry);
    }
  } catch (...) {
    AllMutexes{*this}.unlock();
    Release();
    throw;
  }
  AllMutexes{*this}.unlock();
}

inline void ArrayAccess::FindReady(Entry& entry) const {
  const Id size = entry.Storage->GetBytes();
  entry.Bytes = {entry.Range.Begin, entry.Range.End == INT64_MAX ? size : entry.Range.End};
  if (entry.Bytes.End > size) [[unlikely]] {
    throw cont::ErrorBadValue(
        "a slice reaches past the end of its array, which has shrunk; take the slice again");
  }
  std::byte* data = nullptr;
  if (Queue == nullptr) {
    data = entry.Storage->FindSoleHostCopy();
  } else if (Queue == SetupQueue && !entry.Bytes.IsEmpty()) {
    entry.Opened = entry.Storage->OpenIfReady({entry.Bytes, entry.Writes, Queue});
    data = entry.Opened != nullptr ? entry.Opened->Storage.GetData() : nullptr;
  }
  entry.Ready = data != nullptr ? data + entry.Bytes.Begin : nullptr;
}

auto ArrayAccess::FindAmongMany(const Region& array) noexcept -> Entry* {
  return &*std::ranges::lower_bound(Entries, array.GetKey(), {},
                                    [](const Entry& entry) { return entry.Array->GetKey(); });
}

RangeUse ArrayAccess::ToRangeUse(const Entry& entry) const noexcept {
  return {entry.HasBegun ? entry.Bytes : ByteRange{0, 0}, entry.Writes, Queue, IsExposed};
}

void ArrayAccess::WaitForTurn() {
  if (!std::ranges::all_of(Entries, &Buffer::RecoverFromFork, &Entry::Storage)) {
    throw cont::ErrorAccessConflict(
        "an array was being written or copied when this process was forked, so its elements are "
        "undefined here; fork while no other thread uses it, or make a new array in the child");
  }
  // A nested call keeps the calls around it from ending, and any earlier waiter may be behind
  // those.
  const bool isNested = ThreadTask.IsInsideWorklet || ThreadTask.Awaited != nullptr;
  const auto findConflicts = [this] {
    AccessLock::Conflicts found;
    ForEachArray(
        [&](Buffer& buffer, Entry& first) { buffer.GetLock().FindConflicts(first, found); });
    return found;
  };
  AccessLock::Conflicts conflicts = findConflicts();
  if (conflicts.HasRunningCall || conflicts.HasEarlierWaiter) {
    host::internal::LeaveCrewToWait();
    AllMutexes mutexes{*this};
    LockWaiter waiter;
    const auto setWaiter = [&](LockWaiter* own) {
      for (const Entry& entry : Entries) {
        entry.Storage->GetLock().CountWrite(entry, own != nullptr ? -1 : 1);
      }
      Owner.Waiter = own;
      IsThreadStalled = own != nullptr;
    };
    setWaiter(&waiter);
    for (bool isImpatient = false;;) {
      conflicts = findConflicts();
      const bool mayPass = isNested || (isImpatient && conflicts.IsWaiterBehindOlderCall);
      const bool mayNeverEnd = (isNested && conflicts.HasStalledCall) ||
                               (ThreadTask.IsInsideWorklet && conflicts.HasParallelCall);
      if (mayNeverEnd || (!conflicts.HasRunningCall && (mayPass || !conflicts.HasEarlierWaiter))) {
        break;
      }
      isImpatient = waiter.wait_for(mutexes, Patience) == std::cv_status::timeout;
    }
    setWaiter(nullptr);
  }
  if (conflicts.HasRunningCall) {
    throw cont::ErrorAccessConflict(
        ThreadTask.IsInsideWorklet
            ? "a worklet uses an array that a running call holds; pass the array to the worklet as "
              "a view instead"
            : "a HostExecutor runs a job on a thread that waits in Run, and the job uses an array "
              "that a waiting call holds; order the two jobs, or run only Berth's tasks there");
  }
  if (conflicts.HasWriteView || conflicts.HasReadView) {
    throw cont::ErrorAccessConflict(
        conflicts.HasWriteView ? "an array is used while a view from its WriteHost, or an Expose "
                                 "that writes it, is alive; let that go out of scope first"
                               : "an array is written while a view from its ReadHost, or an Expose "
                                 "of it, is alive; let that go out of scope first");
  }
}

/// Opens the copy on the queue's side. Returns false if there are no bytes to open.
bool ArrayAccess::Load(Entry& entry, bool needsContents) {
  if (entry.Bytes.IsEmpty()) {
    return false;
  }
  // The same array may be passed twice, and then both find the same entry.
  if (entry.Opened == nullptr) {
    entry.Opened = &entry.Storage->Open(SetupQueue, entry.Bytes);
  }
  if (needsContents) {
    entry.Storage->Load(*entry.Opened, SetupQueue, entry.Bytes);
  }
  return true;
}

void* ArrayAccess::Open(Entry& entry, bool needsContents) {
  entry.HasBegun = false; // A use is recorded only once it has been put in order.
  return Load(entry, needsContents) ? BeginUse(entry) : nullptr;
}

WorkList ArrayAccess::StartFetch(const Region& array) {
  Entry& entry = Find({&array, false});
  entry.HasBegun = Load(entry, true);
  const std::scoped_lock lock(entry.Storage->GetMutex());
  return entry.HasBegun ? entry.Opened->FindConflicts(ToRangeUse(entry)) : WorkList();
}

Region::Lease ArrayAccess::Lease(ArrayUse use, bool keepsElements) {
  Entry& entry = Find(use);
  void* data = entry.Ready;
  if ((Queue != nullptr || data == nullptr) && Load(entry, keepsElements)) {
    Queue = SetupQueue = nullptr; // From here on the use is the host's, so no queue notes it.
    entry.Opened->BeginUse({entry.Bytes, entry.Writes, nullptr});
    data = entry.Opened->Storage.GetData() + entry.Bytes.Begin;
    entry.HasBegun = true;
  }
  auto view = std::make_shared<ViewLock>(*use.Array, use.Writes, entry.Opened);
  Commit();
  return {{view, data}, entry.Bytes.GetBytes()};
}

void* ArrayAccess::OpenResized(Entry& entry, Id bytes) {
  if (Replica* const old = std::exchange(entry.Opened, nullptr)) {
    Buffer::Removed removed;
    const std::scoped_lock lock(entry.Storage->GetMutex());
    entry.Storage->Close(*old, ToRangeUse(entry), entry.IsCommitted, removed);
  }
  entry.Bytes = {0, bytes};
  entry.Ready = nullptr;
  entry.HasBegun = entry.IsCommitted = false;
  if (bytes == 0) {
    entry.Storage->Reset(0);
    return nullptr;
  }
  entry.Opened = &entry.Storage->OpenResized(SetupQueue, bytes);
  entry.IsResized = true;
  return BeginUse(entry);
}

void* ArrayAccess::BeginUse(Entry& entry) {
  if (Queue != nullptr || entry.Opened->Storage.Pinned != nullptr) {
    entry.Opened->BeginUse({entry.Bytes, entry.Writes, Queue}, Queue != SetupQueue);
  }
  entry.HasBegun = true;
  return entry.Opened->Storage.GetData() + entry.Bytes.Begin;
}

void ArrayAccess::Assign(const Region& array, const void* source, Id bytes) {
  void* const target = Overwrite(array, bytes);
  const Entry& entry = Find({&array, true});
  const Id position = entry.Bytes.Begin;
  // Until the commit, a failed upload leaves any other up-to-date copy standing.
  Transfer(Queue != nullptr && bytes > 0 ? Endpoint(*entry.Opened) : Endpoint(target, position),
           Queue,
           Endpoint(const_cast<void*>(source), position)) // A transfer only reads its source.
      .Run(entry.Bytes);
  Commit();
}

void ArrayAccess::Truncate(const Region& array, Id bytes) {
  if (Entry& entry = Find({&array, true}); OpenResized(entry, bytes) != nullptr) {
    entry.Storage->Load(*entry.Opened, Queue, entry.Bytes);
    Commit();
  }
}

// The other copies become stale as the call ends. Nobody can look at them before that.
void ArrayAccess::Commit() {
  for (Entry& entry : Entries) {
    if (entry.Opened != nullptr && entry.Writes && entry.HasBegun &&
        !std::exchange(entry.IsCommitted, true) && entry.IsResized) {
      entry.Storage->CommitResize(*entry.Opened, entry.Bytes.End);
    }
  }
}

void ArrayAccess::Release() noexcept {
  std::optional<Buffer::Removed> removed;
  for (const Entry* first = nullptr; const Entry& entry : Entries) {
    Buffer& buffer = *entry.Storage;
    if (first == nullptr) {
      first = &entry;
      buffer.GetMutex().lock();
    }
    if (entry.Opened != nullptr) {
      buffer.Close(*entry.Opened, ToRangeUse(entry), entry.IsCommitted,
                   removed ? *removed : removed.emplace());
    }
    buffer.GetLock().CountWrite(entry, -1);
    if (entry.More == nullptr) {
      buffer.GetLock().RemoveCall(*std::exchange(first, nullptr));
      buffer.GetMutex().unlock();
    }
  }
}

} // namespace framework::worklet::internal

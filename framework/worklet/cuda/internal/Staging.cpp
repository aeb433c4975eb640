#include <framework/worklet/cuda/internal/Staging.h>

#include <framework/worklet/host/internal/Loop.h>
#include <framework/worklet/host/internal/Task.h>

#include <algorithm>
#include <cstring>
#include <optional>

namespace framework::worklet::cuda::internal {
namespace {

constexpr Id SlotBytes = Id{2} << 20;
/// A lane is worth its pinned memory, and waking its thread, only with this much to move.
constexpr Id LeastBytesPerLane = 4 * SlotBytes;
constexpr Id MostLanes = 8;

bool WantsStaging(const void* host, Id bytes, CUstream stream) {
  // The driver needs no help with pinned memory.
  return bytes >= 2 * LeastBytesPerLane && stream != CU_STREAM_PER_THREAD && !FindOwner(host);
}

} // namespace

/// Hands out a transfer to the lanes, a slot's worth at a time.
class Staging::Pieces {
public:
  struct Piece {
    Id Offset;
    std::size_t Bytes;
  };

  explicit Pieces(Id bytes) : Total(bytes) {}

  std::optional<Piece> Take() {
    const Id offset = Next.fetch_add(SlotBytes);
    if (offset >= Total) {
      return std::nullopt;
    }
    return Piece{offset, static_cast<std::size_t>(std::min(SlotBytes, Total - offset))};
  }

private:
  Id Total;
  std::atomic<Id> Next = 0;
};

template <typename Work>
void Staging::RunLanes(Id bytes, Work work) {
  const host::internal::Uncancellable whole;
  const auto loop = host::internal::Loop::ForCopies();
  const Id lanes = std::min({loop.GetThreads(), MostLanes, bytes / LeastBytesPerLane});
  const std::scoped_lock lock(LanesMutex);
  while (std::ssize(Lanes) < lanes) {
    const auto makeSlot = [&] {
      PinnedMemory memory = AllocatePinned(Device, SlotBytes);
      Event idle = MakeEvent(Device);
      return Slot{std::move(memory), std::move(idle)};
    };
    Slot first = makeSlot();
    Slot second = makeSlot();
    Lanes.push_back({std::move(first), std::move(second)});
  }
  Pieces pieces(bytes);
  loop.Run(lanes, [&](Id lane, Id /*end*/) {
    const ContextGuard guard(Device.GetContext());
    work(Lanes[static_cast<std::size_t>(lane)], pieces);
  });
}

void Staging::Upload(CUdeviceptr target, const void* source, Id bytes, CUstream stream) {
  const Driver& driver = GetDriver();
  if (!WantsStaging(source, bytes, stream)) {
    Device.Check(driver.cuMemcpyHtoDAsync(target, source, static_cast<std::size_t>(bytes), stream),
                 "upload an array");
    Device.Wait(stream);
    return;
  }
  RunLanes(bytes, [&](const Lane& lane, Pieces& pieces) {
    for (std::size_t turn = 0; const auto piece = pieces.Take(); turn ^= 1U) {
      const Slot& slot = lane[turn];
      WaitUntilIdle(slot);
      std::memcpy(slot.Memory.get(), static_cast<const std::byte*>(source) + piece->Offset,
                  piece->Bytes);
      MarkBusy(slot,
               driver.cuMemcpyHtoDAsync(target + static_cast<CUdeviceptr>(piece->Offset),
                                        slot.Memory.get(), piece->Bytes, stream),
               stream);
    }
  });
}

void Staging::Download(void* target, CUdeviceptr source, Id bytes, CUstream stream) {
  const Driver& driver = GetDriver();
  if (!WantsStaging(target, bytes, stream)) {
    Device.Check(driver.cuMemcpyDtoHAsync(target, source, static_cast<std::size_t>(bytes), stream),
                 "download an array");
    Device.Wait(stream);
    return;
  }
  Device.Wait(stream); // One thread waits for the kernels, rather than all.
  RunLanes(bytes, [&](const Lane& lane, Pieces& pieces) {
    const auto request = [&](const Slot& slot) {
      const auto piece = pieces.Take();
      if (piece) {
        WaitUntilIdle(slot);
        MarkBusy(slot,
                 driver.cuMemcpyDtoHAsync(slot.Memory.get(),
                                          source + static_cast<CUdeviceptr>(piece->Offset),
                                          piece->Bytes, stream),
                 stream);
      }
      return piece;
    };
    auto arriving = request(lane[0]);
    for (std::size_t turn = 0; arriving; turn ^= 1U) {
      const auto next = request(lane[turn ^ 1U]);
      WaitUntilIdle(lane[turn]);
      std::memcpy(static_cast<std::byte*>(target) + arriving->Offset, lane[turn].Memory.get(),
                  arriving->Bytes);
      arriving = next;
    }
  });
}

void* Staging::TakeMailbox() {
  const std::scoped_lock lock(MailMutex);
  if (FreeMailboxes.empty()) {
    FreeMailboxes.reserve(Mailboxes.size() + 1); // so that returning one cannot fail
    return Mailboxes.emplace_back(AllocatePinned(Device, MailboxBytes)).get();
  }
  void* mailbox = FreeMailboxes.back();
  FreeMailboxes.pop_back();
  return mailbox;
}

void Staging::ReturnMailbox(void* mailbox) noexcept {
  const std::scoped_lock lock(MailMutex);
  FreeMailboxes.push_back(mailbox);
}

void Staging::WaitUntilIdle(const Slot& slot) {
  Device.Check(GetDriver().cuEventSynchronize(slot.Idle.get()), "wait for a copy");
}

void Staging::MarkBusy(const Slot& slot, CUresult copyStatus, CUstream stream) {
  Device.Check(copyStatus, "copy an array");
  Device.Check(GetDriver().cuEventRecord(slot.Idle.get(), stream), "record an event");
}

} // namespace framework::worklet::cuda::internal

#pragma once

#include <framework/worklet/cuda/internal/Handles.h>

#include <deque>

namespace framework::worklet::cuda::internal {

/// Pinned host memory between a GPU and ordinary memory.
///
/// The driver copies ordinary memory on one thread, far below the speed of the bus. Here several
/// threads each fill one pinned buffer while the GPU drains their other.
class Staging {
public:
  static constexpr Id MailboxBytes = 4096;

  explicit Staging(Gpu& gpu) : Device(gpu) {}

  /// On return, `source` may be changed.
  void Upload(CUdeviceptr target, const void* source, Id bytes, CUstream stream);
  /// On return, `target` holds the data.
  void Download(void* target, CUdeviceptr source, Id bytes, CUstream stream);

  /// A place for a kernel to put a result, so that no copy has to follow it.
  [[nodiscard]] void* TakeMailbox();
  void ReturnMailbox(void* mailbox) noexcept;

private:
  struct Slot {
    PinnedMemory Memory;
    /// Marks the end of the last copy to or from the memory.
    Event Idle;
  };
  using Lane = std::array<Slot, 2>;
  class Pieces;

  template <typename Work>
  void RunLanes(Id bytes, Work work);
  void WaitUntilIdle(const Slot& slot);
  void MarkBusy(const Slot& slot, CUresult copyStatus, CUstream stream);

  Gpu& Device;
  std::mutex LanesMutex;
  std::deque<Lane> Lanes;

  std::mutex MailMutex;
  std::vector<PinnedMemory> Mailboxes;
  std::vector<void*> FreeMailboxes;
};

} // namespace framework::worklet::cuda::internal

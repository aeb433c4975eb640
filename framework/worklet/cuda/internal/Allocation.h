#pragma once

#include <framework/worklet/cuda/internal/Stream.h>

namespace framework::worklet::cuda::internal {

/// GPU memory from the pool, or the user's. Each function binds the GPU itself.
class Allocation final : public worklet::internal::DeviceMemory {
public:
  static std::unique_ptr<Allocation> Make(Stream& stream, Id bytes);

  /// `stream` holds the last work on the memory.
  Allocation(Stream& stream, void* data, Id bytes, bool isOwned);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation() override;

  void Use(worklet::internal::Queue& queue, bool writes) override;
  void Zero(worklet::internal::Queue& queue, Id bytes) override;
  void CopyFrom(worklet::internal::Queue& queue, DeviceMemory& source, Id bytes) override;
  void Upload(worklet::internal::Queue& queue, const void* source, Id offset, Id bytes) override;
  void Download(void* target, Id offset, Id bytes) override;

private:
  void Release();

  Gpu& Device;
  bool IsOwned;
  std::shared_ptr<Stream> Writer;
  /// The other streams that have read since, each of them after the writer.
  std::vector<std::shared_ptr<Stream>> Readers;
};

} // namespace framework::worklet::cuda::internal

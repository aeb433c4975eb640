#include <framework/worklet/cuda/internal/Allocation.h>

#include <framework/worklet/cuda/internal/Pool.h>
#include <framework/worklet/cuda/internal/Staging.h>

#include <algorithm>

namespace framework::worklet::cuda::internal {

using worklet::internal::Queue;

namespace {

/// Past this, the next reader waits for the others and stands in for them.
constexpr std::size_t MostReaders = 16;

Stream& AsStream(Queue& queue) {
  return static_cast<Stream&>(queue);
}

} // namespace

std::unique_ptr<Allocation> Allocation::Make(Stream& stream, Id bytes) {
  Gpu& gpu = stream.GetGpu();
  const ContextGuard guard(gpu.GetContext());
  return std::make_unique<Allocation>(stream, gpu.GetPool().Allocate(bytes, stream.GetHandle()),
                                      bytes, true);
}

Allocation::Allocation(Stream& stream, void* data, Id bytes, bool isOwned)
    : DeviceMemory(stream.GetInstance(), data, bytes),
      Device(stream.GetGpu()),
      IsOwned(isOwned),
      Writer(stream.shared_from_this()) {}

Allocation::~Allocation() {
  // A second try, so that one failed call does not leak the memory.
  for (int attempt = 0;
       attempt < 2 && cont::cuda::internal::MayCallDriver() && !Device.GetContext().IsLost();
       ++attempt) {
    try {
      Release();
      return;
    } catch (const std::exception&) { // NOLINT(bugprone-empty-catch)
      // A fault is kept, and reported by the next call.
    }
  }
}

void Allocation::Release() {
  const ContextGuard guard(Device.GetContext());
  Stream& stream = Device.GetCurrentStream();
  Use(stream, true);
  if (IsOwned) {
    Device.GetPool().Free(Data, stream.GetHandle());
  } else {
    Device.Wait(stream.GetHandle()); // The user may now use or free it in any way.
  }
}

void Allocation::Use(Queue& queue, bool writes) {
  Stream& stream = AsStream(queue);
  const bool isOrdered = Writer.get() == &stream ||
                         std::ranges::count(Readers, &stream, &std::shared_ptr<Stream>::get) > 0;
  if (isOrdered && (!writes || Readers.empty())) {
    return;
  }
  const ContextGuard guard(stream.GetGpu().GetContext());
  stream.Follow(*Writer);
  if (writes || Readers.size() == MostReaders) {
    for (const std::shared_ptr<Stream>& reader : Readers) {
      stream.Follow(*reader);
    }
    Readers.clear();
  }
  if (writes) {
    Writer = stream.shared_from_this();
  } else {
    Readers.push_back(stream.shared_from_this());
  }
}

void Allocation::Zero(Queue& queue, Id bytes) {
  const ContextGuard guard(Device.GetContext());
  Use(queue, true);
  Device.Check(GetDriver().cuMemsetD8Async(ToDevicePointer(Data), 0,
                                           static_cast<std::size_t>(bytes),
                                           AsStream(queue).GetHandle()),
               "clear an array");
}

void Allocation::CopyFrom(Queue& queue, DeviceMemory& source, Id bytes) {
  const Gpu& other = static_cast<Allocation&>(source).Device;
  other.RequireAlive();
  const ContextGuard guard(Device.GetContext());
  source.Use(queue, false);
  Use(queue, true);
  Device.Check(
      GetDriver().cuMemcpyPeerAsync(ToDevicePointer(Data), Device.GetContext().GetHandle(),
                                    ToDevicePointer(source.Data), other.GetContext().GetHandle(),
                                    static_cast<std::size_t>(bytes), AsStream(queue).GetHandle()),
      "copy an array from another GPU");
}

void Allocation::Upload(Queue& queue, const void* source, Id offset, Id bytes) {
  const ContextGuard guard(Device.GetContext());
  Use(queue, true);
  Device.GetStaging().Upload(ToDevicePointer(Data, offset), source, bytes,
                             AsStream(queue).GetHandle());
}

void Allocation::Download(void* target, Id offset, Id bytes) {
  Device.RequireAlive();
  const ContextGuard guard(Device.GetContext());
  Stream& stream = Device.GetCurrentStream();
  Use(stream, false);
  Device.GetStaging().Download(target, ToDevicePointer(Data, offset), bytes, stream.GetHandle());
}

} // namespace framework::worklet::cuda::internal

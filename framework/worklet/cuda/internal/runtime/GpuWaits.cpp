// Waiting for a GPU, and explaining the faults that a wait reveals.

#include <framework/cont/Error.h>
#include <framework/support/Text.h>
#include <framework/worklet/cuda/internal/runtime/Pool.h>

#include <algorithm>
#include <array>

namespace framework::worklet::cuda::internal {

namespace {

constexpr std::size_t MaxRemembered = 32;

/// cuda.h says of these errors that all further CUDA work in the process fails. They are numbers
/// because older toolkits lack some of the names: 226 is CONTAINED, 721 TENSOR_MEMORY_LEAK, 810
/// MPS_CLIENT_TERMINATED and 911 EXTERNAL_DEVICE, and the rest are kernel faults.
constexpr std::array ProcessFaults{226, 700, 702, 714, 715, 716, 717, 718, 719, 721, 810, 911};

/// After these errors, the driver refuses all further work in the one context.
constexpr std::array ContextFaults{CUDA_ERROR_ECC_UNCORRECTABLE, CUDA_ERROR_NVLINK_UNCORRECTABLE,
                                   CUDA_ERROR_ASSERT};

} // namespace

void Gpu::KeepUntilFinished(std::shared_ptr<Stream> stream) {
  std::list streams{std::move(stream)};
  std::unique_lock lock(Mutex);
  // Asking about the two oldest keeps up with them.
  for (int taken = 0; taken < 2 && !Unfinished.empty(); ++taken) {
    streams.splice(streams.end(), Unfinished, Unfinished.begin());
  }
  lock.unlock();
  streams.remove_if([](const auto& kept) { return kept->QueryFinished(AllWork); });
  lock.lock();
  Unfinished.splice(Unfinished.end(), streams);
}

void Gpu::Watch(const std::shared_ptr<Stream>& stream) {
  const std::scoped_lock lock(Mutex);
  if (Watched.size() == Watched.capacity()) {
    std::erase_if(Watched, [](const auto& watched) { return watched.expired(); });
    Watched.reserve(2 * Watched.size());
  }
  Watched.push_back(stream);
}

std::vector<std::shared_ptr<Stream>> Gpu::ListWatched() {
  std::vector<std::shared_ptr<Stream>> streams;
  const std::scoped_lock lock(Mutex);
  std::erase_if(Watched, [&](const std::weak_ptr<Stream>& watched) {
    return streams.emplace_back(watched.lock()) == nullptr;
  });
  std::erase(streams, nullptr);
  return streams;
}

void Gpu::RequireAlive() const {
  if (Primary.IsLost()) [[unlikely]] {
    throw cont::ErrorDeviceLost(Primary.GetLoss());
  }
  if (WasReset()) [[unlikely]] {
    throw cont::ErrorDeviceLost(
        fmt::format("cuda:{} was reset, as by cudaDeviceReset, while it held the only copy of an "
                    "array; assign or reset that array, or call ReadHost on it before the reset",
                    Primary.GetOrdinal()));
  }
}

void Gpu::NoteQueued(const char* name, CUstream stream) {
  const std::scoped_lock lock(Mutex);
  const auto known = std::ranges::find_if(
      Pending, [&](const Queued& entry) { return entry.Name == name && entry.Queue == stream; });
  if (known != Pending.end()) {
    known->Epoch = Waits;
    return;
  }
  if (Pending.size() == MaxRemembered) {
    Pending.erase(Pending.begin());
  }
  Pending.reserve(MaxRemembered); // Later launches then allocate nothing.
  Pending.push_back({name, stream, Waits});
}

template <typename Waiter, typename Covers>
void Gpu::WaitAndForget(Waiter wait, Covers covers) {
  std::unique_lock lock(Mutex);
  const Id epoch = Waits++;
  lock.unlock();
  Check(wait(), "wait for the GPU");
  lock.lock();
  std::erase_if(Pending,
                [&](const Queued& entry) { return entry.Epoch <= epoch && covers(entry.Queue); });
}

void Gpu::Wait(CUstream stream) {
  WaitAndForget([&] { return GetDriver().cuStreamSynchronize(stream); },
                [&](CUstream queue) { return queue == stream; });
}

CUresult Gpu::WaitForAll() {
  const std::shared_lock noCaptures(CaptureMutex);
  CUresult status = GetDriver().cuCtxSynchronize();
  // That call does not wait for a graph on a green context's stream.
  for (const std::shared_ptr<Stream>& stream : ListWatched()) {
    if (status == CUDA_SUCCESS && stream->GetPart() != nullptr && !stream->IsBorrowed()) {
      status = GetDriver().cuStreamSynchronize(stream->GetHandle());
    }
  }
  return status;
}

void Gpu::Synchronize() {
  const ContextGuard guard(Primary);
  Stream* const own = OwnStream.Made.load(std::memory_order_acquire);
  const auto isCaptured = [this](DeviceQueue& queue) {
    return &queue.GetSpace() == this && AsStream(queue).FindCapture();
  };
  if (QueueScope::Find(isCaptured) != nullptr || (own != nullptr && isCaptured(*own))) {
    ThrowWaitInCapture("synchronize");
  }
  const std::vector<std::shared_ptr<Stream>> watched = ListWatched();
  std::vector<Mark> marks;
  std::ranges::transform(watched, std::back_inserter(marks), &Stream::MarkAll);
  const Mark queued = own != nullptr ? own->MarkAll() : 0;
  WaitAndForget([this] { return WaitForAll(); }, [](CUstream /*any*/) { return true; });
  if (own != nullptr) {
    own->NoteFinished(queued);
  }
  for (std::size_t index = 0; index < watched.size(); ++index) {
    watched[index]->NoteFinished(marks[index]);
  }
  // Streams that have ended must not slow every later wait.
  std::unique_lock lock(Mutex);
  const std::list ended = std::exchange(Unfinished, {});
  lock.unlock();
  for (const std::shared_ptr<Stream>& stream : ended) {
    KeepUntilFinished(stream);
  }
  Memory->ReleaseParked();
}

void Gpu::Trim() {
  Synchronize();
  const ContextGuard guard(Primary);
  Memory->Trim();
}

void Gpu::Fail(CUresult status, std::string_view attempt) {
  const bool endsProcess = std::ranges::count(ProcessFaults, static_cast<int>(status)) > 0;
  if (!endsProcess && std::ranges::count(ContextFaults, status) == 0) {
    RequireAlive();
    cont::cuda::internal::ThrowDriverError(
        status, fmt::format("{} on cuda:{}", attempt, Primary.GetOrdinal()));
  }
  const std::string cause =
      fmt::format("cuda:{} is lost after {}. Queued since the last wait: {}. Find the fault with "
                  "compute-sanitizer; only a new process can use {} again.",
                  Primary.GetOrdinal(), cont::cuda::internal::DescribeStatus(status), ListQueued(),
                  endsProcess ? "any GPU" : "this GPU");
  Primary.MarkLost(cause);
  if (endsProcess) {
    Context::MarkAllLost(cause);
  }
  throw cont::ErrorDeviceLost(Primary.GetLoss());
}

std::string Gpu::ListQueued() {
  const std::scoped_lock lock(Mutex);
  std::vector<std::string_view> names;
  std::ranges::transform(Pending, std::back_inserter(names), &Queued::Name);
  return names.empty() ? "none of Berth's worklets" : fmt::format("{}", fmt::join(names, "; "));
}

} // namespace framework::worklet::cuda::internal

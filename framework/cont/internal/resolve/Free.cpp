#include <framework/cont/internal/resolve/Free.h>

#include <framework/cont/Error.h>

#include <algorithm>

namespace framework::cont::internal {

using namespace support;

namespace {

/// How busy one device is.
struct Load {
  cont::Device Device;
  Claims Claimed;
  /// The free memory that is not promised to other jobs, if it is known.
  std::optional<Id> FreeBytes;

  [[nodiscard]] bool IsFull() const {
    return GetSlot(Device).Kind == BackendKind::Accelerator && FreeBytes &&
           FreeBytes < SharedGpu::FullBelowBytes;
  }

  /// A job avoids its parent's GPU too, so that the workers of one program spread out.
  [[nodiscard]] Id GetCost() const {
    const bool isHeldAlone = Claimed.Share == 1 && !Claimed.Latest;
    return ((IsFull() ? 2 : 0) + (isHeldAlone ? 1 : 0)) * Ledger::MaxEntries + Claimed.Others +
           (Claimed.Latest && !Claimed.OwnBytes ? 1 : 0);
  }

  [[nodiscard]] std::string DescribeFree() const {
    return FreeBytes ? FormatBytes(*FreeBytes) : "an unknown amount";
  }
};

void RequireKnownMemory(const std::vector<Device>& devices) {
  std::string problem;
  for (const Device device : devices) {
    const DeviceStatus status = device.QueryStatus();
    if (status.FreeMemoryBytes) {
      return;
    }
    problem = status.Problem;
  }
  throw ErrorDeviceUnavailable(fmt::format(
      "'free' must know the devices' free memory, but {}. Give an index or a UUID instead.",
      Excerpt(problem)));
}

/// Returns nothing, and adds the cause to `lacks`, if the device cannot be taken now.
std::optional<Load> MeasureLoad(Device device, const SelectorOptions& options, ClaimLife life,
                                Lacks& lacks) {
  const DeviceStatus status = device.QueryStatus();
  const Claims claims = ReadClaims(device, life, status);
  if (const auto lack = FindMemoryLack(status, claims, options)) {
    lacks.emplace(device.GetInstance(), *lack);
    return std::nullopt;
  }
  const auto& free = status.FreeMemoryBytes;
  return Load{device, claims, free ? std::optional(claims.Discount(*free)) : std::nullopt};
}

} // namespace

std::optional<Candidate> FindFree(const std::vector<Device>& suitable,
                                  const SelectorOptions& options, ClaimLife life,
                                  const host::internal::Host& host, Lacks& lacks) {
  std::vector<Load> loads;
  for (const Device device : suitable) {
    if (!lacks.contains(device.GetInstance())) {
      if (const auto load = MeasureLoad(device, options, life, lacks)) {
        loads.push_back(*load);
      }
    }
  }
  const Id count = options.GetCount();
  if (std::ssize(loads) < count) {
    return std::nullopt;
  }
  // A device that hides its memory comes after those that tell.
  std::ranges::sort(loads, std::greater(), [](const Load& load) {
    return std::pair(load.FreeBytes, -load.Device.GetInstance());
  });
  if (!loads.front().FreeBytes && std::ssize(suitable) > count) {
    RequireKnownMemory(suitable);
  }

  std::vector<Device> pool;
  std::ranges::transform(loads, std::back_inserter(pool), &Load::Device);
  const auto loadOf = [&](Device device) -> const Load& {
    return *std::ranges::find(loads, device, &Load::Device);
  };
  const Group group =
      FindBestGroup(pool, count, host, [&](Device device) { return loadOf(device).GetCost(); });
  const Load& first = loadOf(group.front());
  Candidate match{group,
                  fmt::format("it has {} and {} free", CountOf(first.Claimed.Others, "other claim"),
                              first.DescribeFree())};
  for (const Device device : group) {
    if (const Load& load = loadOf(device); load.IsFull() && !load.Claimed.Latest) {
      match.Warnings = {
          fmt::format("{} is full, with {} free, and no other GPU has room; to queue for one, add "
                      "an option such as /wait=1h",
                      device.ToString(), load.DescribeFree())};
    }
  }
  return match;
}

} // namespace framework::cont::internal

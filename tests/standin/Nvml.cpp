// A stand-in libnvidia-ml.so.1. Like nvidia-smi, it sees every GPU and numbers them by PCI bus.

#include "Machine.h"

#include <fstream>

namespace {

using standin::Gpu;

constexpr int NoPermission = 4;
constexpr int NotFound = 6;

const std::vector<Gpu>& GetGpus() {
  static const auto* const gpus = new std::vector(standin::ReadGpus());
  return *gpus;
}

struct ProcessInfo {
  unsigned Pid = 0;
  long long UsedBytes = 0;
  std::array<unsigned, 2> Instances{};
};

std::vector<ProcessInfo> ListProcesses(const Gpu& device, std::string_view kinds) {
  std::vector<ProcessInfo> processes;
  std::ifstream file(standin::GetVariable("STANDIN_USES"));
  ProcessInfo process;
  char kind = 0;
  for (int gpu = 0; file >> gpu >> process.Pid >> process.UsedBytes >> kind;) {
    if (gpu == device.Number && kinds.find(kind) != std::string_view::npos) {
      processes.push_back({process.Pid, process.UsedBytes << 20});
    }
  }
  return processes;
}

int Report(const std::vector<ProcessInfo>& processes, unsigned* count, ProcessInfo* into) {
  *count = static_cast<unsigned>(processes.size());
  std::ranges::copy(processes, into);
  return 0;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlInit_v2() {
  standin::Record("nvmlInit", -1);
  return standin::ReadDriver().Get("nvml", 0);
}

const char* nvmlErrorString(int status) {
  return status == NoPermission ? "Insufficient Permissions" : "Stand-in error";
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = static_cast<unsigned>(GetGpus().size());
  return 0;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, const Gpu** device) {
  const auto found = std::ranges::find(GetGpus(), uuid, &Gpu::GetUuid);
  if (found == GetGpus().end()) {
    return NotFound;
  }
  *device = &*found;
  return 0;
}

/// A slice's parent is closed to a job that was given only the slice.
int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(const Gpu* /*slice*/, const Gpu** /*parent*/) {
  return NoPermission;
}

int nvmlDeviceGetIndex(const Gpu* device, unsigned* index) {
  *index = static_cast<unsigned>(std::ranges::count_if(
      GetGpus(), [&](const Gpu& other) { return other.GetBus() < device->GetBus(); }));
  return 0;
}

int nvmlDeviceGetCurrentClocksEventReasons(const Gpu* device, unsigned long long* reasons) {
  *reasons = static_cast<unsigned long long>(device->Has.GetLong("throttle", 0));
  return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(const Gpu* device, unsigned* count, ProcessInfo* into) {
  return Report(ListProcesses(*device, "C"), count, into);
}

int nvmlDeviceGetGraphicsRunningProcesses_v3(const Gpu* device, unsigned* count,
                                             ProcessInfo* into) {
  return Report(ListProcesses(*device, "G"), count, into);
}

int nvmlDeviceGetMemoryInfo(const Gpu* device, std::array<long long, 3>* memory) {
  long long used = device->Has.GetLong("used", 0);
  for (const ProcessInfo& process : ListProcesses(*device, "CG")) {
    used += process.UsedBytes;
  }
  *memory = {device->GetMemory(), device->GetMemory() - used, used};
  return device->Has.Get("denied", 0) != 0 ? NoPermission : 0;
}
}
// NOLINTEND(readability-identifier-naming)

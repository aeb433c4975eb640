#include <framework/cont/cuda/internal/driver/Nvml.h>

#include <framework/cont/cuda/internal/driver/Lifetime.h>
#include <framework/support/ProcessLock.h>
#include <framework/support/Text.h>

#include <dlfcn.h>

#include <algorithm>

namespace framework::cont::cuda::internal {
namespace {

// Declared here, because nvml.h may be absent at build time.
using Handle = struct NvmlDevice*;

struct Memory {
  unsigned long long Total = 0;
  unsigned long long Free = 0;
  unsigned long long Used = 0;
};

struct ProcessInfo {
  unsigned Number = 0;
  /// All bits are set if the driver does not know it, as under WSL.
  unsigned long long UsedBytes = 0;
  unsigned GpuInstance = 0;
  unsigned ComputeInstance = 0;
};

using cont::internal::DeviceUse;

constexpr int Success = 0;
constexpr int FunctionNotFound = 13;

class Nvml {
public:
  Nvml() : Library(dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL)) {
    if (Library == nullptr) {
      Problem = fmt::format("NVML is not installed ({})", dlerror());
    } else if (const int status = Call("nvmlInit_v2"); status != Success) {
      Problem = "NVML does not start: " + Describe(status);
    }
  }

  [[nodiscard]] DeviceStatus Query(const std::string& uuid) const {
    if (!Problem.empty()) {
      return {.Problem = Problem};
    }
    DeviceStatus result;
    Handle device = nullptr;
    Memory memory;
    int status = Call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &device);
    if (status == Success) {
      result.MonitorIndex = FindIndex(device, uuid.starts_with("MIG-"));
      status = Call("nvmlDeviceGetMemoryInfo", device, &memory);
    }
    if (status == Success) {
      result.FreeMemoryBytes = static_cast<Id>(memory.Free);
      result.UsedMemoryBytes = static_cast<Id>(memory.Used);
    } else {
      result.Problem =
          fmt::format("NVML does not give the memory of {}: {}", uuid, Describe(status));
    }
    return result;
  }

  [[nodiscard]] std::vector<DeviceUse> ListProcesses(const std::string& uuid) const {
    std::vector<DeviceUse> uses;
    Handle device = nullptr;
    if (Problem.empty() && Call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &device) == Success) {
      AddProcesses("nvmlDeviceGetComputeRunningProcesses_v3", device, true, uses);
      AddProcesses("nvmlDeviceGetGraphicsRunningProcesses_v3", device, false, uses);
    }
    return uses;
  }

  [[nodiscard]] std::optional<Id> Count() const {
    unsigned count = 0;
    const bool isKnown = Problem.empty() && Call("nvmlDeviceGetCount_v2", &count) == Success;
    return isKnown ? std::optional<Id>(count) : std::nullopt;
  }

private:
  template <typename... Arguments>
  [[nodiscard]] int Call(const char* name, Arguments... arguments) const {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(Library, name));
    return function != nullptr ? function(arguments...) : FunctionNotFound;
  }

  [[nodiscard]] std::string Describe(int status) const {
    const auto describe = reinterpret_cast<const char* (*)(int)>(dlsym(Library, "nvmlErrorString"));
    const char* text = describe != nullptr ? describe(status) : nullptr;
    return fmt::format("{} ({})", text != nullptr ? text : "error", status);
  }

  void AddProcesses(const char* query, Handle device, bool isCompute,
                    std::vector<DeviceUse>& uses) const {
    unsigned count = 256;
    // Early 535 drivers write longer records than they document.
    std::vector<ProcessInfo> processes(std::size_t{2} * count);
    processes.resize(Call(query, device, &count, processes.data()) == Success ? count : 0);
    for (const ProcessInfo& process : processes) {
      if (std::ranges::count(uses, process.Number, &DeviceUse::Process) == 0) {
        uses.push_back(
            {process.Number, std::max<Id>(static_cast<Id>(process.UsedBytes), 0), isCompute});
      }
    }
  }

  /// A slice has an index within its GPU; nvidia-smi's number is that of the GPU.
  [[nodiscard]] std::optional<Id> FindIndex(Handle device, bool isSlice) const {
    Handle gpu = device;
    unsigned index = 0;
    if ((isSlice &&
         Call("nvmlDeviceGetDeviceHandleFromMigDeviceHandle", device, &gpu) != Success) ||
        Call("nvmlDeviceGetIndex", gpu, &index) != Success) {
      return std::nullopt;
    }
    return index;
  }

  void* Library;
  std::string Problem;
};

constinit support::Lazy<Nvml, support::LockLevel::Slow> TheNvml;

} // namespace

DeviceStatus QueryNvml(const std::string& uuid) {
  if (!MayCallDriver()) {
    return {.Problem = ExplainDriverState()};
  }
  return TheNvml.Get().Query(uuid);
}

std::vector<DeviceUse> ListNvmlProcesses(const std::string& uuid) {
  return MayCallDriver() ? TheNvml.Get().ListProcesses(uuid) : std::vector<DeviceUse>();
}

std::optional<Id> CountNvmlGpus() {
  return MayCallDriver() ? TheNvml.Get().Count() : std::nullopt;
}

} // namespace framework::cont::cuda::internal

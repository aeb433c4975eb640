#include <framework/cont/cuda/RuntimeDeviceConfigurationCuda.h>

#include <framework/cont/DeviceRegistry.h>
#include <framework/cont/cuda/internal/describe/Details.h>
#include <framework/cont/cuda/internal/describe/GpuCode.h>
#include <framework/cont/cuda/internal/driver/Context.h>
#include <framework/cont/cuda/internal/driver/Diagnosis.h>
#include <framework/cont/cuda/internal/driver/Nvml.h>
#include <framework/cont/cuda/internal/driver/QueryDetails.h>
#include <framework/cont/host/internal/plan/Memory.h>

namespace framework::cont::cuda {

using namespace internal;

namespace {

constexpr int OldestDriver = 12000;

const Details& AsDetails(const DeviceProperties& properties) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-static-cast-downcast): QueryProperties made it
  return static_cast<const Details&>(*properties.Details);
}

} // namespace

RuntimeDeviceConfigurationCuda::RuntimeDeviceConfigurationCuda()
    : RuntimeDeviceConfigurationBase("cuda") {}

RuntimeDeviceConfigurationCuda& RuntimeDeviceConfigurationCuda::Get() {
  return dynamic_cast<RuntimeDeviceConfigurationCuda&>(
      DeviceRegistry::Get().GetConfiguration("cuda"));
}

auto RuntimeDeviceConfigurationCuda::CountInstances() const -> Census {
  const Driver& driver = GetDriver();
  const support::Environment environment;
  int count = 0;
  CUresult status = driver.InitStatus;
  if (status == CUDA_SUCCESS) {
    status = driver.cuDeviceGetCount(&count);
  }
  if (status != CUDA_SUCCESS || count == 0) {
    const Diagnosis diagnosis =
        DiagnoseDriver(driver, status == CUDA_SUCCESS ? CUDA_ERROR_NO_DEVICE : status, environment);
    return {.Reason = diagnosis.Reason, .IsFaulty = diagnosis.IsFaulty};
  }
  const auto visible = environment.FindRaw(VisibleDevicesVariable);
  return {.Count = count,
          .Restriction = visible ? fmt::format("{}={}", VisibleDevicesVariable, *visible) : ""};
}

DeviceProperties RuntimeDeviceConfigurationCuda::QueryProperties(Id instance) const {
  const std::shared_ptr<const Details> details = QueryDetails(instance, std::ssize(GetDevices()));
  const Identity& identity = details->GetIdentity();
  return {identity.Name, identity.Uuid, identity.Pci, details};
}

DeviceLimits RuntimeDeviceConfigurationCuda::QueryLimits(Id instance) const {
  return AsDetails(GetCached(instance)).ComputeLimits();
}

DeviceStatus RuntimeDeviceConfigurationCuda::QueryStatus(Id instance) const {
  DeviceStatus status = QueryNvml(GetCached(instance).Uuid);
  const Context& context = Context::Get(instance);
  if (!status.FreeMemoryBytes && context.GetHandle() != nullptr && MayCallDriver()) {
    // The driver knows too, but only through a context, and this GPU has one anyway.
    const ContextGuard guard(context);
    std::size_t free = 0;
    std::size_t total = 0;
    if (GetDriver().cuMemGetInfo(&free, &total) == CUDA_SUCCESS) {
      status = {static_cast<Id>(free), static_cast<Id>(total - free), status.MonitorIndex};
    }
  }
  if (!status.FreeMemoryBytes &&
      AsDetails(GetCached(instance)).GetAttribute(Attribute::Integrated) == 1) {
    status.FreeMemoryBytes = host::internal::ReadFreeMemory(); // The GPU has no memory of its own.
  }
  return status;
}

std::optional<std::string> RuntimeDeviceConfigurationCuda::FindObstacle(Id instance) const {
  if (!MayCallDriver()) {
    return ExplainDriverState();
  }
  if (const Context& context = Context::Get(instance); context.IsLost()) {
    return context.GetLoss();
  }
  const Driver& driver = GetDriver();
  if (driver.Version < OldestDriver) {
    return fmt::format("the driver is too old: {} supports CUDA {}, and Berth, built with CUDA {}, "
                       "needs at least {}; update the NVIDIA driver",
                       driver.Path, FormatVersion(driver.Version), FormatVersion(CUDA_VERSION),
                       FormatVersion(OldestDriver));
  }
  const Details& details = AsDetails(GetCached(instance));
  if (details.GetAttribute(Attribute::ComputeMode) == CU_COMPUTEMODE_PROHIBITED) {
    return "the GPU's compute mode is prohibited; choose another, or have an administrator run "
           "'nvidia-smi --compute-mode=DEFAULT'";
  }
  return FindCodeObstacle(GetGpuCode(), details.GetCapability(), driver.Version);
}

std::optional<Id> RuntimeDeviceConfigurationCuda::FindBoundInstance() const {
  CUcontext context = nullptr;
  Check(GetDriver().cuCtxGetCurrent(&context), "ask for this thread's context");
  if (context == nullptr) {
    return std::nullopt;
  }
  CUdevice bound = 0;
  Check(GetDriver().cuCtxGetDevice(&bound), "ask for the GPU of this thread's context");
  for (const cont::Device device : GetDevices()) {
    if (GetDeviceHandle(device.GetInstance()) == bound) {
      return device.GetInstance();
    }
  }
  return std::nullopt;
}

void RuntimeDeviceConfigurationCuda::Activate(Id instance) {
  Context::Get(instance).Create();
}

std::function<void()> RuntimeDeviceConfigurationCuda::BindThread(Id instance) {
  CUcontext found = Exchange(Context::Get(instance).GetHandle());
  return [found] {
    if (MayCallDriver()) {
      Exchange(found);
    }
  };
}

const DeviceProperties& RuntimeDeviceConfigurationCuda::GetCached(Id instance) const {
  return GetDevices()[static_cast<std::size_t>(instance)].GetProperties();
}

} // namespace framework::cont::cuda

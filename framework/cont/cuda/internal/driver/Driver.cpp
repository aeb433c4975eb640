#include <framework/cont/cuda/internal/driver/Driver.h>

#include <framework/cont/Error.h>
#include <framework/support/Text.h>

#include <dlfcn.h>
#include <link.h>

#define BERTH_QUOTE(text) #text

namespace framework::cont::cuda::internal {
namespace {

void BindFunctions(Driver& driver, void* library) {
#define BERTH_BIND(name) driver.name.Bind(dlsym(library, BERTH_QUOTE(name)));
  BERTH_DRIVER_FUNCTIONS(BERTH_BIND)
#undef BERTH_BIND
  driver.GetUuid.Bind(dlsym(library, "cuDeviceGetUuid_v2"));
  driver.GetParentUuid.Bind(dlsym(library, "cuDeviceGetUuid"));
  driver.GetCaptureInfo.Bind(dlsym(library, "cuStreamGetCaptureInfo_v2"));
  driver.UpdateCaptureDependencies.Bind(dlsym(library, "cuStreamUpdateCaptureDependencies"));
}

Driver Load() {
  Driver driver;
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    driver.LoadError = dlerror();
    return driver;
  }
  const link_map* map = nullptr;
  driver.Path = dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map->l_name
                                                                                : "libcuda.so.1";
  BindFunctions(driver, library);
  driver.InitStatus = driver.cuInit(0);
  if (driver.cuDriverGetVersion(&driver.Version) != CUDA_SUCCESS) {
    driver.Version = 0;
  }
  if (driver.InitStatus == CUDA_SUCCESS) {
    WatchForkAndExit();
  }
  return driver;
}

} // namespace

const Driver& GetDriver() {
  static const auto* const driver = new Driver(Load());
  return *driver;
}

std::string DescribeStatus(CUresult status) {
  const char* name = nullptr; // The toolkit's stub leaves it unset.
  const bool isNamed = GetDriver().cuGetErrorName(status, &name) == CUDA_SUCCESS && name != nullptr;
  return fmt::format("{} ({})", isNamed ? name : "CUDA error", static_cast<int>(status));
}

void ThrowDriverError(CUresult status, std::string_view attempt) {
  if (!MayCallDriver()) {
    throw ErrorDeviceUnavailable(fmt::format("cannot {}: {}", attempt, ExplainDriverState()));
  }
  const std::string message = fmt::format("cannot {}: {}", attempt, DescribeStatus(status));
  if (status == CUDA_ERROR_OUT_OF_MEMORY) {
    throw ErrorOutOfMemory(message);
  }
  throw ErrorExecution(message);
}

} // namespace framework::cont::cuda::internal

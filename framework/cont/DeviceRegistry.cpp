#include <framework/cont/DeviceRegistry.h>

#include <framework/cont/host/internal/Host.h>
#include <framework/cont/internal/BuiltInBackends.h>

namespace framework::cont {

DeviceRegistry::DeviceRegistry() {
  for (auto& backend : internal::MakeBuiltInBackends()) {
    Add(std::move(backend));
  }
}

DeviceRegistry& DeviceRegistry::Get() {
  static auto* const registry = new DeviceRegistry;
  return *registry;
}

RuntimeDeviceConfigurationBase&
DeviceRegistry::Register(std::unique_ptr<RuntimeDeviceConfigurationBase> backend) {
  return Add(std::move(backend));
}

const host::internal::Host& DeviceRegistry::GetHost() const {
  return host::internal::ThisHost();
}

} // namespace framework::cont

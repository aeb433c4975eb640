#pragma once

#include "Backends.h"

#include <framework/cont/DeviceRegistry.h>

#include <atomic>
#include <thread>

namespace support {

/// A backend of four instances, of which the last cannot be activated. It counts its hooks' calls.
class Toy final : public cont::RuntimeDeviceConfigurationBase {
public:
  explicit Toy(const std::string& name = "toy") : RuntimeDeviceConfigurationBase(name) {}

  static Toy& Register() {
    return dynamic_cast<Toy&>(cont::DeviceRegistry::Get().Register(std::make_unique<Toy>()));
  }

  mutable std::atomic<int> Counts = 0;
  mutable std::atomic<int> PropertyQueries = 0;
  mutable std::atomic<int> LimitQueries = 0;

private:
  /// Slowly, so that racing threads do overlap.
  static int Note(std::atomic<int>& calls) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    return ++calls;
  }

  [[nodiscard]] Census CountInstances() const override {
    Note(Counts);
    return {.Count = 4};
  }

  [[nodiscard]] cont::DeviceProperties QueryProperties(Id instance) const override {
    Note(PropertyQueries);
    return {.Name = "Toy \"{}\" \x1b[31m\xff " + std::to_string(instance)};
  }

  [[nodiscard]] cont::DeviceLimits QueryLimits(Id instance) const override {
    return {.MemoryBytes = 1000 + instance, .ComputeUnits = Note(LimitQueries)};
  }

  void Activate(Id instance) override {
    if (instance == 3) {
      throw std::runtime_error("its {battery} is flat");
    }
  }
};

} // namespace support

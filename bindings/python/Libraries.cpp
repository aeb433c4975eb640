// Passes the choice on to other libraries and programs. _libraries.py wraps the first three.

#include "Module.h"

#include <framework/cont/ChildProcess.h>
#include <framework/cont/CurrentDevice.h>
#include <framework/cont/Graphics.h>
#include <framework/cont/internal/apply/HandOver.h>
#include <framework/cont/internal/resolve/Plan.h>
#include <framework/cont/internal/state/Parts.h>

#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/variant.h>

#include <algorithm>

namespace bindings::python {
namespace {

using Changes = std::map<std::string, std::optional<std::string>>;

Changes ToMap(const std::vector<cont::VariableChange>& changes) {
  Changes map;
  for (const auto& [name, value] : changes) {
    map[name] = value;
  }
  return map;
}

Changes HandOver(bool graphics, std::optional<Id> mujocoVersion) {
  std::ignore = WithoutGil(cont::CurrentDevice);
  // Holding the GIL keeps Python's other threads away from the environment.
  return ToMap(cont::internal::HandOverTo({graphics}, mujocoVersion));
}

/// The devices are claimed already, so they are named rather than chosen again.
cont::Selection Describe(const std::vector<Device>& devices) {
  if (devices.empty()) {
    throw cont::ErrorBadValue(
        "berth.child_environment: the list of devices is empty; give at least one");
  }
  const auto& [first, owner] = devices.front();
  if (owner.Recorded) {
    throw cont::ErrorBadValue("berth.child_environment: this " + first.ToString() +
                              " comes from a snapshot; give a device of this machine");
  }
  std::string selector = first.ToString();
  if (cont::internal::GetWhole(first) != first) {
    selector += "/units=" + std::to_string(cont::internal::CountUnits(first));
  }
  cont::Request request{.Device = selector};
  request.UseEnvironment = false;
  cont::internal::Plan plan = cont::internal::GetPlan(cont::Resolve(request));
  for (const Device& other : std::span(devices).subspan(1)) {
    if (&other.Value.GetBackend() != &plan.Chosen.GetBackend() ||
        std::ranges::count(plan.Devices, other.Value) > 0) {
      throw cont::ErrorBadValue(
          "berth.child_environment: " + other.Value.ToString() +
          " cannot go with the devices before it; give different GPUs of one backend");
    }
    plan.Devices.push_back(other.Value);
    plan.Matched.Options.Count = std::ssize(plan.Devices);
  }
  plan.Threads = cont::CurrentThreads();
  return cont::Selection(std::move(plan));
}

Changes ListChildVariables(const std::variant<Selection, std::vector<Device>>& given,
                           std::optional<Id> mujocoVersion,
                           const std::function<Id(Changes, std::string)>& findEglIndex) {
  return ToMap(WithoutGil([&] {
    const auto* own = std::get_if<Selection>(&given);
    const cont::Selection selection = own != nullptr ? own->Value : Describe(std::get<1>(given));
    const cont::internal::Plan& plan = cont::internal::GetPlan(selection);
    const auto find = [&](const std::vector<cont::VariableChange>& changes) {
      std::ignore = cont::FindEglDevice(plan.Chosen); // It explains a GPU that EGL lacks.
      return findEglIndex(ToMap(changes), plan.Chosen.GetBackend());
    };
    return cont::internal::ListVariablesForChild(plan, {.FindEglIndex = find}, mujocoVersion);
  }));
}

cont::Device OrCurrent(const std::optional<Device>& device) {
  return device ? device->Value : cont::CurrentDevice();
}

} // namespace

void BindLibraries(nb::module_& scope) {
  scope.def("set_library_variables", HandOver, "graphics"_a, "mujoco_version"_a.none());
  scope.def("list_child_variables", ListChildVariables, "choice"_a, "mujoco_version"_a.none(),
            "find_egl_index"_a);
  scope.def("is_in_scope", [] { return cont::internal::ThreadScope.Slot != nullptr; });
  scope.def(
      "find_egl_device",
      [](const std::optional<Device>& device) {
        return WithoutGil([&] { return cont::FindEglDevice(OrCurrent(device)); });
      },
      "device"_a = nb::none(),
      "Return the position of a GPU, by default the current one, among EGL's devices.");
  scope.def(
      "get_uuid_bytes",
      [](const std::optional<Device>& device) {
        const auto bytes = WithoutGil([&] { return cont::GetUuidBytes(OrCurrent(device)); });
        return nb::bytes(bytes.data(), bytes.size());
      },
      "device"_a = nb::none(),
      "Return Vulkan's `deviceUUID` for a GPU, by default the current one.");
}

} // namespace bindings::python

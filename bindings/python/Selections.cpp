// Choosing a device: for the process, or as a forecast.

#include "Module.h"

#include <framework/cont/CurrentDevice.h>
#include <framework/cont/Initialize.h>

#include <nanobind/stl/variant.h>

namespace bindings::python {
namespace {

/// The result of the last successful `initialize`. The GIL guards it.
std::optional<Selection> LastSelection;

cont::Request MakeRequest(std::optional<std::string> selector, std::optional<Id> threads,
                          std::optional<std::string> bind, std::optional<Id> rank,
                          std::optional<Id> ranks, bool useEnvironment) {
  if (ranks && !rank) {
    throw cont::ErrorBadValue("local_size is given without local_rank; give both");
  }
  if (rank && (*rank < 0 || (ranks && *ranks <= *rank))) {
    throw cont::ErrorBadValue("local_rank=" + std::to_string(*rank) +
                              ": a local rank counts from 0, and is less than local_size");
  }
  cont::Request request{.Device = std::move(selector), .NumThreads = threads};
  request.Bind = std::move(bind);
  request.UseEnvironment = useEnvironment;
  if (rank) {
    request.Rank = cont::LocalRank{*rank, ranks};
  }
  return request;
}

/// Defines a function that takes the parameters of `MakeRequest`, and then any `more`.
template <typename Function, typename... More>
void DefineRequest(nb::module_& scope, const char* name, Function function, const More&... more) {
  scope.def(name, function, "selector"_a = nb::none(), nb::kw_only(), "num_threads"_a = nb::none(),
            "bind"_a = nb::none(), "local_rank"_a = nb::none(), "local_size"_a = nb::none(),
            "use_environment"_a = true, more...);
}

using Target = std::variant<std::string, Device>;

std::string Spell(const char* call, const Target& target) {
  const auto* device = std::get_if<Device>(&target);
  return device != nullptr ? ToSelector(call, *device) : std::get<0>(target);
}

Device Initialize(const std::optional<Target>& target, std::optional<Id> threads,
                  const std::optional<std::string>& bind, std::optional<Id> rank,
                  std::optional<Id> ranks, bool useEnvironment,
                  const std::optional<std::string>& logLevel) {
  constexpr const char* call = "berth.initialize";
  const auto selector = target ? std::optional(Spell(call, *target)) : std::nullopt;
  cont::Request request = MakeRequest(selector, threads, bind, rank, ranks, useEnvironment);
  request.LogLevel = logLevel;
  LastSelection = Selection{WithoutGil(call, [&] { return cont::Initialize(request).Selected; })};
  return {LastSelection->Value.GetDevice()};
}

Selection Resolve(const std::optional<std::string>& selector, std::optional<Id> threads,
                  const std::optional<std::string>& bind, std::optional<Id> rank,
                  std::optional<Id> ranks, bool useEnvironment,
                  const std::optional<Snapshot>& snapshot) {
  const cont::Request request = MakeRequest(selector, threads, bind, rank, ranks, useEnvironment);
  return WithoutGil("berth.resolve", [&] {
    return snapshot ? Selection{cont::Resolve(request, snapshot->GetInventory()), *snapshot}
                    : Selection{cont::Resolve(request)};
  });
}

void SetDevice(const Target& target) {
  constexpr const char* call = "berth.set_device";
  WithoutGil(call, [selector = Spell(call, target)] { cont::SetDevice(selector); });
}

void BindSelection(nb::module_& scope) {
  nb::class_<Selection>(scope, "Selection", "A device and a thread count, with the reasons.")
      .def_prop_ro(
          "device",
          [](const Selection& self) { return Device{self.Value.GetDevice(), self.Owner}; },
          "The chosen device.")
      .def_prop_ro(
          "devices",
          [](const Selection& self) { return Wrap(self.Value.GetDevices(), self.Owner); },
          "The chosen device, and then the others that the selector's `count` asks for.")
      .def_prop_ro(
          "threads", [](const Selection& self) { return self.Value.GetThreads(); },
          "The number of threads that host work gets.")
      .def_prop_ro(
          "cpus", [](const Selection& self) { return self.Value.GetCpus(); },
          "The CPUs that the process runs on, as in `0-3,8`.")
      .def_prop_ro(
          "reasons", [](const Selection& self) { return self.Value.GetReasons(); },
          "Each source consulted, each choice passed over, and how the thread count arose.")
      .def_prop_ro(
          "warnings", [](const Selection& self) { return self.Value.GetWarnings(); },
          "The reasons that the user should hear of, such as a fallback from a broken GPU.")
      .def("__repr__", ShowFields);
}

} // namespace

void BindSelections(nb::module_& scope) {
  BindSelection(scope);
  DefineRequest(
      scope, "initialize", Initialize, "log_level"_a = nb::none(),
      "Choose the process's device from the arguments, and then the BERTH_* variables.\n\n"
      "It raises BadValue or DeviceUnavailable, and then changes nothing.");
  DefineRequest(scope, "resolve", Resolve, "snapshot"_a = nb::none(),
                "Forecast a choice, on this machine or a recorded one, without making it.");
  scope.def(
      "last_selection", [] { return LastSelection; },
      "Return the outcome of the last successful `initialize`, or None before the first.");
  scope.def("set_device", SetDevice, "selector"_a, "Set the process's device from now on.");
  scope.def(
      "current_device", [] { return Device{WithoutGil(cont::CurrentDevice)}; },
      "Return this thread's device. If the program has chosen none, the variables choose.");
  scope.def(
      "current_threads", [] { return WithoutGil(cont::CurrentThreads); },
      "Return the number of threads that host work gets on this thread.");
  scope.def(
      "bind_current_thread", [] { WithoutGil(cont::BindCurrentThread); },
      "Make the current GPU's context current on this thread, for other libraries' CUDA calls.");
}

} // namespace bindings::python

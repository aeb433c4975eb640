// A device for a `with` block, and claims that end.

#include "Module.h"

#include <framework/cont/ScopedClaim.h>

#include <nanobind/stl/variant.h>

namespace bindings::python {
namespace {

/// A `ScopedDevice` must end on its own thread, after those opened inside it. Python promises
/// neither to generators and coroutines, so each thread owns its blocks' guards.
class Block {
public:
  void Push(std::shared_ptr<void> guard) { Stack.push_back({Identity, std::move(guard)}); }

  void Exit() {
    const bool isInnermost = !Stack.empty() && Stack.back().Opener.lock() == Identity;
    if (isInnermost) {
      Stack.pop_back();
    } else {
      Identity = std::make_shared<bool>();
    }
    // A block that was left out of turn ends as soon as those inside it have.
    while (!Stack.empty() && Stack.back().Opener.expired()) {
      Stack.pop_back();
    }
    if (!isInnermost) {
      throw cont::Error("a berth.scope or berth.claim was left before one opened later, or on "
                        "another thread; each belongs to its thread, so do not await or yield "
                        "inside one");
    }
  }

private:
  struct Entry {
    std::weak_ptr<bool> Opener;
    std::shared_ptr<void> Guard;
  };

  static inline thread_local std::vector<Entry> Stack;

  std::shared_ptr<bool> Identity = std::make_shared<bool>();
};

struct Scope {
  using Target = std::variant<std::string, Device, Selection>;

  explicit Scope(Target target) : Wanted(std::move(target)) {}

  Device Enter() {
    const auto open = [](const auto& target) { return Open(target); };
    Own.Push(WithoutGil("berth.scope", [&] { return std::visit(open, Wanted); }));
    return {cont::CurrentDevice()};
  }

  static std::shared_ptr<void> Open(const std::string& selector) {
    return std::make_shared<cont::ScopedDevice>(selector);
  }
  static std::shared_ptr<void> Open(const auto& wrapper) {
    return std::make_shared<cont::ScopedDevice>(wrapper.Value);
  }

  Target Wanted;
  Block Own;
};

struct Claim {
  explicit Claim(std::string selector) : Wanted(std::move(selector)) {}

  Device Enter() {
    const auto claim =
        WithoutGil("berth.claim", [&] { return std::make_shared<cont::ScopedClaim>(Wanted); });
    Own.Push(claim);
    Devices = Wrap(claim->GetDevices(), {});
    return Devices.front();
  }

  std::string Wanted;
  std::vector<Device> Devices;
  Block Own;
};

template <typename Manager>
nb::class_<Manager> BindManager(nb::module_& scope, const char* name, const char* help) {
  return nb::class_<Manager>(scope, name, help)
      .def("__enter__", &Manager::Enter)
      .def(
          "__exit__", [](Manager& self, const nb::args&) { self.Own.Exit(); },
          nb::sig("def __exit__(self, *exception: object) -> None"));
}

} // namespace

void BindScopes(nb::module_& scope) {
  BindManager<Scope>(scope, "scope", "Overrides the process's device on this thread, in a `with`.")
      .def(nb::init<Scope::Target>(), "device"_a);
  BindManager<Claim>(scope, "claim", "A scope whose claim on its GPUs ends with the `with`.")
      .def(nb::init<std::string>(), "selector"_a)
      .def_prop_ro(
          "devices", [](const Claim& self) { return self.Devices; },
          "The devices that it got when it was last entered; several with `count`.");
  scope.def(
      "release", [] { WithoutGil(cont::ReleaseClaims); },
      "End this process's claims, other than those of an open `claim`.");
}

} // namespace bindings::python

#include <framework/cont/host/internal/Host.h>

#include <framework/cont/host/internal/Affinity.h>

namespace framework::cont::host::internal {
namespace {

/// What it reads is never freed, so that static destructors may ask for it.
class LiveHost final : public Host {
public:
  [[nodiscard]] const Allowance& GetAllowance() const override {
    static const auto* const allowance =
        new Allowance(ReadAllowance(ReadProcessAffinity(), ReadUnder(""), {}));
    return *allowance;
  }

  [[nodiscard]] const Topology& GetTopology() const override {
    static const auto* const topology = new Topology(LoadTopology());
    return *topology;
  }

  [[nodiscard]] const Localities& GetLocalities() const override {
    static const auto* const localities = new Localities(LoadLocalities());
    return *localities;
  }
};

} // namespace

bool Host::IsThisMachine() const {
  return this == &ThisHost();
}

std::optional<Locality> Host::Locate(const std::optional<PciAddress>& address) const {
  if (!address) {
    return std::nullopt;
  }
  const auto found = GetLocalities().find(*address);
  return found != GetLocalities().end() ? std::optional(found->second) : std::nullopt;
}

const Host& ThisHost() {
  static const auto* const host = new LiveHost;
  return *host;
}

} // namespace framework::cont::host::internal

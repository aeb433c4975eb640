#pragma once

// Finds the devices that one choice, with its options, can have at this moment.

#include <framework/cont/internal/claims/Requirements.h>
#include <framework/cont/internal/resolve/Candidates.h>

namespace framework::cont::internal {

class Matcher {
public:
  /// Throws `ErrorDeviceUnavailable` if the choice could not be met even on an idle machine.
  Matcher(const RuntimeDeviceConfigurationBase& backend, const Choice& choice,
          const Settings& settings, Placer& placer);

  /// Passes over the devices in `lacks`, and adds those that it finds wanting. It ignores the
  /// queue.
  [[nodiscard]] std::optional<Candidate> Find(Lacks& lacks) const;

  /// Returns the devices that the choice could have on an idle machine.
  [[nodiscard]] const std::vector<Device>& GetSuitable() const noexcept { return Suitable; }

  /// Explains why `Find` found nothing.
  [[nodiscard]] std::string Explain(Lacks lacks) const;

private:
  void KeepSuitable();
  [[nodiscard]] std::optional<Candidate> Complete(const Candidate& candidate, Lacks& lacks) const;
  [[nodiscard]] bool HasMemory(Device device, Lacks& lacks) const;

  const Choice& Wanted;
  ClaimLife Life;
  const host::internal::Host& Machine;
  /// The devices that the choice stands for, apart from its options.
  std::vector<Device> Considered;
  std::vector<Device> Suitable;
  /// What the others of `Considered` lack.
  Lacks Lasting;
  /// The devices that may come first, unless the choice is `free`.
  std::vector<Candidate> Candidates;
  /// The groups that are dealt to the ranks, if each of them wants several devices.
  std::vector<Group> RankGroups;
};

} // namespace framework::cont::internal

#pragma once

// Claims a candidate's devices, without two jobs taking the same room, and waits for room if asked.

#include <framework/cont/internal/claims/WaitingList.h>
#include <framework/cont/internal/resolve/Matcher.h>

namespace framework::cont::internal {

/// Sets what this thread's waits ask whether to stop, or null, and returns what it was.
const std::function<bool()>*
ExchangeWaitInterrupt(const std::function<bool()>* shouldStop) noexcept;

/// Claims one candidate of a choice after another, until one turns out to be usable.
class Booker {
public:
  /// A forecast claims nothing and never waits. Throws `ErrorDeviceUnavailable`.
  Booker(const RuntimeDeviceConfigurationBase& backend, const Choice& choice,
         const Settings& settings, Placer& placer, bool isForecast);

  /// Returns the best devices that have not been refused, or nothing if all have been.
  /// Throws `ErrorDeviceUnavailable` if the others fall short, and `ErrorCancelled`.
  [[nodiscard]] std::optional<Candidate> Book();

  /// Hands over the claims of the last candidate. Otherwise they end with the next `Book`, or with
  /// the booker.
  [[nodiscard]] std::vector<Claim> HandOverClaims() { return std::move(Claimed); }

  /// Passes over a device that could not be activated. A job that waits tries it again later.
  void Refuse(Device device, const std::string& cause);

private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] std::optional<Candidate> TryNow(Lacks& lacks);
  [[nodiscard]] Candidate TakeClaims(Candidate candidate);
  [[nodiscard]] Candidate Wait();
  [[nodiscard]] std::optional<Candidate> TryToStart();
  [[nodiscard]] Candidate ForecastWait();
  /// Returns the best of the GPUs that the last look found room on.
  [[nodiscard]] Candidate ChooseAdmitted() const;
  void Announce();
  /// Says how many jobs go first, and what each device lacks.
  [[nodiscard]] std::string DescribeQueue() const;

  const Choice& Wanted;
  const Settings& Requested;
  const host::internal::Host& Machine;
  bool IsForecast;
  Matcher Matches;
  std::vector<Claim> Claimed;
  Lacks Refused;
  Clock::time_point LastRefusal;

  // These are used only with `wait`.
  std::optional<Ticket> Place;
  Clock::time_point Start = Clock::now();
  bool HasAnnounced = false;
  bool HasExplainedMemory = false;
};

} // namespace framework::cont::internal

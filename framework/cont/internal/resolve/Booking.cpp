#include <framework/cont/internal/resolve/Booking.h>

#include <framework/cont/Error.h>
#include <framework/cont/internal/claims/Causes.h>
#include <framework/cont/internal/resolve/Free.h>
#include <framework/cont/internal/state/BackendState.h>
#include <framework/support/ProcessLock.h>

#include <poll.h>

namespace framework::cont::internal {

using namespace support;
using namespace std::chrono_literals;

namespace {

/// How often a waiting job asks the program whether to stop.
constexpr std::chrono::milliseconds InterruptInterval = 100ms;
/// How long a GPU that refused a context, as an exclusive one does while in use, is left alone.
constexpr std::chrono::milliseconds RetryInterval = 2s;

constinit thread_local const std::function<bool()>* ShouldStop = nullptr;

/// Throws `ErrorCancelled` as soon as the program asks to stop waiting.
void Sleep(std::chrono::milliseconds duration, const Settings& settings) {
  const SlowLockRelease release;
  const bool asks = ShouldStop != nullptr && *ShouldStop;
  for (const auto step = asks ? InterruptInterval : duration; duration > 0ms; duration -= step) {
    // Unlike sleep_for, poll returns when a signal's handler has run.
    poll(nullptr, 0, static_cast<int>(std::min(duration, step).count()));
    if (asks && (*ShouldStop)()) {
      throw ErrorCancelled(settings.Origin + ": the program stopped the wait for a GPU");
    }
  }
}

std::string DescribeLimit(std::chrono::milliseconds wait) {
  return wait == Forever ? "with no time limit" : "up to " + FormatWait(wait);
}

} // namespace

const std::function<bool()>*
ExchangeWaitInterrupt(const std::function<bool()>* shouldStop) noexcept {
  return std::exchange(ShouldStop, shouldStop);
}

Booker::Booker(const RuntimeDeviceConfigurationBase& backend, const Choice& choice,
               const Settings& settings, Placer& placer, bool isForecast)
    : Wanted(choice),
      Requested(settings),
      Machine(placer.GetHost()),
      IsForecast(isForecast),
      Matches(backend, choice, settings, placer) {
  if (choice.Options.Wait) {
    Place.emplace(choice, Matches.GetSuitable(), settings.Life);
  }
}

std::optional<Candidate> Booker::Book() {
  Claimed.clear();
  if (Place) {
    return IsForecast ? ForecastWait() : Wait();
  }
  Lacks lacks = Refused;
  if (auto candidate = TryNow(lacks)) {
    return candidate;
  }
  if (lacks.size() == Refused.size()) {
    return std::nullopt;
  }
  throw ErrorDeviceUnavailable(Matches.Explain(lacks));
}

void Booker::Refuse(Device device, const std::string& cause) {
  Refused.emplace(device.GetInstance(), "is unusable: " + cause);
  LastRefusal = Clock::now();
}

std::optional<Candidate> Booker::TryNow(Lacks& lacks) {
  // The first look loads libraries, so it comes before the lock.
  std::optional<Candidate> match = Matches.Find(lacks);
  LedgerHandle lock;
  if (match && !IsForecast && IsClaimable(match->Devices.front()) &&
      (Wanted.IsFree() || Wanted.Options.MemoryBytes)) {
    lock = LockChoices();
    match = Matches.Find(lacks);
  }
  if (!match) {
    return std::nullopt;
  }
  for (const Device device : match->Devices) {
    if (auto warning = WarnIfHeldAlone(device, Requested.Life)) {
      match->Warnings.push_back(std::move(*warning));
    }
  }
  return IsForecast ? match : TakeClaims(std::move(*match));
}

Candidate Booker::TakeClaims(Candidate candidate) {
  for (const Device device : candidate.Devices) {
    try {
      Claimed.emplace_back(device, Wanted.Options, Requested.Life);
    } catch (const Error& error) {
      if (Place) {
        throw;
      }
      if (Wanted.IsFree()) {
        candidate.Warnings.push_back(
            fmt::format("{} is used without a claim, so other jobs may pick it too: {}",
                        device.ToString(), error.what()));
      }
    }
  }
  return candidate;
}

Candidate Booker::Wait() {
  const std::chrono::milliseconds limit = *Wanted.Options.Wait;
  const auto getTimeLeft = [&] {
    return limit - std::chrono::floor<std::chrono::milliseconds>(Clock::now() - Start);
  };
  while (true) {
    if (auto candidate = TryToStart()) {
      return std::move(*candidate);
    }
    if (getTimeLeft() <= 0ms) {
      throw ErrorDeviceUnavailable(
          fmt::format("there was no room within {}; wait longer, or ask for less{}",
                      FormatWait(limit), DescribeQueue()));
    }
    Announce();
    do {
      Sleep(std::min(getTimeLeft(), Place->GetPause()), Requested);
    } while (getTimeLeft() > 0ms && !Place->HasNews());
  }
}

std::optional<Candidate> Booker::TryToStart() {
  if (Clock::now() - LastRefusal > RetryInterval) {
    Refused.clear();
  }
  for (Place->Join(); Place->Look(Refused), Place->GetVerdict().Starts; Claimed.clear()) {
    const Candidate admitted = ChooseAdmitted();
    const bool isShared = IsClaimable(admitted.Devices.front());
    // A stopped process may hold the lock, so the job goes on without it, and checks afterwards.
    // Release 0.2 makes no such check, and so gets more time to finish its choice.
    const bool hasOld = std::ranges::any_of(Place->GetServer().Waiters, &Waiter::IsOld);
    const LedgerHandle lock = isShared ? LockChoices(hasOld ? 3s : 1s) : LedgerHandle();
    if (Place->SawUnfinishedClaim()) {
      continue;
    }
    Candidate candidate = TakeClaims(admitted);
    const auto isAlone = [&](Device device, const Claim& own) {
      return Place->CountNewClaims(device) <= (own.IsNew() ? 1 : 0);
    };
    if (std::ranges::equal(candidate.Devices, Claimed, isAlone)) {
      if (isShared) {
        NoteStart();
      }
      // The next job need not wait while this one creates its context.
      Place->Leave();
      return candidate;
    }
  }
  return std::nullopt;
}

Candidate Booker::ForecastWait() {
  Place->Look(Refused);
  if (Place->GetVerdict().Starts) {
    return ChooseAdmitted();
  }
  if (Wanted.Options.Wait == 0ms) {
    throw ErrorDeviceUnavailable("there is no room now; wait, or ask for less" + DescribeQueue());
  }
  // Which GPU will have room first cannot be known, so the forecast names the least used.
  Lacks lacks = Refused;
  auto candidate = FindFree(Matches.GetSuitable(), {.Count = Wanted.Options.Count}, Requested.Life,
                            Machine, lacks);
  if (!candidate) {
    throw ErrorDeviceUnavailable(Matches.Explain(lacks));
  }
  candidate->Warnings = {
      fmt::format("there is no room now, so a program would wait {}, and may get another GPU{}",
                  DescribeLimit(*Wanted.Options.Wait), DescribeQueue())};
  return *candidate;
}

Candidate Booker::ChooseAdmitted() const {
  const auto& devices = BackendState::Of(Matches.GetSuitable().front()).GetDevices();
  std::vector<Device> pool;
  std::map<Id, Id> costs;
  for (const Prospect& prospect : Place->GetVerdict().Prospects) {
    if (prospect.Lack == Shortage::None) {
      costs[pool.emplace_back(devices[prospect.Gpu]).GetInstance()] = prospect.Cost;
    }
  }
  const Group group = FindBestGroup(pool, Wanted.Options.GetCount(), Machine,
                                    [&](Device device) { return costs[device.GetInstance()]; });
  const SharedGpu& first =
      Place->GetServer().Gpus[static_cast<std::size_t>(group[0].GetInstance())];
  return {group,
          fmt::format("it has room for this job, and {}",
                      CountOf(SumClaims(first.Claims, Place->GetJob()).Others, "other claim"))};
}

/// A job speaks once, and again if it finds that a GPU which nobody holds has too little memory.
void Booker::Announce() {
  const Server& server = Place->GetServer();
  const Prospect* main = FindMainShortage(Place->GetVerdict());
  const bool isShortWhenIdle =
      main != nullptr && main->Lack == Shortage::Memory && server.Gpus[main->Gpu].Claims.empty();
  // The level that the user asked for takes effect only once a device has been chosen.
  if ((HasAnnounced && (HasExplainedMemory || !isShortWhenIdle)) ||
      Requested.Level > LogLevel::Warn) {
    return;
  }
  HasAnnounced = true;
  HasExplainedMemory = isShortWhenIdle;
  std::string cause = ExplainWait(server, Place->GetJob(), Place->GetVerdict());
  const auto& devices = BackendState::Of(Matches.GetSuitable().front()).GetDevices();
  if (main != nullptr && main->Lack == Shortage::Claims && Place->GetJob().Gpus.size() == 1) {
    cause += ListHolders(devices[main->Gpu], 1);
  } else if (main == nullptr && !Refused.empty()) {
    const auto& [instance, lack] = *Refused.begin();
    cause = devices[static_cast<std::size_t>(instance)].ToString() + ' ' + lack;
  }
  AdoptRegisteredLogger();
  LogWarning("waiting {} for {}: {}; see 'berth queue'", DescribeLimit(*Wanted.Options.Wait),
             Excerpt(ToString(Wanted)), cause);
}

std::string Booker::DescribeQueue() const {
  const Server& server = Place->GetServer();
  Lacks lacks = Refused;
  for (const Prospect& prospect : Place->GetVerdict().Prospects) {
    lacks.emplace(prospect.Gpu, ExplainShortage(server, Place->GetJob(), prospect));
  }
  return fmt::format(" ({} ahead, by the claims and the queue in {}){}",
                     CountOf(Place->GetVerdict().Turn, "job"),
                     server.Directory.empty() ? "the snapshot" : Quote(server.Directory),
                     ListLacks(Matches.GetSuitable(), lacks));
}

} // namespace framework::cont::internal

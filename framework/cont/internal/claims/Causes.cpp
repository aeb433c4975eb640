#include <framework/cont/internal/claims/Causes.h>

#include <framework/cont/internal/claims/Entries.h>
#include <framework/cont/internal/claims/Requirements.h>

namespace framework::cont::internal {

using namespace support;

std::string ExplainShortage(const Server& server, const Waiter& job, const Prospect& prospect) {
  const SharedGpu& gpu = server.Gpus[prospect.Gpu];
  const Claims claims = SumClaims(gpu.Claims, job);
  switch (prospect.Lack) {
  case Shortage::Claims:
    return fmt::format("has {}{}", CountOf(claims.Others, "claim"),
                       claims.Others < job.Share ? ", and a holder shares with no more" : "");
  case Shortage::Kept: {
    const Waiter& first = server.Waiters[prospect.KeptFor];
    Holder who = GetQueueLedger().FindHolder(first);
    who.Command = first.Request;
    return "is kept for " + DescribeHolder(who);
  }
  case Shortage::Outsider: {
    const Outsider& outsider = gpu.Outsiders.front();
    return fmt::format("has {} in use without a claim, by {}", FormatBytes(outsider.UsedBytes),
                       DescribeHolder(outsider.Who));
  }
  case Shortage::Full:
    return fmt::format("is full, with {} free", FormatBytes(claims.Discount(*gpu.FreeBytes)));
  case Shortage::Memory:
    return FindMemoryLack({.FreeMemoryBytes = gpu.FreeBytes, .Problem = "the driver does not say"},
                          claims, {.MemoryBytes = job.MemoryBytes})
        .value_or("has too little memory");
  case Shortage::Hidden:
    return "is hidden from this process";
  case Shortage::None:
    break;
  }
  return "has room";
}

const Prospect* FindMainShortage(const Verdict& verdict) {
  const auto main = std::ranges::max_element(verdict.Prospects, {}, &Prospect::Lack);
  return main != verdict.Prospects.end() && main->Lack != Shortage::None ? &*main : nullptr;
}

std::string ExplainWait(const Server& server, const Waiter& job, const Verdict& verdict) {
  if (job.IsStopped || verdict.Starts) {
    return job.IsStopped ? "it is suspended, so others pass it" : "it is about to start";
  }
  const Id room = verdict.CountRoom();
  if (room > 0 && !verdict.Kept.empty()) {
    const Id left = ToSeconds(verdict.Gathered.Until - server.Now);
    return fmt::format("it keeps {} of the {} GPUs that it needs{}", room, job.Count,
                       job.IsOld ? "" : ", for another " + FormatSeconds(left));
  }
  const std::string start =
      room > 0
          ? fmt::format("it has room on only {} of {} GPUs, and lets others pass", room, job.Count)
          : "no GPU has room";
  const Prospect* main = FindMainShortage(verdict);
  if (main == nullptr || main->Lack == Shortage::Hidden) {
    return main == nullptr ? start : "it waits for GPUs that are hidden from this process";
  }
  if (main->Lack == Shortage::Claims && verdict.Prospects.size() > 1) {
    return room > 0 ? start
                    : fmt::format("the {} GPUs that it could use are all held",
                                  verdict.Prospects.size());
  }
  const std::string cause = server.Gpus[main->Gpu].Name + ' ' + ExplainShortage(server, job, *main);
  return verdict.Prospects.size() > 1 ? start + ": " + cause : cause;
}

std::string FormatSeconds(Id seconds) {
  return fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

} // namespace framework::cont::internal

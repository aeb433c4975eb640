#include <framework/cont/host/internal/Affinity.h>

#include <framework/cont/host/internal/Topology.h>

#include <sched.h>
#include <unistd.h>

#include <array>
#include <atomic>

namespace framework::cont::host::internal {
namespace {

using Mask = std::array<cpu_set_t, CpuSet().size() / CPU_SETSIZE>;

std::atomic<int> Bindings = 0;

} // namespace

CpuSet ReadProcessAffinity() {
  Mask mask{};
  const bool isKnown = sched_getaffinity(getpid(), sizeof(mask), mask.data()) == 0;
  const auto online = isKnown ? 0 : static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_ONLN));
  CpuSet cpus;
  for (std::size_t cpu = 0; cpu < cpus.size(); ++cpu) {
    cpus[cpu] = isKnown ? CPU_ISSET_S(cpu, sizeof(mask), mask.data()) : cpu < online;
  }
  return cpus;
}

void SetProcessBinding(const CpuSet& cpus) {
  BindProcess(cpus);
  ++Bindings;
}

void FollowProcessBinding() noexcept {
  thread_local int followed = 0;
  Mask mask{};
  if (const int bindings = Bindings.load(); followed != bindings) {
    followed = bindings;
    if (sched_getaffinity(getpid(), sizeof(mask), mask.data()) == 0) {
      sched_setaffinity(0, sizeof(mask), mask.data());
    }
  }
}

} // namespace framework::cont::host::internal

#pragma once

// Jobs that hold or wait for the stand-in's GPUs.

#include "programs/Berth.h"

#include <csignal>

namespace support {

inline constexpr long long GiB = 1LL << 30;

/// Describes a GPU of the stand-in that has 80 GiB, of which `usedGiB` are in use.
inline std::string GpuUsing(double usedGiB) {
  return "memory=" + std::to_string(80 * GiB) +
         ",used=" + std::to_string(static_cast<long long>(usedGiB * GiB)) + ' ';
}

inline Variables AsRank(int rank, int size) {
  return {{"LOCAL_RANK", std::to_string(rank)}, {"LOCAL_WORLD_SIZE", std::to_string(size)}};
}

inline Words RunShell(const std::string& selector, const std::string& script,
                      const Words& flags = {}) {
  return Words{Program("berth"), "run", "--device=" + selector} + flags +
         Words{"--", "sh", "-c", script, Program("berth")};
}

/// A job that prints the numbers of its GPUs, and holds them until it is destroyed.
class Job : public Process {
public:
  /// `launcher` goes before `berth run`, as `AsUser` does.
  Job(const std::string& selector, const Variables& machine, const Words& launcher = {})
      : Process(launcher +
                    RunShell(selector, "echo $CUDA_VISIBLE_DEVICES; exec sleep 60", {"--by-index"}),
                machine) {}

  /// Waits until the job has started, and returns its GPUs.
  [[nodiscard]] std::string AwaitGpus() const {
    const std::string line = AwaitLine();
    return line.substr(0, line.find('\n'));
  }
};

/// Returns the CUDA backend's part of `berth devices --json`.
inline nlohmann::json Survey(const Variables& machine) {
  const nlohmann::json backends = ParseOutput(Berth({"devices", "--json"}, machine)).at("backends");
  return *std::ranges::find_if(backends, [](const auto& each) { return each["name"] == "cuda"; });
}

inline nlohmann::json ListWaiters(const Variables& machine) {
  return Survey(machine).value("waiters", nlohmann::json::array());
}

inline nlohmann::json ListHolders(const Variables& machine, std::size_t gpu) {
  return Survey(machine).at("devices").at(gpu).value("holders", nlohmann::json::array());
}

/// Returns false if `condition` does not come true within half a minute.
template <typename Condition>
bool Eventually(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) {
      return false;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

inline bool AwaitWaiters(const Variables& machine, std::size_t count) {
  return Eventually([&] { return ListWaiters(machine).size() == count; });
}

inline const std::string Waits = "cuda:free/wait=forever";

/// A machine whose first GPU is held.
struct BusyMachine {
  explicit BusyMachine(const std::string& gpus = "cc=90") : Machine(StandIn(gpus)) {
    EXPECT_EQ(Holder.emplace("cuda:0", Machine).AwaitGpus(), "0");
  }

  /// Starts a job, and returns once it is in the queue.
  [[nodiscard]] std::unique_ptr<Job> Enqueue(const std::string& selector = Waits,
                                             const Words& launcher = {}) const {
    const std::size_t before = ListWaiters(Machine).size();
    auto job = std::make_unique<Job>(selector, Machine, launcher);
    EXPECT_TRUE(AwaitWaiters(Machine, before + 1));
    return job;
  }

  Variables Machine;
  std::optional<Job> Holder;
};

/// Returns the start of a script, which waits until `path` exists.
inline std::string AwaitFile(const std::string& path) {
  return "while [ ! -e '" + path + "' ]; do sleep 0.02; done; ";
}

/// Starts a job that fails with 9 if another has any of its GPUs, by a lock of the kernel's own.
/// It runs until `gate` exists.
inline Words Exclusive(const std::string& selector, const std::string& gate) {
  return RunShell(selector,
                  "n=3; for gpu in $(echo $CUDA_VISIBLE_DEVICES | tr , ' '); do "
                  "eval \"exec $n>'$BERTH_CLAIM_DIR/$gpu'\"; flock -n $n || exit 9; n=$((n+1)); "
                  "done; " +
                      AwaitFile(gate) + "sleep 0.05");
}

/// Returns the output of `berth queue --json`.
inline nlohmann::json ReadQueue(const Variables& machine) {
  return ParseOutput(Berth({"queue", "--json"}, machine));
}

/// Returns the start of a command line that runs a program as another user.
inline Words AsUser(int user) {
  const std::string id = std::to_string(user);
  return {"setpriv", "--reuid=" + id, "--regid=" + id, "--clear-groups"};
}

/// Opens the machine's claims to all users. Returns false if this process cannot act as others.
inline bool AdmitOtherUsers(const Variables& machine) {
  std::filesystem::permissions(machine.at("BERTH_CLAIM_DIR"),
                               std::filesystem::perms::all | std::filesystem::perms::sticky_bit);
  return Run(AsUser(4001) + Words{Program("berth"), "--version"}).ExitCode == 0;
}

} // namespace support

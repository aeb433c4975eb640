#include <framework/support/Processes.h>

#include <framework/support/File.h>
#include <framework/support/Text.h>

#include <pwd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace framework::support {

namespace fs = std::filesystem;

namespace {

constexpr char Dead = 'X';
constexpr char Zombie = 'Z';
constexpr char Stopped = 'T';

std::string ReadProcessFile(Id process, std::string_view name) {
  constexpr std::size_t maxBytes = 1024;
  return ReadFile(fmt::format("/proc/{}/{}", process, name), maxBytes).value_or("");
}

char ReadState(const ProcessId& process) {
  const auto status = ReadProcessStatus(process.Number);
  return status && status->StartTicks == process.StartTicks ? status->State : Dead;
}

/// Lists a directory's entries that are named by a number. It may vanish while it is read.
std::vector<Id> ListNumbers(const std::string& directory) {
  std::vector<Id> numbers;
  std::error_code error;
  for (fs::directory_iterator entry(directory, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    if (const auto number = ParseCount(entry->path().filename().native())) {
      numbers.push_back(*number);
    }
  }
  std::ranges::sort(numbers);
  return numbers;
}

} // namespace

std::optional<ProcessStatus> ReadProcessStatus(Id process) {
  // These are the fields of proc_pid_stat(5), counted from after the name, which may hold anything.
  enum Field : std::size_t { State = 0, Parent = 1, Terminal = 4, StartTicks = 19 };
  const std::string text = ReadProcessFile(process, "stat");
  const auto fields = SplitAt(Trim(std::string_view(text).substr(text.rfind(')') + 1)), ' ');
  if (fields.size() <= StartTicks) {
    return std::nullopt;
  }
  return ProcessStatus{fields[State].front(), ParseCount(fields[Parent]).value_or(0),
                       fields[Terminal] != "0", ParseCount(fields[StartTicks]).value_or(0)};
}

ProcessId GetThisProcess() {
  return {getpid(), ReadProcessStatus(getpid()).value_or(ProcessStatus()).StartTicks};
}

bool IsMainThread() {
  return syscall(SYS_gettid) == getpid(); // glibc has no wrapper before 2.30.
}

bool IsAlive(const ProcessId& process) {
  const char state = ReadState(process);
  return state != Dead && state != Zombie;
}

bool IsStopped(const ProcessId& process) {
  return ReadState(process) == Stopped;
}

std::vector<Id> ListLineage(std::optional<Id> first) {
  std::vector<Id> lineage;
  for (Id process = first.value_or(getpid());
       process > 0 && std::ranges::count(lineage, process) == 0;
       process = ReadProcessStatus(process).value_or(ProcessStatus()).Parent) {
    lineage.push_back(process);
  }
  return lineage;
}

std::vector<Id> ListProcesses() {
  return ListNumbers("/proc");
}

std::optional<Id> FindDescriptor(Id process, const std::string& path, Id offset) {
  const std::string directory = fmt::format("/proc/{}/fd", process);
  for (const Id descriptor : ListNumbers(directory)) {
    std::error_code ignored;
    if (fs::read_symlink(fmt::format("{}/{}", directory, descriptor), ignored) == path &&
        ReadProcessFile(process, fmt::format("fdinfo/{}", descriptor))
            .starts_with(fmt::format("pos:\t{}\n", offset))) {
      return descriptor;
    }
  }
  return std::nullopt;
}

std::optional<Id> FindUser(Id process) {
  struct stat status{};
  const bool isSeen = stat(fmt::format("/proc/{}", process).c_str(), &status) == 0;
  return isSeen ? std::optional<Id>(status.st_uid) : std::nullopt;
}

std::optional<Id> FindAgeSeconds(Id process) {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  const auto status = ReadProcessStatus(process);
  return status ? std::optional<Id>(now.tv_sec - status->StartTicks / sysconf(_SC_CLK_TCK))
                : std::nullopt;
}

std::string ReadCommand(Id process) {
  std::string words = ReadProcessFile(process, "cmdline");
  std::ranges::replace(words, '\0', ' ');
  return std::string(Trim(words));
}

std::string FindUserName(Id user) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  getpwuid_r(static_cast<uid_t>(user), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->pw_name : std::to_string(user);
}

} // namespace framework::support

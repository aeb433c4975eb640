#include "Command.h"

#include <framework/cont/ChildProcess.h>
#include <framework/cont/DeviceRegistry.h>
#include <framework/cont/Error.h>
#include <framework/support/Environment.h>
#include <framework/support/File.h>
#include <framework/support/Text.h>

#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <filesystem>

namespace tools::berth {

using namespace framework::support;

namespace {

using Changes = std::vector<cont::VariableChange>;

void Print(const cont::Selection& selection, const Changes& changes) {
  for (const auto& [name, value] : changes) {
    fmt::print("{}\n", value ? fmt::format("{}={}", name, *value) : "unset " + name);
  }
  if (selection.BindsCpus()) {
    fmt::print("# bound to CPUs {}\n", selection.GetCpus());
  }
}

/// This is not the default, because GCC's runtime then pins the main thread as it loads, and every
/// process that the program starts inherits that one core.
void PinOpenMp(Changes& changes) {
  for (const auto& [name, value] : {std::pair("OMP_PLACES", "cores"), {"OMP_PROC_BIND", "close"}}) {
    if (!Environment().Find(name)) {
      changes.push_back({name, value});
    }
  }
}

void Apply(const Changes& changes) {
  for (const auto& [name, value] : changes) {
    ChangeVariable(name, value);
  }
}

/// Asks a fresh process, because a driver reads its variables only once, and this one has begun.
Id AskForEglIndex(const Changes& changes) {
  Changes undo;
  for (const cont::VariableChange& change : changes) {
    undo.push_back({change.Name, Environment().FindRaw(change.Name)});
  }
  Apply(changes);
  const std::string command =
      fmt::format("/proc/{}/exe show --graphics --device-log-level=error 2>&1", getpid());
  // NOLINTNEXTLINE(bugprone-command-processor): it holds no text of the user's
  std::FILE* pipe = popen(command.c_str(), "re");
  if (pipe == nullptr) {
    throw cont::Error("--graphics: cannot start a process to ask EGL: " + DescribeErrno());
  }
  std::string output(std::size_t{1} << 16U, '\0');
  output.resize(std::fread(output.data(), 1, output.size(), pipe));
  pclose(pipe);
  Apply(undo);
  for (const std::string_view line : SplitAt(output, '\n')) {
    if (Trim(line).starts_with(EglIndexLabel)) {
      return ParseCount(SplitAt(line, ' ').back()).value();
    }
    if (constexpr std::string_view start = "error: "; line.starts_with(start)) {
      throw cont::ErrorDeviceUnavailable(fmt::format("--graphics: {}", line.substr(start.size())));
    }
  }
  throw cont::Error(fmt::format(
      "--graphics: the process that asked EGL gave no answer but {}; try 'berth show --graphics'",
      Quote(output)));
}

/// A program cannot be started. The exit code is the one that a shell would give.
class ErrorCannotRun : public cont::Error {
public:
  ErrorCannotRun(const std::string& message, int exitCode) : Error(message), ExitCode(exitCode) {}
  [[nodiscard]] int GetExitCode() const noexcept override { return ExitCode; }

private:
  int ExitCode;
};

/// Explains `errno`. `exists` says whether the program's own file was found.
[[noreturn]] void FailToRun(const char* program, bool exists) {
  const bool isMissing = errno == ENOENT;
  const std::string cause = DescribeErrno();
  const char* suspect = !isMissing ? "permissions"
                        : exists   ? "#! line, which must not end in CRLF, and the PATH"
                                   : "name and the PATH";
  throw ErrorCannotRun(
      fmt::format("cannot run {}: {}; check its {}", Quote(program), cause, suspect),
      isMissing ? 127 : 126);
}

/// Looks for the program as `execvp` will, so that a mistake is reported before a wait for a GPU.
void RequireProgram(const char* program) {
  const std::string directories = Environment().FindRaw("PATH").value_or("/bin:/usr/bin");
  const bool isPath = std::strchr(program, '/') != nullptr;
  int error = ENOENT;
  for (const std::string_view directory :
       SplitAt(isPath ? "" : std::string_view(directories), ':')) {
    const std::filesystem::path path = std::filesystem::path(directory) / program;
    std::error_code ignored;
    if (access(path.c_str(), X_OK) == 0 && !std::filesystem::is_directory(path, ignored)) {
      const std::string start = ReadFile(path, 256).value_or("");
      const auto first = start.find_first_not_of(" \t", 2);
      if (start.starts_with("#!") && first != std::string::npos && start[first] == '/' &&
          access(start.substr(first, start.find_first_of(" \t\n", first) - first).c_str(), F_OK) !=
              0) {
        FailToRun(program, true);
      }
      return;
    }
    error = *program != '\0' && std::filesystem::exists(path, ignored) ? EACCES : error;
  }
  errno = error;
  FailToRun(program, false);
}

[[noreturn]] void Exec(std::vector<char*> program, const cont::Selection& selection,
                       const Changes& changes) {
  Apply(changes);
  cont::BindCpus(selection);
  program.push_back(nullptr);
  execvp(program.front(), program.data());
  FailToRun(program.front(), true);
}

} // namespace

void AddRun(CLI::App& app, Session& session, std::vector<char*> program) {
  CLI::App* command = app.add_subcommand(
      "run", "Run a program on the chosen device: berth run [flags] -- PROGRAM ...");
  const CLI::Option* keep =
      command->add_flag("--keep-visible")->description("Put the chosen GPU first, and hide none");
  const CLI::Option* atRank =
      command->add_flag("--at-local-rank")
          ->description("Put the chosen GPU at position LOCAL_RANK, and hide none");
  const CLI::Option* byIndex = command->add_flag("--by-index")
                                   ->description("Write the GPUs' numbers instead of their UUIDs");
  const CLI::Option* pin = command->add_flag("--pin-openmp")
                               ->description("Pin each of the program's OpenMP threads to a core");
  const CLI::Option* graphics =
      command->add_flag("--graphics")
          ->description("Have programs that render through EGL use the GPU too");
  const CLI::Option* dry =
      command->add_flag("--dry-run")->description("Print what would be set, and run nothing");
  command->allow_extras();
  command->callback([&session, command, keep, atRank, byIndex, pin, graphics, dry,
                     program = std::move(program)] {
    const bool isDry = dry->as<bool>();
    if (const auto extras = command->remaining(); !extras.empty() || (program.empty() && !isDry)) {
      const std::string cause = extras.empty()
                                    ? "no program is given"
                                    : Quote(extras.front()) + (extras.front().starts_with('-')
                                                                   ? " is not a flag of 'berth run'"
                                                                   : " has no '--' before it");
      throw cont::ErrorBadValue(cause + "; write: berth run [flags] -- PROGRAM ...");
    }
    if (!isDry) {
      RequireProgram(program.front());
    }
    cont::DeviceRegistry& machine = cont::DeviceRegistry::Get();
    machine.AssumeOptionalBackends();
    const cont::DeviceFlags flags = session.GetFlags();
    const cont::Selection selection = isDry ? flags.Resolve(machine) : flags.Reserve();
    selection.Log();
    Changes changes = cont::ListChildVariables(selection, {.KeepsOthersVisible = keep->as<bool>(),
                                                           .PlacesAtLocalRank = atRank->as<bool>(),
                                                           .NamesByIndex = byIndex->as<bool>(),
                                                           .Graphics = graphics->as<bool>(),
                                                           .FindEglIndex = AskForEglIndex});
    if (pin->as<bool>()) {
      PinOpenMp(changes);
    }
    if (isDry) {
      Print(selection, changes);
    } else {
      Exec(program, selection, changes);
    }
  });
}

} // namespace tools::berth

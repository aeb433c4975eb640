#include "Process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <thread>

namespace support {
namespace {

namespace fs = std::filesystem;

constexpr const char* FreshVariable = "IS_FRESH_TEST_PROCESS";

bool SteersBerth(std::string_view variable) {
  const auto prefixes = {"BERTH_DEVICE",  "BERTH_NUM", "BERTH_LOG",  "BERTH_TUNE",
                         "BERTH_PROFILE", "SLURM_",    "OMPI_COMM",  "CTEST_RES",
                         "OMP_NUM",       "HWLOC_",    "LOCAL_RANK", "BERTH_RANK",
                         "OMP_P",         "PBS_",      "LSB_",       "NSLOTS"};
  return std::ranges::any_of(prefixes,
                             [&](const char* prefix) { return variable.starts_with(prefix); });
}

std::vector<char*> ToPointers(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  std::ranges::transform(words, std::back_inserter(pointers),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  pointers.push_back(nullptr);
  return pointers;
}

struct Scratch {
  fs::path Path = fs::temp_directory_path() / ("berth-test-" + std::to_string(getpid()));
  pid_t Owner = getpid();

  Scratch() { fs::create_directories(Path); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    if (getpid() == Owner) {
      fs::remove_all(Path, ignored);
    }
  }
};

} // namespace

Variables operator+(Variables base, const Variables& changes) {
  for (const auto& [name, value] : changes) {
    base[name] = value;
  }
  return base;
}

Process::Process(const std::vector<std::string>& command, const Variables& variables)
    : Stem(TemporaryPath("process")) {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string variable = *entry;
    if (!SteersBerth(variable) && !variables.contains(variable.substr(0, variable.find('=')))) {
      environment.push_back(variable);
    }
  }
  for (const auto& [name, value] : variables) {
    if (value != "(unset)") {
      environment.push_back(std::string(name).append("=").append(value));
    }
  }
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, 0, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, 1, (Stem.string() + ".out").c_str(),
                                   O_WRONLY | O_CREAT | O_APPEND, 0600);
  posix_spawn_file_actions_addopen(&files, 2, (Stem.string() + ".err").c_str(),
                                   O_WRONLY | O_CREAT | O_APPEND, 0600);
  const int status = posix_spawnp(&Pid, command[0].c_str(), &files, nullptr,
                                  ToPointers(command).data(), ToPointers(environment).data());
  posix_spawn_file_actions_destroy(&files);
  if (status != 0) {
    throw std::system_error(status, std::generic_category(), command[0]);
  }
}

Process::~Process() {
  if (Pid != 0) {
    Signal(SIGKILL);
    waitpid(Pid, nullptr, 0);
  }
}

std::string Process::AwaitLine() const {
  std::string text;
  for (int tries = 0; tries < 6000 && !(text = ReadText(Stem.string() + ".out")).ends_with('\n');
       ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return text;
}

std::string Process::ReadErrors() const {
  return ReadText(Stem.string() + ".err");
}

void Process::Signal(int signal) const {
  kill(Pid, signal);
}

Outcome Process::Wait() {
  int status = 0;
  rusage usage{};
  wait4(std::exchange(Pid, 0), &status, 0, &usage);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          ReadText(Stem.string() + ".out"), ReadText(Stem.string() + ".err"), usage.ru_maxrss};
}

Outcome Run(const std::vector<std::string>& command, const Variables& variables) {
  return Process(command, variables).Wait();
}

bool IsFreshProcess(const Variables& variables) {
  if (std::getenv(FreshVariable) != nullptr) {
    return true;
  }
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  const Outcome outcome =
      Run({fs::read_symlink("/proc/self/exe"),
           std::string("--gtest_filter=") + test.test_suite_name() + '.' + test.name()},
          variables + Variables{{FreshVariable, "1"}});
  if (outcome.ExitCode == 0 && Mentions(outcome.Out, {"[  SKIPPED ]"})) {
    [&] { GTEST_SKIP() << outcome.Out; }();
  } else {
    EXPECT_TRUE(outcome.ExitCode == 0 && Mentions(outcome.Out, {"[  PASSED  ] 1 test"}))
        << "exit code " << outcome.ExitCode << '\n'
        << outcome.Out << outcome.Err;
  }
  return false;
}

std::string Program(const std::string& name) {
  return TestDirectory().parent_path() / "bin" / name;
}

fs::path TestDirectory() {
  return fs::read_symlink("/proc/self/exe").parent_path();
}

fs::path TemporaryPath(const std::string& name) {
  static const Scratch scratch;
  static std::atomic<int> count = 0;
  return scratch.Path / (std::to_string(count++) + '-' + name);
}

std::string ReadText(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

std::string WriteText(const fs::path& path, const std::string& text) {
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << text;
  return path;
}

testing::AssertionResult Mentions(const std::string& text, const std::vector<std::string>& parts) {
  for (const std::string& part : parts) {
    if (text.find(part) == std::string::npos) {
      return testing::AssertionFailure() << "no '" << part << "' in:\n" << text;
    }
  }
  return testing::AssertionSuccess() << text;
}

testing::AssertionResult Fails(const Outcome& outcome, int exitCode,
                               const std::vector<std::string>& parts) {
  if (outcome.ExitCode != exitCode) {
    return testing::AssertionFailure() << "exit code " << outcome.ExitCode << '\n'
                                       << outcome.Out << outcome.Err;
  }
  return Mentions(outcome.Err, parts);
}

testing::AssertionResult Prints(const Outcome& outcome, const std::string& line) {
  if (outcome.ExitCode == 0 && outcome.Out == line + '\n' && outcome.Err.empty()) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "wanted " << line << ", got exit code " << outcome.ExitCode << '\n'
         << outcome.Out << outcome.Err;
}

} // namespace support

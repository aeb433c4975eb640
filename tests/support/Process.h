#pragma once

// Running programs, and running a test in a process of its own.

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace support {

using Variables = std::map<std::string, std::string>;

Variables operator+(Variables base, const Variables& changes);

struct Outcome {
  /// 128 plus the signal, for a program that was killed.
  int ExitCode;
  std::string Out;
  std::string Err;
  long PeakKibibytes;
};

/// A program that has been started. Its environment is the test's, without what would steer Berth.
class Process {
public:
  Process(const std::vector<std::string>& command, const Variables& variables);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Returns what it has printed, once that holds a whole line.
  [[nodiscard]] std::string AwaitLine() const;
  /// Returns what it has written to standard error so far.
  [[nodiscard]] std::string ReadErrors() const;
  [[nodiscard]] int GetPid() const { return Pid; }
  void Signal(int signal) const;
  Outcome Wait();

private:
  std::filesystem::path Stem;
  int Pid = 0;
};

Outcome Run(const std::vector<std::string>& command, const Variables& variables = {});

/// True in a fresh process that has `variables`. Elsewhere, runs the current test in one, passes on
/// its result, and is false.
bool IsFreshProcess(const Variables& variables = {});

/// A program of this build.
std::string Program(const std::string& name);
/// The build's directory for tests.
std::filesystem::path TestDirectory();
/// A new name in a directory that is removed at exit.
std::filesystem::path TemporaryPath(const std::string& name);

std::string ReadText(const std::filesystem::path& path);
/// Makes its directories, and returns the path.
std::string WriteText(const std::filesystem::path& path, const std::string& text);

/// Whether `text` holds all of `parts`.
testing::AssertionResult Mentions(const std::string& text, const std::vector<std::string>& parts);
/// Whether a program ended with that code, and its standard error holds all of `parts`.
testing::AssertionResult Fails(const Outcome& outcome, int exitCode,
                               const std::vector<std::string>& parts);
/// Whether it succeeded, printed exactly that line, and warned of nothing.
testing::AssertionResult Prints(const Outcome& outcome, const std::string& line);

/// The message of the `Error` that `action` throws. Another type of exception fails the test.
template <typename Error, typename Action>
std::string MessageOf(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

} // namespace support

/// Starts a test that changes the process's state, or needs its own environment.
#define IN_FRESH_PROCESS(...)                                                                      \
  if (!support::IsFreshProcess(__VA_ARGS__))                                                       \
  return

#define EXPECT_ERROR(Error, statement, ...)                                                        \
  EXPECT_TRUE(support::Mentions(support::MessageOf<Error>([&] { static_cast<void>(statement); }),  \
                                {__VA_ARGS__}))

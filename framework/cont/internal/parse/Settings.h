#pragma once

// Step one of start-up: flags, variables and defaults become checked values.

#include <framework/cont/Request.h>
#include <framework/cont/host/internal/launch/CTest.h>
#include <framework/cont/host/internal/launch/Launcher.h>
#include <framework/cont/internal/parse/Arguments.h>
#include <framework/cont/internal/parse/Selector.h>
#include <framework/support/Environment.h>
#include <framework/support/Log.h>

namespace framework::cont::internal {

/// The values of `--device-bind`.
enum class BindMode { None, Near, Cores };

/// How long a choice's claim lasts.
enum class ClaimLife {
  Process,
  Scope,   ///< As long as a `ScopedClaim`.
  Borrowed ///< As long as the process, but none is made on a GPU that a `ScopedClaim` holds.
};

/// What a process's surroundings say about its place on the node.
struct Surroundings {
  std::optional<host::internal::Launch> Launch{};
  /// The GPUs that CTest gave this test.
  std::vector<host::internal::CTestGpu> AssignedGpus{};
  /// How long a rank waits for the others of its node.
  std::chrono::milliseconds RankWait = std::chrono::seconds(2);
};

/// `rank` replaces the launcher's. Throws `ErrorBadValue`.
Surroundings ReadSurroundings(const support::Environment& environment,
                              const std::optional<LocalRank>& rank = std::nullopt);

struct Settings {
  Selector Choices{};
  /// Where the choices came from, as a message starts: `--device=cuda:2`.
  std::string Origin{};
  /// Empty for the CPU budget.
  std::optional<Id> Threads{};
  std::string ThreadsOrigin{};
  /// Whether `Threads` comes from a stronger source than the selector, and so overrides `units`.
  bool ThreadsOverrideUnits = false;
  /// The flag for threads, as this program spells it.
  std::string ThreadsFlag = SpellFlag(ThreadsOption, "");
  BindMode Bind = BindMode::None;
  std::optional<support::LogLevel> Level{};
  Surroundings Around{};
  decltype(Request::AllGather) AllGather{};
  /// Whether a bare backend means the instance that the process has chosen before, if it has.
  bool KeepsChosenInstance = false;
  ClaimLife Life = ClaimLife::Process;
  /// The sources consulted, for `berth which --explain`.
  std::vector<std::string> Reasons{};
};

/// `defaults` rank below the variables. Throws `ErrorBadValue`.
Settings ParseSettings(const Arguments& arguments, const Request& defaults,
                       const support::Environment& environment);

/// `request` ranks above the variables. Throws `ErrorBadValue`.
Settings ParseSettings(const Request& request, const support::Environment& environment);

/// The Python function that this thread is in, such as `berth.set_device`, or null. Messages then
/// name it and its arguments, in place of the C++ that it calls.
extern constinit thread_local const char* PythonCall;

/// `SetDevice("cuda:1")`, to begin a message.
std::string SpellCall(std::string_view function, std::string_view selector);

/// For a selector that a running program passes to `function`. Throws `ErrorBadValue`.
Settings ParseCall(std::string_view function, std::string_view selector);

/// `BERTH_NUM_THREADS`, for a program that has not called `Initialize`. Throws `ErrorBadValue`.
std::optional<Id> ParseThreadsVariable(const support::Environment& environment);

} // namespace framework::cont::internal

#pragma once

#include <framework/cont/Error.h>
#include <framework/cont/Request.h>
#include <framework/cont/Selection.h>

namespace framework::cont {

/// What `Initialize` did, and what it leaves to its caller.
struct InitializeResult {
  /// The device and threads now in effect.
  Selection Selected;
  /// `--list-devices` was given.
  bool ListRequested = false;
  /// `--device-help` was given.
  bool HelpRequested = false;
  /// What those two flags ask to have printed; empty without them.
  std::string Text{};
};

/// Chooses the process's device from the flags, then the variables, then `defaults`, and removes
/// Berth's flags from `argv`. It may be called again. It never exits: it throws `ErrorBadValue` or
/// `ErrorDeviceUnavailable`, and then changes nothing, not even `argv`.
InitializeResult Initialize(int& argc, char** argv, const Request& defaults = {});

/// The same for a program with a parser of its own: `request`, then the variables.
InitializeResult Initialize(const Request& request = {});

/// `Initialize` for `main`: prints an error and exits with its code, or answers `--list-devices` or
/// `--device-help` and exits with 0.
InitializeResult InitializeOrExit(int& argc, char** argv, const Request& defaults = {});

/// Whether a call of `Initialize` has succeeded.
[[nodiscard]] bool IsInitialized() noexcept;

} // namespace framework::cont

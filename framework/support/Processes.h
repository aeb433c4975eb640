#pragma once

// What /proc says about this process and others.

#include <framework/Types.h>

#include <optional>
#include <string>
#include <vector>

namespace framework::support {

/// Names one process. Its number alone would not: numbers are reused, and each container has its
/// own.
struct ProcessId {
  Id Number = 0;
  /// When the process started, in clock ticks since boot. `exec` does not change it.
  Id StartTicks = 0;

  friend bool operator==(const ProcessId&, const ProcessId&) = default;
};

struct ProcessStatus {
  /// The letter that `ps` shows.
  char State = 0;
  Id Parent = 0;
  bool HasTerminal = false;
  Id StartTicks = 0;
};

/// Returns nothing if there is no such process, or it cannot be seen from here.
std::optional<ProcessStatus> ReadProcessStatus(Id process);

ProcessId GetThisProcess();
bool IsMainThread();

/// Returns false if the process has ended, or cannot be seen from here.
bool IsAlive(const ProcessId& process);
/// Returns whether the process is suspended, as by Ctrl-Z.
bool IsStopped(const ProcessId& process);

/// Lists the numbers of a process, its parent, and so on. By default it begins with this one.
std::vector<Id> ListLineage(std::optional<Id> first = std::nullopt);
/// Lists the numbers of all processes, in increasing order.
std::vector<Id> ListProcesses();

/// Returns a process's descriptor of the file at the canonical `path` that is at `offset`.
std::optional<Id> FindDescriptor(Id process, const std::string& path, Id offset);

/// Each returns nothing if the process cannot be seen from here.
std::optional<Id> FindUser(Id process);
std::optional<Id> FindAgeSeconds(Id process);

/// Returns the start of a process's command line, or nothing if that cannot be read.
std::string ReadCommand(Id process);
/// Returns a user's name, or the number if there is none.
std::string FindUserName(Id user);

} // namespace framework::support

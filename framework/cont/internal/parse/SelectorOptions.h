#pragma once

// The options that follow a choice, as in `cuda:free/memory=40G/wait=1h`.

#include <framework/support/Text.h>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace framework::cont::internal {

/// The major and the minor number of a compute capability.
using Capability = std::pair<Id, Id>;

inline constexpr std::chrono::milliseconds Forever = std::chrono::milliseconds::max();
inline constexpr std::chrono::milliseconds DefaultGather = std::chrono::minutes(15);

/// Each member is empty unless its option was given.
struct SelectorOptions {
  std::optional<Id> MemoryBytes{};
  std::optional<Capability> MinCapability{};
  /// A part of the device's name, in lower case.
  std::optional<std::string> Name{};
  std::optional<Id> Count{};
  std::optional<std::chrono::milliseconds> Wait{};
  std::optional<Id> Share{};
  std::optional<std::chrono::milliseconds> Gather{};
  std::optional<Id> Units{};

  [[nodiscard]] Id GetCount() const { return Count.value_or(1); }
  friend bool operator==(const SelectorOptions&, const SelectorOptions&) = default;
};

/// Parses what follows a choice's first slash. Throws `ErrorBadValue` with the cause.
SelectorOptions ParseSelectorOptions(std::string_view text);

/// Returns each option after a slash, or nothing if there is none.
std::string ToString(const SelectorOptions& options);

/// Reads a time such as `90s`, `1.5h`, `1h30m` or `0`, in lower case.
std::optional<std::chrono::milliseconds> ParseDuration(std::string_view text);

/// "90s", "1h" or "forever".
std::string FormatWait(std::chrono::milliseconds wait);

/// Returns an example and a description of each option, for the help.
support::Table TabulateSelectorOptions();

} // namespace framework::cont::internal

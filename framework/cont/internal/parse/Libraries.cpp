#include <framework/cont/internal/parse/Libraries.h>

#include <framework/cont/internal/parse/Derived.h>
#include <framework/cont/internal/parse/Options.h>
#include <framework/support/Text.h>

#include <algorithm>

namespace framework::cont::internal {

using namespace support;

namespace {

using Meaning = LibraryVariable::Meaning;

std::optional<std::string> FindValue(Meaning meaning, const LibraryChoice& choice) {
  const auto spell = [](std::optional<Id> number) {
    return number ? std::optional(std::to_string(*number)) : std::nullopt;
  };
  switch (meaning) {
  case Meaning::Threads:
    return spell(choice.Threads);
  case Meaning::Gpu:
    return choice.Gpus.empty() ? std::nullopt : spell(choice.Gpus.front());
  case Meaning::Platform:
    return choice.Gpus.empty() ? std::optional<std::string>("cpu") : std::nullopt;
  case Meaning::Egl:
    return spell(choice.EglIndex);
  case Meaning::Mujoco:
    return spell(choice.MujocoIndex ? choice.MujocoIndex : choice.EglIndex);
  case Meaning::GpuMap:
    break;
  }
  return std::nullopt;
}

bool Contradicts(const LibraryVariable& variable, std::string_view value,
                 const LibraryChoice& choice) {
  const std::vector<std::string_view> entries = SplitAt(value, ',');
  const auto first = ParseCount(Trim(entries.front()));
  const bool isOnGpu = !choice.Gpus.empty();
  switch (variable.Means) {
  case Meaning::Threads:
    // Without a request, the count is only a limit.
    return choice.ThreadsOrigin.empty()
               ? variable.SetBy != LibraryVariable::Setter::Nobody && first > choice.Threads
               : first != choice.Threads;
  case Meaning::Gpu:
    return isOnGpu && std::ranges::count(choice.Gpus, first) == 0;
  case Meaning::GpuMap:
    return isOnGpu &&
           (choice.Gpus[0] >= std::ssize(entries) ||
            ParseCount(Trim(entries[static_cast<std::size_t>(choice.Gpus[0])])) != choice.Gpus[0]);
  case Meaning::Platform:
    return isOnGpu == (entries.front() == "cpu");
  case Meaning::Mujoco:
    if (isOnGpu && !choice.MujocoIndex && first == choice.Gpus[0]) {
      return false;
    }
    break;
  case Meaning::Egl:
    break;
  }
  return choice.EglIndex && value != FindValue(variable.Means, choice);
}

} // namespace

bool HasDerivedGraphics(const Environment& environment) {
  return std::ranges::any_of(LibraryVariables, [&](const LibraryVariable& variable) {
    return variable.Means == Meaning::Egl && IsDerived(variable.Name, environment);
  });
}

std::string KeepUsersOrigin(const std::string& origin, const Environment& environment) {
  return origin.starts_with(ThreadsOption.Variable) &&
                 IsDerived(ThreadsOption.Variable, environment)
             ? ""
             : origin;
}

std::vector<VariableChange> ListLibraryChanges(const LibraryChoice& choice,
                                               LibraryVariable::Setter setter,
                                               const Environment& environment) {
  using enum LibraryVariable::Setter;
  // Viskores, for one, prefers its own variable to this one, and so would leave the user's count.
  const bool keepsThreads = setter == HandOverAndRun && choice.ThreadsOrigin.empty() &&
                            FindUsersVariable("OMP_NUM_THREADS", environment);
  std::vector<VariableChange> changes;
  for (const auto& [name, meaning, setBy] : LibraryVariables) {
    const bool isSet = setBy >= setter && !(keepsThreads && meaning == Meaning::Threads);
    const auto value = isSet ? FindValue(meaning, choice) : std::nullopt;
    if (setBy != Nobody && !FindUsersVariable(name, environment) &&
        (value || environment.Find(name))) {
      changes.push_back({name, value});
    }
  }
  return changes;
}

std::vector<std::string> ListContradictions(const LibraryChoice& choice,
                                            const Environment& environment) {
  std::vector<std::string> sentences;
  for (const LibraryVariable& variable : LibraryVariables) {
    const auto value = FindUsersVariable(variable.Name, environment);
    if (!value || !Contradicts(variable, *value, choice)) {
      continue;
    }
    const bool isThreads = variable.Means == Meaning::Threads;
    const std::string origin =
        choice.ThreadsOrigin.empty() ? "the CPU budget" : choice.ThreadsOrigin;
    std::string wanted = isThreads ? CountOf(choice.Threads, "thread") : choice.Device;
    if (variable.Means == Meaning::Gpu) {
      wanted += fmt::format(", which they know as GPU {}", choice.Gpus.front());
    }
    sentences.push_back(fmt::format("{0}={1} is inherited, and overrides {2} in the libraries that "
                                    "read it; unset {0} to give them {3}",
                                    variable.Name, Excerpt(*value),
                                    isThreads ? origin : "the choice of device", wanted));
  }
  return sentences;
}

} // namespace framework::cont::internal

#include <framework/cont/internal/parse/Settings.h>

#include <framework/cont/Error.h>
#include <framework/cont/internal/parse/Derived.h>
#include <framework/cont/internal/parse/Measuring.h>

#include <algorithm>

namespace framework::cont::internal {

using namespace support;

constinit thread_local const char* PythonCall = nullptr;

namespace {

enum class Strength { Default, Variable, Flag };

/// An option's text, and who gave it.
struct Given {
  std::string Text;
  std::string Origin;
  Strength Priority;

  [[noreturn]] void Reject(std::string_view cause) const {
    throw ErrorBadValue(fmt::format("{}: {}", Origin, cause));
  }

  [[nodiscard]] Id ToCount(std::string_view advice) const {
    const auto count = ParseCount(Unwrap(Text));
    if (!count) {
      Reject(fmt::format("{} is not a whole number from 0; {}", Quote(Text), advice));
    }
    return *count;
  }

  [[nodiscard]] Selector ToSelector() const {
    try {
      return ParseSelector(Text);
    } catch (const ErrorBadValue& error) {
      Reject(error.what());
    }
  }

  [[nodiscard]] std::optional<Id> ToThreads() const {
    const Id threads = ToCount("give a thread count, or 0 for the CPU budget");
    return threads > 0 ? std::optional(threads) : std::nullopt;
  }
};

/// The three places that an option can come from.
class Sources {
public:
  void Add(const Option& option, Given given) { All[option.Flag].push_back(std::move(given)); }

  void AddFlags(const Arguments& arguments, std::string_view prefix) {
    for (const Option& option : Options) {
      if (arguments.Has(option)) {
        const std::string& text = arguments.Flags.at(option.Flag);
        Add(option, {text, SpellFlag(option, prefix) + '=' + Excerpt(text), Strength::Flag});
      }
    }
  }

  void AddVariables(const Environment& environment) {
    for (const Option& option : Options) {
      if (option.Variable.empty() || !environment.Find(option.Variable)) {
        continue;
      }
      const std::string text = environment.FindRaw(option.Variable).value_or("");
      Given given{text, fmt::format("{}={}", option.Variable, Excerpt(Trim(text))),
                  Strength::Variable};
      // The ranks divide what `berth run` gave their launcher: its threads, and its GPUs.
      if (!IsDerivedForLauncher(option.Variable, environment)) {
        Add(option, std::move(given));
      } else if (option.Flag == DeviceOption.Flag) {
        const Choice whole = given.ToSelector().front();
        given.Text = ToString(Choice{whole.Backend, {}, {.Units = whole.Options.Units}});
        given.Origin = fmt::format("{}, this rank's share of {}", Quote(given.Text), given.Origin);
        Add(option, std::move(given));
      }
    }
  }

  void AddRequest(const Request& request, Strength strength) {
    const auto add = [&](const Option& option, std::string_view field, std::string_view keyword,
                         const auto& value) {
      if (value) {
        const std::string text = fmt::format("{}", *value);
        const char* whose =
            strength == Strength::Default ? "the program's default " : "the requested ";
        Add(option,
            {text,
             PythonCall != nullptr ? fmt::format("{}({}={})", PythonCall, keyword, Excerpt(text))
                                   : fmt::format("{}{}={}", whose, field, Excerpt(text)),
             strength});
      }
    };
    add(DeviceOption, "Device", "selector", request.Device);
    add(InstanceOption, "DeviceInstance", "", request.DeviceInstance);
    add(ThreadsOption, "NumThreads", "num_threads", request.NumThreads);
    add(BindOption, "Bind", "bind", request.Bind);
    add(LogLevelOption, "LogLevel", "log_level", request.LogLevel);
  }

  /// The sources that it overrides are not parsed, so a mistake in them is harmless.
  std::optional<Given> FindStrongest(const Option& option, std::vector<std::string>& reasons) {
    std::vector<Given>& given = All[option.Flag];
    if (given.empty()) {
      return std::nullopt;
    }
    std::ranges::sort(given, std::greater(), &Given::Priority);
    reasons.push_back(fmt::format("{} is given", given[0].Origin));
    for (const Given& weaker : std::span(given).subspan(1)) {
      reasons.push_back(fmt::format("{} is overridden by {}", weaker.Origin, given[0].Origin));
    }
    return given[0];
  }

private:
  std::map<std::string_view, std::vector<Given>> All;
};

void ApplyInstance(const Given& instance, Strength selectorPriority, Settings& settings) {
  const bool isNamed = std::ranges::any_of(settings.Choices, &Choice::NamesInstance);
  if (isNamed && instance.Priority < selectorPriority) {
    settings.Reasons.push_back(
        fmt::format("{} is ignored: {} names an instance", instance.Origin, settings.Origin));
    return;
  }
  const InstanceSelector index = instance.ToCount("give the device's index");
  if (settings.Choices.size() > 1) {
    instance.Reject(fmt::format(
        "an instance cannot go beside the list in {}; write it into the list, as in cuda:1,tbb",
        settings.Origin));
  }
  Choice& choice = settings.Choices.front();
  if (isNamed && instance.Priority == selectorPriority && choice.Instance != index) {
    instance.Reject(fmt::format("{} names another instance; give only one", settings.Origin));
  }
  choice.Instance = index;
  // These belong to `free`, which the index has replaced.
  choice.Options.Wait.reset();
  choice.Options.Share.reset();
  choice.Options.Gather.reset();
  settings.Origin += " with " + instance.Origin;
}

void FindPlacement(const Request& request, const Environment& environment, Settings& settings) {
  if (request.AllGather && (!request.Rank || !request.Rank->Size)) {
    throw ErrorBadValue("Request.AllGather needs Request.Rank, with the number of ranks on this "
                        "node; set both from the same communicator");
  }
  settings.AllGather = request.AllGather;
  settings.Around = ReadSurroundings(
      request.UseEnvironment ? environment : Environment(Environment::Variables()), request.Rank);
  if (request.UseEnvironment && !request.Rank) {
    std::ranges::move(host::internal::ExplainIgnoredVariables(environment),
                      std::back_inserter(settings.Reasons));
  }
  const auto& launch = settings.Around.Launch;
  settings.Reasons.push_back(launch ? launch->Describe() : "no launcher gives a local rank");
}

BindMode ParseBindMode(const Given& given) {
  constexpr std::array<std::string_view, 3> names{"none", "near", "cores"};
  const std::string name = ToLower(Unwrap(given.Text));
  const auto* const found = std::ranges::find(names, name);
  if (found == names.end()) {
    given.Reject(ExplainUnknown("binding", name, names));
  }
  return static_cast<BindMode>(found - names.begin());
}

Settings Combine(Sources sources, const Request& request, const Environment& environment) {
  if (request.UseEnvironment) {
    sources.AddVariables(environment);
  }
  Settings settings{.ThreadsFlag = PythonCall != nullptr
                                       ? "num_threads"
                                       : SpellFlag(ThreadsOption, request.FlagPrefix)};
  std::vector<std::string>& reasons = settings.Reasons;

  auto device = sources.FindStrongest(DeviceOption, reasons);
  if (!device) {
    reasons.push_back(fmt::format("neither {} nor {} is given, so the selector is 'any'",
                                  SpellFlag(DeviceOption, request.FlagPrefix),
                                  DeviceOption.Variable));
    device = Given{"any", "the default device 'any'", Strength::Default};
  }
  settings.Choices = device->ToSelector();
  settings.Origin = device->Origin;
  if (const auto instance = sources.FindStrongest(InstanceOption, reasons)) {
    ApplyInstance(*instance, device->Priority, settings);
  }
  if (const auto threads = sources.FindStrongest(ThreadsOption, reasons)) {
    settings.Threads = threads->ToThreads();
    settings.ThreadsOrigin = threads->Origin;
    settings.ThreadsOverrideUnits = threads->Priority > device->Priority;
  }
  if (const auto bind = sources.FindStrongest(BindOption, reasons)) {
    settings.Bind = ParseBindMode(*bind);
  }
  if (const auto level = sources.FindStrongest(LogLevelOption, reasons)) {
    settings.Level = ParseLogLevel(level->Text);
    if (!settings.Level) {
      level->Reject(ExplainUnknown("log level", level->Text, LogLevelNames));
    }
  }
  // The first worklet reads these again, but a mistake in them should stop the program here.
  ParseProfileSettings(environment);
  ParseTuningSettings(environment);
  FindPlacement(request, environment, settings);
  return settings;
}

} // namespace

Surroundings ReadSurroundings(const Environment& environment,
                              const std::optional<LocalRank>& rank) {
  using namespace host::internal;
  Surroundings around{rank ? MakeLaunch(*rank, environment) : FindLaunch(environment),
                      FindCTestGpus(environment)};
  if (const auto text = environment.Find(RankWaitVariable.Name); text && around.Launch) {
    const auto wait = ParseDuration(ToLower(*text));
    if (!wait || *wait > std::chrono::hours(1)) {
      throw ErrorBadValue(fmt::format("{}={}: give a time of at most 1h, such as 10s or 2m",
                                      RankWaitVariable.Name, Excerpt(*text)));
    }
    around.RankWait = *wait;
  }
  return around;
}

Settings ParseSettings(const Arguments& arguments, const Request& defaults,
                       const Environment& environment) {
  Sources sources;
  sources.AddFlags(arguments, defaults.FlagPrefix);
  sources.AddRequest(defaults, Strength::Default);
  return Combine(std::move(sources), defaults, environment);
}

Settings ParseSettings(const Request& request, const Environment& environment) {
  Sources sources;
  sources.AddRequest(request, Strength::Flag);
  return Combine(std::move(sources), request, environment);
}

std::string SpellCall(std::string_view function, std::string_view selector) {
  return fmt::format("{}(\"{}\")", PythonCall != nullptr ? PythonCall : function,
                     Excerpt(selector));
}

Settings ParseCall(std::string_view function, std::string_view selector) {
  const Given given{std::string(selector), SpellCall(function, selector), Strength::Flag};
  return {.Choices = given.ToSelector(), .Origin = given.Origin, .KeepsChosenInstance = true};
}

std::optional<Id> ParseThreadsVariable(const Environment& environment) {
  Sources sources;
  sources.AddVariables(environment);
  std::vector<std::string> unused;
  const auto threads = sources.FindStrongest(ThreadsOption, unused);
  return threads ? threads->ToThreads() : std::nullopt;
}

} // namespace framework::cont::internal

#include <framework/cont/internal/parse/SelectorOptions.h>

#include <framework/Error.h>
#include <framework/support/Text.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace framework::cont::internal {

using namespace support;

namespace {

using Text = std::optional<std::string>;

struct Unit {
  std::string_view Symbol;
  Id Size;
};

/// Each list has its largest unit first.
constexpr std::array<Unit, 5> ByteUnits{
    {{"T", Id{1} << 40}, {"G", Id{1} << 30}, {"M", Id{1} << 20}, {"K", Id{1} << 10}, {"B", 1}}};
constexpr std::array<Unit, 4> TimeUnits{
    {{"d", 86'400'000}, {"h", 3'600'000}, {"m", 60'000}, {"s", 1'000}}};

/// Up to here, a quantity passes through a `double` and back exactly.
constexpr double MaxQuantity = 0x1p50;
constexpr Id MaxCount = 1'000'000;

/// Reads a decimal number and one of `units`, as in `1.5g`.
std::optional<Id> ParseQuantity(std::string_view text, std::span<const Unit> units) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
  const std::string_view symbol = Trim(text.substr(digits.size()));
  const auto unit =
      std::ranges::find_if(units, [&](const Unit& each) { return ToLower(each.Symbol) == symbol; });
  double number = 0;
  const char* const last = std::to_address(digits.end());
  const auto [end, error] = std::from_chars(std::to_address(digits.begin()), last, number);
  if (error != std::errc() || end != last || unit == units.end()) {
    return std::nullopt;
  }
  number *= static_cast<double>(unit->Size);
  return number <= MaxQuantity ? std::optional<Id>(std::llround(number)) : std::nullopt;
}

/// Uses the largest unit that loses nothing.
std::string FormatQuantity(Id value, std::span<const Unit> units) {
  const auto whole = std::ranges::find_if(
      units, [&](const Unit& unit) { return value >= unit.Size && value % unit.Size == 0; });
  const Unit& unit = whole != units.end() ? *whole : units.back();
  return fmt::format("{}{}", static_cast<double>(value) / static_cast<double>(unit.Size),
                     unit.Symbol);
}

bool ParseMemory(std::string_view text, SelectorOptions& options) {
  // "40GB" and "40GiB" are other spellings of "40G".
  const auto prefix = text.find_first_of("kmgt");
  const std::string_view rest = prefix != std::string_view::npos ? text.substr(prefix + 1) : "";
  if (rest == "b" || rest == "ib" || rest == "i") {
    text.remove_suffix(rest.size());
  }
  options.MemoryBytes = ParseQuantity(text, ByteUnits);
  return options.MemoryBytes > 0;
}

bool ParseCapability(std::string_view text, SelectorOptions& options) {
  const std::vector<std::string_view> parts = SplitAt(text, '.');
  const auto major = ParseCount(parts[0]);
  const auto minor = parts.size() > 1 ? ParseCount(parts[1]) : 0;
  // A number such as 80 is nvcc's way to write 8.0, and would match no GPU.
  constexpr Id lowestUndotted = 30;
  if (!major || !minor || parts.size() > 2 || (parts.size() == 1 && *major >= lowestUndotted)) {
    return false;
  }
  options.MinCapability = {*major, *minor};
  return true;
}

bool ParseName(std::string_view text, SelectorOptions& options) {
  options.Name = text;
  return !text.empty();
}

bool ParseWait(std::string_view text, SelectorOptions& options) {
  options.Wait = text == "forever" ? Forever : ParseDuration(text);
  return options.Wait.has_value();
}

bool ParseGather(std::string_view text, SelectorOptions& options) {
  options.Gather = ParseDuration(text);
  return options.Gather.has_value();
}

template <std::optional<Id> SelectorOptions::* Member>
bool ParseNumber(std::string_view text, SelectorOptions& options) {
  options.*Member = ParseCount(text);
  return options.*Member >= 1 && options.*Member <= MaxCount;
}

Text FormatMemory(const SelectorOptions& options) {
  return options.MemoryBytes ? Text(FormatQuantity(*options.MemoryBytes, ByteUnits)) : Text();
}

Text FormatCapability(const SelectorOptions& options) {
  const auto& least = options.MinCapability;
  return least ? Text(fmt::format("{}.{}", least->first, least->second)) : Text();
}

template <std::optional<Id> SelectorOptions::* Member>
Text FormatNumber(const SelectorOptions& options) {
  return options.*Member ? Text(std::to_string(*(options.*Member))) : Text();
}

struct Row {
  std::string_view Name;
  std::string_view Example;
  std::string_view Help;
  /// What a valid value is.
  std::string_view Form;
  /// Returns false if the value, which is in lower case, is malformed.
  bool (*Parse)(std::string_view, SelectorOptions&);
  /// Returns nothing if the option is not set.
  Text (*Format)(const SelectorOptions&);
};

constexpr std::string_view NumberForm = "a whole number from 1 to 1000000";

constexpr std::array<Row, 8> Rows{{
    {"memory", "40G", "at least this much free memory (K, M, G or T)",
     "a size above 0 and up to 1024T, with a unit of K, M, G or T", ParseMemory, FormatMemory},
    {"capability", "8.0", "at least this compute capability", "a major and a minor number",
     ParseCapability, FormatCapability},
    {"name", "h100", "the device's name contains this, in any case", "a part of the device's name",
     ParseName, [](const SelectorOptions& options) { return options.Name; }},
    {"count", "2", "this many GPUs, all or none, close to each other", NumberForm,
     ParseNumber<&SelectorOptions::Count>, FormatNumber<&SelectorOptions::Count>},
    {"wait", "10m", "with free: queue for a GPU with room (s, m, h, d, or forever)",
     "'forever', or a number with a unit of s, m, h or d", ParseWait,
     [](const SelectorOptions& options) {
       return options.Wait ? Text(FormatWait(*options.Wait)) : Text();
     }},
    {"share", "2", "with wait: the most jobs on the GPU, this one included (default: 1)",
     NumberForm, ParseNumber<&SelectorOptions::Share>, FormatNumber<&SelectorOptions::Share>},
    {"gather", "1h", "with wait: how long to keep idle GPUs from others at first (default: 15m)",
     "a number with a unit of s, m, h or d", ParseGather,
     [](const SelectorOptions& options) {
       return options.Gather ? Text(FormatWait(*options.Gather)) : Text();
     }},
    {"units", "16", "use only this many multiprocessors of a GPU, or threads of the host",
     NumberForm, ParseNumber<&SelectorOptions::Units>, FormatNumber<&SelectorOptions::Units>},
}};

void ParseOption(std::string_view text, SelectorOptions& options) {
  if (text.empty()) {
    throw ErrorBadValue("an option is missing after a slash; write, for example, cuda/memory=40G");
  }
  const std::string lower = ToLower(text);
  const auto equals = lower.find('=');
  const std::string_view name = Trim(std::string_view(lower).substr(0, equals));
  const auto* const row = std::ranges::find(Rows, name, &Row::Name);
  if (row == Rows.end()) {
    std::array<std::string_view, Rows.size()> names;
    std::ranges::transform(Rows, names.begin(), &Row::Name);
    throw ErrorBadValue(ExplainUnknown("option", name, names));
  }
  if (row->Format(options)) {
    throw ErrorBadValue(fmt::format("the option '{}' is given twice; give it once", name));
  }
  if (equals == std::string::npos ||
      !row->Parse(Trim(std::string_view(lower).substr(equals + 1)), options)) {
    throw ErrorBadValue(fmt::format("{} is malformed; give {}, as in {}={}", Quote(text), row->Form,
                                    row->Name, row->Example));
  }
}

} // namespace

SelectorOptions ParseSelectorOptions(std::string_view text) {
  SelectorOptions options;
  for (const std::string_view option : SplitAt(text, '/')) {
    ParseOption(Trim(option), options);
  }
  return options;
}

std::string ToString(const SelectorOptions& options) {
  std::string text;
  for (const Row& row : Rows) {
    if (const Text value = row.Format(options)) {
      text += fmt::format("/{}={}", row.Name, *value);
    }
  }
  return text;
}

std::optional<std::chrono::milliseconds> ParseDuration(std::string_view text) {
  Id total = 0;
  for (bool hasMore = text != "0"; hasMore; hasMore = !text.empty()) {
    const std::size_t length = std::min(text.find_first_of("dhms"), text.size()) + 1;
    const auto part = ParseQuantity(text.substr(0, length), TimeUnits);
    if (!part || static_cast<double>(total + *part) > MaxQuantity) {
      return std::nullopt;
    }
    total += *part;
    text.remove_prefix(length);
  }
  return std::chrono::milliseconds(total);
}

std::string FormatWait(std::chrono::milliseconds wait) {
  return wait == Forever ? "forever" : FormatQuantity(wait.count(), TimeUnits);
}

Table TabulateSelectorOptions() {
  Table table;
  for (const Row& row : Rows) {
    table.push_back({fmt::format("{}={}", row.Name, row.Example), std::string(row.Help)});
  }
  return table;
}

} // namespace framework::cont::internal

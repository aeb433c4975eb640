#pragma once

// A run's results, and their file. Every later release must read it: add keys, never change them.

#include "Case.h"

#include <optional>

namespace benchmarks {

struct Result {
  std::string Device;
  std::string Name;
  std::string Unit;
  /// The median cost of one operation.
  double Berth = 0;
  std::string PeerName;
  double Peer = 0;
  Target Goal;
  /// Of the device's memory bandwidth.
  std::optional<double> ShareOfPeak;

  /// How many times cheaper Berth is.
  [[nodiscard]] double GetSpeedup() const { return Berth == Peer ? 1 : Peer / Berth; }
  /// In the target's terms.
  [[nodiscard]] double GetRatio() const { return Goal.IsRate ? GetSpeedup() : 1 / GetSpeedup(); }
  [[nodiscard]] bool MeetsTarget() const {
    return Goal.IsRate ? GetRatio() >= Goal.Ratio : GetRatio() <= Goal.Ratio;
  }
};

struct Results {
  Size Elements{};
  std::vector<Result> Rows;
};

/// With a snapshot of this machine.
std::string ToJson(const Results& results);
/// Throws `cont::ErrorBadValue`, naming the file and the cause.
Results LoadResults(const std::string& path);

/// In Markdown.
std::string FormatResults(const Results& results);
/// Each case's cost before and after, in Markdown.
std::string FormatComparison(const Results& before, const Results& after);
/// The speed of each timed case over its peer's, as SVG.
std::string DrawChart(const Results& results);

} // namespace benchmarks

#pragma once

#include <framework/cont/CurrentDevice.h>

#include <chrono>
#include <cmath>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace benchmarks {

namespace cont = framework::cont;
using framework::Id;
using framework::Id3;

/// One version of a case.
struct Contender {
  std::string Name;
  /// Does the work, and returns what it cost, in the case's unit.
  std::function<double()> Run;
  /// The operations in one run.
  Id Batch = 1;
};

/// A case with its data in place. Its functions keep the data alive.
struct Trial {
  /// Berth, then its peers. The best peer counts.
  std::vector<Contender> Contenders;
  /// Spoils the result, runs the contender once, and tells whether the result is right.
  std::function<bool(const Contender&)> Check;
  /// The fewest bytes that an operation must move through the device's memory, if that bounds it.
  Id Bytes = 0;
};

struct Size {
  int Log2;

  [[nodiscard]] Id GetCount() const { return Id{1} << Log2; }
  /// The side of a cube with about that many elements.
  [[nodiscard]] Id GetSide() const { return std::llround(std::exp2(Log2 / 3.0)); }
};

/// A bound on Berth's figure over the peer's.
struct Target {
  /// Whether it bounds the rate from below, rather than the cost from above.
  bool IsRate = false;
  double Ratio = 1;
};

struct Case {
  std::string_view Backend;
  std::string_view Name;
  Target Goal;
  /// Called with the device current.
  Trial (*Prepare)(Size);
  /// `seconds`, `bytes` or `allocations`.
  std::string_view Unit = "seconds";
};

/// Every case that this build can run.
std::span<const Case> GetCases();

template <typename Work>
double Time(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// A contender that costs the time of `batch` calls of `work`, and then one of `finish`.
template <typename Work>
Contender Timed(std::string name, const Work& work, Id batch = 1, void (*finish)() = [] {}) {
  const auto all = [=] {
    for (Id done = 0; done < batch; ++done) {
      work();
    }
    finish();
  };
  return {std::move(name), [all] { return Time(all); }, batch};
}

/// For a case with no result: it is enough that the contender runs.
inline bool Completes(const Contender& contender) {
  return contender.Run() >= 0;
}

} // namespace benchmarks

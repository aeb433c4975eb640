#include <framework/worklet/internal/record/Dependencies.h>

#include <framework/worklet/internal/array/RangeMap.h>

#include <array>
#include <functional>
#include <tuple>
#include <utility>

namespace framework::worklet::internal {
namespace {

/// Finds the earlier calls that a range conflicts with.
class History {
public:
  struct Use {
    std::size_t Call;
    Id FirstByte;
    Id EndByte;
    Id Elements;
    bool Writes;

    [[nodiscard]] bool MeetsElementForElement(const Use& other) const {
      return Elements > 0 && Elements == other.Elements && FirstByte == other.FirstByte &&
             EndByte == other.EndByte;
    }
    friend bool operator==(const Use&, const Use&) = default;
  };

  /// Adds a use, and calls `conflict(earlier call, whether they meet element for element)`.
  template <typename Conflict>
  void Add(const void* array, Use use, Conflict conflict) {
    RangeMap<std::vector<Use>>& rows = Arrays[array];
    const ByteRange bytes{use.FirstByte, use.EndByte};
    std::vector<Use> met;
    std::ignore = rows.Find(bytes, [&](const std::vector<Use>& row) {
      met.insert(met.end(), row.begin(), row.end());
      return false;
    });
    // A read that meets many uses counts as a write, so that no later call meets them again.
    if (!use.Writes && met.size() > 2 * MaxBranches) {
      use.Writes = true;
      use.Elements = 0;
    }
    for (const Use& earlier : met) {
      if (earlier.Call != use.Call && (earlier.Writes || use.Writes)) {
        conflict(earlier.Call, use.MeetsElementForElement(earlier));
      }
    }
    rows.Update(bytes, [&](std::vector<Use>& row) {
      if (use.Writes) {
        row.clear();
      }
      row.push_back(use);
    });
  }

private:
  /// For each byte, its last write and the reads since then.
  std::map<const void*, RangeMap<std::vector<Use>>> Arrays;
};

/// Puts the calls on branches, and drops what a branch has waited for already. A graph with such
/// edges would take longer to launch.
void AssignBranches(std::vector<Dependencies>& calls) {
  // Both hold the number of a call plus 1, or 0 for none.
  std::array<std::size_t, MaxBranches> ends{};
  std::array<std::array<std::size_t, MaxBranches>, MaxBranches> awaited{};
  for (std::size_t next = 1; Dependencies & call : calls) {
    std::vector<std::size_t> after = std::exchange(call.After, {});
    std::ranges::sort(after, std::greater());
    const auto end = std::ranges::find_if(
        after, [&](std::size_t earlier) { return ends[calls[earlier].Branch] == earlier + 1; });
    // If the call cannot continue a branch, it takes the one that has been idle the longest.
    call.Branch = end != after.end()
                      ? calls[*end].Branch
                      : static_cast<std::size_t>(std::ranges::min_element(ends) - ends.begin());
    if (const std::size_t last = std::exchange(ends[call.Branch], next++); last > 0) {
      after.insert(after.begin(), last - 1);
    }
    for (const std::size_t earlier : after) {
      if (std::size_t& known = awaited[call.Branch][calls[earlier].Branch]; known <= earlier) {
        known = earlier + 1;
        call.After.push_back(earlier);
      }
    }
  }
}

} // namespace

std::vector<Dependencies> FindDependencies(std::span<const Footprint> calls) {
  std::vector<Dependencies> found(calls.size());
  History history;
  for (std::size_t call = 0; call < calls.size(); ++call) {
    Dependencies& own = found[call];
    const auto follow = [&](std::size_t earlier, bool isElementForElement) {
      own.After.push_back(earlier);
      own.Stage = std::max(own.Stage, found[earlier].Stage + (isElementForElement ? 0 : 1));
    };
    for (const auto& [array, bytes, writes] : calls[call].Ranges) {
      history.Add(array, {call, bytes.Begin, bytes.End, calls[call].Elements, writes}, follow);
    }
  }
  AssignBranches(found);
  return found;
}

} // namespace framework::worklet::internal

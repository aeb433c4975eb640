#pragma once

#include <framework/worklet/internal/array/ArrayAccess.h>

#include <map>
#include <vector>

namespace framework::worklet::internal {

/// All the ranges that some recorded calls use, so that they can be held as for one call.
class ArraySet : framework::internal::NonCopyable {
public:
  struct Use {
    Region Array;
    bool Writes;
    /// Whether the elements from before the calls are needed.
    bool KeepsElements;
    /// Its place among the locks.
    std::size_t Position = 0;
  };

  /// Uses must come in the order in which they happen.
  void Add(const Use& use) {
    Uses.try_emplace(use.Array.GetKey(), use).first->second.Writes |= use.Writes;
  }

  /// Call it once, after the last `Add`.
  void ListLocks() {
    for (auto& [key, use] : Uses) {
      use.Position = Locks.size();
      Locks.push_back({&use.Array, use.Writes});
    }
  }

  [[nodiscard]] std::span<const ArrayUse> GetLocks() const noexcept { return Locks; }
  [[nodiscard]] const auto& GetUses() const noexcept { return Uses; }

  /// Brings the ranges to where `held` runs, and returns their addresses in the order of the locks.
  [[nodiscard]] std::vector<void*> Open(ArrayAccess& held) const {
    std::vector<void*> addresses;
    addresses.reserve(Uses.size());
    for (const auto& [key, use] : Uses) {
      addresses.push_back(use.KeepsElements ? held.Fetch({&use.Array, use.Writes})
                                            : held.Overwrite(use.Array, use.Array.GetBytes()));
    }
    return addresses;
  }

private:
  // These two have an entry for each range, in the order of the ranges' keys.
  std::map<std::tuple<const Buffer*, Id, Id>, Use> Uses;
  std::vector<ArrayUse> Locks;
};

} // namespace framework::worklet::internal

#pragma once

#include <framework/Types.h>

#include <memory>

namespace framework::worklet::internal {

/// Uninitialised, aligned to a cache line, and in huge pages if it is large.
/// Throws `cont::ErrorOutOfMemory`.
std::shared_ptr<void> AllocateHost(Id bytes);

/// The size of `count` elements. Throws `cont::ErrorBadValue` if it is negative or too large.
Id CountBytes(Id count, std::size_t elementBytes);

/// Uninitialised elements, for an algorithm's own use.
template <typename T>
std::shared_ptr<T[]> AllocateScratch(Id count) { // NOLINT(modernize-avoid-c-arrays)
  return std::static_pointer_cast<T[]>(
      AllocateHost(CountBytes(count, sizeof(T)))); // NOLINT(modernize-avoid-c-arrays)
}

} // namespace framework::worklet::internal

#pragma once

// Passes the current device and thread count on to the other libraries in this process.

#include <framework/cont/VariableChange.h>

#include <vector>

namespace framework::cont {

/// What `HandOver` passes on, besides the device for compute and the thread count.
struct HandOverOptions {
  /// Whether libraries that render through EGL get the GPU too. Opening EGL takes up to 0.2 s.
  /// Once Berth has set their variables, later calls renew them without being asked.
  bool Graphics = false;
};

/// Sets the variables from which Kokkos, Viskores, VTK, OpenACC and JAX take their device and their
/// thread count, and returns the changes. Call it after `Initialize` and before those libraries
/// start. No other thread may read or change the environment meanwhile.
///
/// A variable that the user set is kept, and logged as a warning if it contradicts the choice. With
/// `Graphics`, or after an earlier request for it, it throws as `FindEglDevice` does, and then
/// changes nothing.
std::vector<VariableChange> HandOver(const HandOverOptions& options = {});

} // namespace framework::cont

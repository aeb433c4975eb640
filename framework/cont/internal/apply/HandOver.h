#pragma once

// Passes a choice on to other libraries. `mujocoVersion` is that library's major version, if known.

#include <framework/cont/ChildProcess.h>
#include <framework/cont/HandOver.h>
#include <framework/cont/internal/parse/Libraries.h>

namespace framework::cont::internal {

/// Gives `choice` its numbers for graphics, if they are asked for now or were earlier.
void AddGraphics(LibraryChoice& choice, Device device, bool isAsked,
                 std::optional<Id> mujocoVersion, const std::function<Id()>& findEglIndex);

/// Does the work of `HandOver`.
std::vector<VariableChange> HandOverTo(const HandOverOptions& options,
                                       std::optional<Id> mujocoVersion);

/// Does the work of `ListChildVariables`.
std::vector<VariableChange> ListVariablesForChild(const Plan& plan, const ChildOptions& options,
                                                  std::optional<Id> mujocoVersion);

} // namespace framework::cont::internal

#pragma once

// Whether a device meets a choice's options, and what it lacks if not.

#include <framework/cont/internal/claims/Claims.h>
#include <framework/cont/internal/parse/SelectorOptions.h>

#include <map>

namespace framework::cont::internal {

/// Why devices of one backend cannot be taken, by instance.
using Lacks = std::map<Id, std::string>;

/// Returns what the device lacks, and would still lack if it were idle.
std::optional<std::string> FindLastingLack(Device device, const SelectorOptions& options);

/// Returns what the device lacks now, of the memory that `options` ask for.
std::optional<std::string> FindMemoryLack(const DeviceStatus& status, const Claims& claims,
                                          const SelectorOptions& options);

/// "process 4242 (ann: python train.py)".
std::string DescribeHolder(const Holder& holder);

/// Returns "; held by" and at most so many of the other jobs on the device, or nothing.
std::string ListHolders(Device device, std::size_t most);

/// Returns an indented line, after a newline, for each of `devices` that lacks something.
std::string ListLacks(const std::vector<Device>& devices, const Lacks& lacks);

/// Says that fewer of `devices` meet the options than are needed, and what each lacks.
std::string ExplainLacks(const std::vector<Device>& devices, const Lacks& lacks, Id count);

} // namespace framework::cont::internal

#pragma once

#include "support/StandIn.h"

#include <framework/Config.h>

#include <nlohmann/json.hpp>

namespace support {

using Words = std::vector<std::string>;

/// The best backend that needs no GPU.
inline const std::string Cpu = BERTH_HAS_TBB ? "tbb:0" : "serial:0";

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline Outcome Berth(const Words& arguments, const Variables& variables = {}) {
  return Run(Words{Program("berth")} + arguments, variables);
}

/// What a program that succeeded has printed.
inline nlohmann::json ParseOutput(const Outcome& outcome) {
  EXPECT_EQ(outcome.ExitCode, 0) << outcome.Err;
  return nlohmann::json::parse(outcome.Out);
}

inline std::string H100Snapshot() {
  return TestDirectory() / "data/h100-snapshot-schema-1.json";
}

/// The start of a command line for the MPI of that Debian name, else for the machine's own.
inline Words Mpirun(int ranks, const std::string& flavour = "") {
  return {flavour.empty() ? "mpirun" : "/usr/bin/mpirun." + flavour, "-n", std::to_string(ranks)};
}

/// Lets Open MPI 4 and 5 run as root, with more ranks than cores. The sanitizers would blame MPI.
inline const Variables LenientMpi{{"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                                  {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
                                  {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
                                  {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"},
                                  {"HWLOC_PLUGINS_PATH", "/nonexistent"},
                                  {"ASAN_OPTIONS", "detect_leaks=0"},
                                  {"TSAN_OPTIONS", "detect_deadlocks=0"}};

} // namespace support

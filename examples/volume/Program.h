#pragma once

#include "Team.h"

namespace examples::volume {

/// All that `main` does once the device is chosen. Prints any error, and returns the exit code.
int RunProgram(int argc, char** argv, const Team& team) noexcept;

} // namespace examples::volume

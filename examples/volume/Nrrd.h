#pragma once

#include "Slab.h"

#include <string>

namespace examples::volume {

/// Reads a share of a 3-D scalar NRRD volume, as floats. Of raw data in one file, only that share
/// is read. Throws `cont::ErrorBadValue`, naming the file and the cause.
Slab ReadNrrd(const std::string& path, Share share);

} // namespace examples::volume

#pragma once

#include "Slab.h"

namespace examples::volume {

/// A share of a test volume with `size` voxels a side: a gyroid within a ball.
Slab GeneratePhantom(Id size, Share share);

} // namespace examples::volume

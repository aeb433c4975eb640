#pragma once

#include "Statistics.h"

#include <cstdint>

namespace examples::volume {

struct Pixel {
  std::uint8_t Red;
  std::uint8_t Green;
  std::uint8_t Blue;
};

inline constexpr Id UsualPictureSide = 640;

/// Square, from the top row down.
struct Picture {
  Id Side = 0;
  std::vector<Pixel> Pixels{};
};

/// Casts parallel rays from the front (+y), a little to the side and above, with z up. What lies
/// above the volume's threshold is lit and nearly opaque. Only rank 0's result is the whole
/// picture.
Picture Render(const Slab& slab, const Statistics& statistics, Id side, const Team& team);

} // namespace examples::volume

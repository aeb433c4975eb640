#include "Phantom.h"

#include <framework/worklet/Invoke.h>

#include <cmath>

namespace examples::volume {
namespace {

struct Gyroid {
  Layout Part;

  BERTH_EXEC void operator()(Id3 at, worklet::View<float> voxels) const {
    const Id layer = at.Z + Part.FirstHeld;
    const float scale = 2.0F / static_cast<float>(Part.Sizes.X);
    const float x = (static_cast<float>(at.X) + 0.5F) * scale - 1;
    const float y = (static_cast<float>(at.Y) + 0.5F) * scale - 1;
    const float z = (static_cast<float>(layer) + 0.5F) * scale - 1;
    constexpr float waves = 7;
    const float level = sinf(waves * x) * cosf(waves * y) + sinf(waves * y) * cosf(waves * z) +
                        sinf(waves * z) * cosf(waves * x);
    const float inBall = fminf(fmaxf((0.95F - sqrtf(x * x + y * y + z * z)) * 12, 0.0F), 1.0F);
    voxels[Part.Locate(at.X, at.Y, layer)] = 255 * inBall / (1 + 12 * level * level);
  }
};

} // namespace

Slab GeneratePhantom(Id size, Share share) {
  Slab slab{Layout({size, size, size}, share)};
  slab.Voxels.Reset(slab.Part.GetHeldVoxels());
  worklet::Invoke(Gyroid{slab.Part}, Id3{size, size, slab.Part.EndHeld - slab.Part.FirstHeld},
                  worklet::Write(slab.Voxels));
  return slab;
}

} // namespace examples::volume

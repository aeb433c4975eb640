#pragma once

#include "Slab.h"

#include <span>
#include <vector>

namespace examples::volume {

/// A colour that is already multiplied by its opacity.
struct alignas(16) Rgba {
  float Red;
  float Green;
  float Blue;
  float Alpha;
};

/// The processes that share a volume. This class is a team of one; MPI overrides it.
class Team {
public:
  Team() = default;
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  virtual ~Team() = default;

  [[nodiscard]] virtual Share GetShare() const { return {}; }

  /// Each replaces every element, on every rank, with its sum or its maximum over the ranks.
  virtual void Sum(std::span<double> /*values*/) const {}
  virtual void Maximum(std::span<double> /*values*/) const {}
  /// Lays each rank's picture over those of the lower ranks. Rank 0 gets the result.
  virtual void Composite(const worklet::Array<Rgba>& /*pixels*/) const {}
  /// Rank 0 gets every rank's text, in order.
  [[nodiscard]] virtual std::vector<std::string> Gather(const std::string& text) const {
    return {text};
  }
};

} // namespace examples::volume

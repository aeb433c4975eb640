#pragma once

#include <framework/Types.h>

#include <cmath>

namespace examples::volume {

struct Vector {
  float X;
  float Y;
  float Z;

  friend BERTH_EXEC Vector operator+(Vector one, Vector other) {
    return {one.X + other.X, one.Y + other.Y, one.Z + other.Z};
  }
  friend BERTH_EXEC Vector operator*(Vector one, Vector other) {
    return {one.X * other.X, one.Y * other.Y, one.Z * other.Z};
  }
  friend BERTH_EXEC Vector operator*(Vector one, float scale) {
    return {one.X * scale, one.Y * scale, one.Z * scale};
  }
  friend BERTH_EXEC float Dot(Vector one, Vector other) {
    return one.X * other.X + one.Y * other.Y + one.Z * other.Z;
  }
};

inline Vector Normalize(Vector vector) {
  return vector * (1 / std::sqrt(Dot(vector, vector)));
}

inline Vector Cross(Vector one, Vector other) {
  return {one.Y * other.Z - one.Z * other.Y, one.Z * other.X - one.X * other.Z,
          one.X * other.Y - one.Y * other.X};
}

} // namespace examples::volume

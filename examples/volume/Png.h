#pragma once

#include "Render.h"

#include <string>

namespace examples::volume {

/// Replaces the file in one step, so that a failure leaves an existing one whole.
/// Throws `cont::Error`.
void WritePng(const Picture& picture, const std::string& path);

} // namespace examples::volume

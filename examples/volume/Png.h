#pragma once

#include "Render.h"

#include <string>

namespace examples::volume {

/// Refuses, before any work is done, a path that is surely wrong. Throws `cont::ErrorBadValue`.
void CheckPngPath(const std::string& path);

/// Replaces the file in one step, so that a failure leaves an existing one whole.
/// Throws `cont::Error`.
void WritePng(const Picture& picture, const std::string& path);

} // namespace examples::volume

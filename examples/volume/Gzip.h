#pragma once

#include <framework/Types.h>

#include <cstdio>

namespace examples::volume {

/// The decoded size of the rest of a file. It reads to the end, as Teem does not, so that the
/// checksum is tested. Throws `cont::ErrorBadValue`.
framework::Id MeasureGzip(std::FILE* file);

} // namespace examples::volume

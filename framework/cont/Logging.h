#pragma once

#include <memory>

namespace spdlog {
class logger; // NOLINT(readability-identifier-naming)
}

namespace framework::cont {

/// Sends Berth's log lines to the application's own logger; null restores Berth's, which is named
/// `berth` and writes warnings to standard error. `Initialize` also adopts a logger that the
/// application registered with spdlog under that name. spdlog's default logger is never touched.
void SetLogger(std::shared_ptr<spdlog::logger> logger);

} // namespace framework::cont

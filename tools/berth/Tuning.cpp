#include "Command.h"

#include <framework/cont/Tuning.h>
#include <framework/support/Text.h>

namespace tools::berth {

void AddTuning(CLI::App& app) {
  CLI::App* command = app.add_subcommand("tuning", "List what BERTH_TUNE=learn has stored");
  const CLI::Option* json = command->add_flag("--json")->description("Print JSON");
  const CLI::Option* clear = command->add_flag("--clear")->description("Remove all that is stored");
  command->callback([json, clear] {
    const std::string cleared = clear->as<bool>() ? cont::ClearTuning() : "";
    if (json->as<bool>()) {
      fmt::print("{}", cont::TuningToJson());
    } else {
      fmt::print("{}", cleared.empty() ? cont::DescribeTuning() : cleared);
    }
  });
}

} // namespace tools::berth

#include "Command.h"

#include <framework/Config.h>
#include <framework/cont/DeviceRegistry.h>
#include <framework/cont/Error.h>
#include <framework/cont/Snapshot.h>
#include <framework/support/Text.h>

namespace tools::berth {

using namespace framework::support;

void Session::AddReportOptions(CLI::App& command) {
  command.add_flag("--json", Json, "Print JSON");
  command
      .add_option("--snapshot", SnapshotPath,
                  "Use the saved output of 'berth devices --json' in place of this machine")
      ->type_name("FILE");
}

void Session::AddSelector(CLI::App& command) {
  command.add_option("selector", Selector, "As for --device")->type_name("SELECTOR");
}

cont::Inventory& Session::GetInventory() {
  if (!SnapshotPath) {
    return cont::DeviceRegistry::Get();
  }
  if (!Recorded) {
    // NOLINTNEXTLINE(modernize-make-unique): a snapshot cannot move
    Recorded.reset(new cont::Snapshot(cont::Snapshot::Load(*SnapshotPath)));
  }
  return *Recorded;
}

cont::DeviceFlags Session::GetFlags() const {
  return Selector ? Flags.WithSelector(*Selector) : Flags;
}

CLI::Option* AddCount(CLI::App& command, const std::string& flag, Id& value, Id least, Id most,
                      const std::string& help) {
  const auto parse = [flag, &value, least, most](const std::string& text) {
    const auto count = ParseCount(Trim(text));
    if (!count || *count < least || *count > most) {
      throw cont::ErrorBadValue(fmt::format("{}={}: give a whole number from {} to {}", flag,
                                            Excerpt(text), least, most));
    }
    value = *count;
  };
  return command.add_option_function<std::string>(flag, parse, help)->type_name("N");
}

void DefineCommandLine(CLI::App& app, Session& session, std::vector<char*> program) {
  app.name("berth");
  app.description("Berth: which devices there are, and which one a program gets.");
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  app.set_version_flag("--version", "berth " BERTH_VERSION);
  app.footer("Every command takes the device flags, such as --device; see --device-help.");
  app.require_subcommand(0, 1);
  AddDevices(app, session);
  AddQueue(app, session);
  AddShow(app, session);
  AddWhich(app, session);
  AddOccupancy(app, session);
  AddTuning(app);
  AddRun(app, session, std::move(program));
}

} // namespace tools::berth

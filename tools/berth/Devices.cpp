#include "Command.h"

#include <framework/cont/JobReports.h>
#include <framework/cont/Snapshot.h>
#include <framework/support/Text.h>

namespace tools::berth {

void AddDevices(CLI::App& app, Session& session) {
  CLI::App* command = app.add_subcommand("devices", "List every backend and device");
  session.AddReportOptions(*command);
  const CLI::Option* commands = command->add_flag("--with-commands")
                                    ->description("Include other users' commands in the JSON");
  command->callback([&session, commands] {
    session.GetFlags().Check(); // A malformed flag is an error here too.
    const cont::Inventory& inventory = session.GetInventory();
    const auto record = commands->as<bool>() ? cont::RecordWithCommands : cont::Snapshot::Record;
    fmt::print("{}", session.WantsJson() ? record(inventory) : inventory.Describe());
  });
}

} // namespace tools::berth

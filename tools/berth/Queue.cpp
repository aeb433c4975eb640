#include "Command.h"

#include <framework/cont/JobReports.h>
#include <framework/support/Text.h>

namespace tools::berth {

void AddQueue(CLI::App& app, Session& session) {
  CLI::App* command = app.add_subcommand("queue", "Show who holds the GPUs, and who waits and why");
  session.AddReportOptions(*command);
  command->callback([&session] {
    session.GetFlags().Check();
    const cont::Inventory& inventory = session.GetInventory();
    fmt::print("{}", session.WantsJson() ? cont::DescribeJobsAsJson(inventory)
                                         : cont::DescribeJobs(inventory));
  });
}

} // namespace tools::berth

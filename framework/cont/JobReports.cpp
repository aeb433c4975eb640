#include <framework/cont/JobReports.h>

#include <framework/cont/internal/report/JobsReport.h>
#include <framework/cont/internal/report/JsonReport.h>

namespace framework::cont {

std::string DescribeJobs(const Inventory& inventory) {
  return internal::DescribeJobs(inventory, false);
}

std::string DescribeJobsAsJson(const Inventory& inventory) {
  return support::Dump(internal::JobsToJson(inventory));
}

std::string RecordWithCommands(const Inventory& inventory) {
  return support::Dump(internal::InventoryToJson(inventory, internal::Commands::All));
}

} // namespace framework::cont

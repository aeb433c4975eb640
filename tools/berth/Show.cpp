#include "Command.h"

#include <framework/cont/Graphics.h>
#include <framework/support/Json.h>
#include <framework/support/Text.h>

namespace tools::berth {

void AddShow(CLI::App& app, Session& session) {
  CLI::App* command = app.add_subcommand("show", "Describe one device in full");
  session.AddSelector(*command);
  session.AddReportOptions(*command);
  const CLI::Option* all = command->add_flag("--all")->description("Add every driver attribute");
  const CLI::Option* graphics =
      command->add_flag("--graphics")->description("Add the GPU's position among EGL's devices");
  command->callback([&session, all, graphics] {
    const cont::Device device = session.GetFlags().FindDevice(session.GetInventory());
    const bool showsEgl = graphics->as<bool>();
    const Id eglIndex = showsEgl ? cont::FindEglDevice(device) : 0;
    if (session.WantsJson()) {
      auto json = framework::support::Json::parse(session.GetInventory().ToJson(device));
      if (showsEgl) {
        json["egl_index"] = eglIndex;
      }
      fmt::print("{}", framework::support::Dump(json));
      return;
    }
    fmt::print("{}", all->as<bool>() ? device.DescribeInFull() : device.Describe());
    if (showsEgl) {
      fmt::print("\nGraphics\n  {}  {}\n", EglIndexLabel, eglIndex);
    }
  });
}

} // namespace tools::berth

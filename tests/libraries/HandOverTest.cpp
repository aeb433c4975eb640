// The variables that pass the choice on to other libraries. test_libraries.py has real VTK read
// them.

#include "programs/Berth.h"

#include <framework/cont/CurrentDevice.h>
#include <framework/cont/HandOver.h>
#include <framework/cont/Initialize.h>
#include <framework/cont/internal/parse/Libraries.h>

namespace {

using namespace support;
namespace cont = framework::cont;

Outcome HandOver(const Words& flags, const Variables& more = {}) {
  return support::Run(Words{Program("example-hand-over")} + flags, StandIn(FourGpus, more));
}

TEST(HandOver, GivesEachLibraryTheGpuAndTheThreads) {
  const Outcome gpu =
      HandOver({"--device=cuda:1", "--num-threads=3"}, {{"CUDA_VISIBLE_DEVICES", "3,2"}});
  EXPECT_EQ(gpu.Err, "");
  EXPECT_TRUE(Mentions(gpu.Out, {"KOKKOS_DEVICE_ID=1\nKOKKOS_NUM_THREADS=3\nVISKORES_DEVICE_"
                                 "INSTANCE=1\nVISKORES_NUM_THREADS=3\n"
                                 "VTK_SMP_MAX_THREADS=3\nACC_DEVICE_NUM=1\nACC_NUM_CORES=3\nJAX_"
                                 "LOCAL_DEVICE_IDS=1\nPJRT_NPROC=3\nBERTH"}));
}

TEST(HandOver, ReplacesItsOwnValuesAndKeepsTheUsers) {
  IN_FRESH_PROCESS(StandIn(FourGpus, {{"ACC_DEVICE_NUM", "3"}}));
  cont::Initialize({.Device = "cuda:2"});
  cont::HandOver();
  cont::SetDevice("cuda:1");
  cont::HandOver();
  EXPECT_STREQ(std::getenv("KOKKOS_DEVICE_ID"), "1");
  EXPECT_STREQ(std::getenv("ACC_DEVICE_NUM"), "3");

  // A program that sees one GPU must not be told to take the second.
  EXPECT_TRUE(Mentions(Berth({"run", "--device=cuda:1", "--dry-run"}).Out,
                       {"unset KOKKOS_DEVICE_ID\nunset KOKKOS_NUM_THREADS\n"}));

  cont::SetDevice("serial");
  cont::HandOver();
  EXPECT_EQ(std::getenv("KOKKOS_DEVICE_ID"), nullptr);
  EXPECT_STREQ(std::getenv("JAX_PLATFORMS"), "cpu");
  EXPECT_STREQ(std::getenv("VTK_SMP_MAX_THREADS"), "1");
}

TEST(HandOver, AndWhichNameExactlyTheVariablesThatContradictTheChoice) {
  const Words flags{"--device=cuda:1", "--num-threads=2"};
  for (const auto& [name, wrong, right] :
       std::vector<std::array<std::string, 3>>{{"KOKKOS_DEVICE_ID", "0", " 1"},
                                               {"KOKKOS_VISIBLE_DEVICES", "1,0", "0,1"},
                                               {"VTK_SMP_MAX_THREADS", "1", "2"},
                                               {"OMP_NUM_THREADS", "8", "2,1"},
                                               {"JAX_PLATFORMS", "cpu", "cuda,cpu"}}) {
    const std::string sentence =
        std::string(name).append("=").append(wrong).append(" is inherited");
    EXPECT_TRUE(Fails(HandOver(flags, {{name, wrong}}), 0, {sentence}));
    EXPECT_EQ(HandOver(flags, {{name, right}}).Err, "");
    const Words explain = Words{"which", "--explain"} + flags;
    EXPECT_TRUE(Mentions(Berth(explain, StandIn(FourGpus, {{name, wrong}})).Out, {sentence}));
    EXPECT_FALSE(
        Mentions(Berth(explain, StandIn(FourGpus, {{name, right}})).Out, {"is inherited"}));
  }
  EXPECT_EQ(HandOver({"--device=cuda"}, {{"KOKKOS_NUM_THREADS", "1"}}).Err, "");
  EXPECT_TRUE(
      Fails(HandOver({"--device=cuda"}, {{"KOKKOS_NUM_THREADS", "9999"}}), 0, {"the CPU budget"}));
}

TEST(HandOver, DoesNotTakeTheDefaultOfBerthRunForARequestedThreadCount) {
  const Variables machine = StandIn(FourGpus, {{"OMP_NUM_THREADS", "77"}});
  const Words program{"--device=cuda", "--", Program("example-hand-over")};
  EXPECT_EQ(Berth(Words{"run"} + program, machine).Err, "");
  EXPECT_TRUE(Mentions(Berth(Words{"run", "--num-threads=1"} + program, machine).Err,
                       {"overrides BERTH_NUM_THREADS"}));
}

TEST(HandOver, BerthRunSetsOnlyWhatCannotStopOrMoveAProgram) {
  const Words dry{"run", "--dry-run", "--device=cuda:2"};
  const std::string set = Berth(dry + Words{"--num-threads=3"}, StandIn()).Out;
  EXPECT_TRUE(Mentions(set, {"\nVISKORES_NUM_THREADS=3\nVTK_SMP_MAX_THREADS=3\n"}));
  for (const char* unsafe : {"KOKKOS", "VISKORES_DEVICE", "ACC_", "JAX"}) {
    EXPECT_FALSE(Mentions(set, {unsafe}));
  }
  EXPECT_FALSE(
      Mentions(Berth(dry, StandIn(FourGpus, {{"OMP_NUM_THREADS", "1"}})).Out, {"VISKORES"}));
  EXPECT_FALSE(Mentions(Berth({"run", "--device=cuda", "--", "env", "OMP_NUM_THREADS=77",
                               Program("berth"), "run", "--dry-run"},
                              StandIn())
                            .Out,
                        {"VISKORES_NUM_THREADS="}));
  EXPECT_TRUE(Fails(Berth(dry, StandIn(FourGpus, {{"KOKKOS_DEVICE_ID", "2"}})), 0,
                    {"KOKKOS_DEVICE_ID=2 is inherited", "cuda:2, which they know as GPU 0"}));
  EXPECT_EQ(Berth(dry, StandIn(FourGpus, {{"KOKKOS_DEVICE_ID", "0"}})).Err, "");
}

TEST(HandOver, TheManualHasARowForEachVariableThatSaysWhoSetsIt) {
  const std::string page = ReadText(BERTH_SOURCE_DIRECTORY "/docs/libraries.md");
  for (const auto& variable : cont::internal::LibraryVariables) {
    constexpr std::array columns{"checks | checks", "sets | checks", "sets | sets"};
    EXPECT_TRUE(Mentions(page, {std::string("| `") + variable.Name + "` | " +
                                columns.at(static_cast<std::size_t>(variable.SetBy))}));
  }
}

} // namespace

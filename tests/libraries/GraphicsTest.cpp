// Finding a GPU in real libglvnd, where Mesa's software device comes before a stand-in vendor's.

#include "hip/Node.h"
#include "support/Backends.h"

#include <berth.h>
#include <framework/cont/DeviceRegistry.h>
#include <framework/cont/Error.h>
#include <framework/cont/Graphics.h>
#include <framework/cont/HandOver.h>
#include <framework/cont/Initialize.h>

namespace {

using namespace support;
namespace cont = framework::cont;
namespace fs = std::filesystem;

class Egl : public testing::Test {
protected:
  void SetUp() override {
    if (!fs::exists(Vendor) || !fs::exists(Mesa)) {
      GTEST_SKIP() << "it needs the headers of libglvnd, and Mesa's EGL";
    }
    if (Mentions(Berth({"show", "cuda", "--graphics"}, Machine("egl=0")).Err, {"a device at"})) {
      GTEST_SKIP() << "Mesa lists real GPUs here, which shift the positions";
    }
  }

  /// EGL then lists the software renderer, and the stand-in's GPUs from the last to the first.
  [[nodiscard]] Variables Machine(const std::string& gpus = FourGpus,
                                  const Variables& more = {}) const {
    const std::string json = WriteText(
        TemporaryPath("vendor.json"),
        R"({"file_format_version": "1.0.0", "ICD": {"library_path": ")" + Vendor + "\"}}");
    return StandIn(gpus, Variables{{"__EGL_VENDOR_LIBRARY_FILENAMES", Mesa + ':' + json},
                                   {"ASAN_OPTIONS", "verify_asan_link_order=0:detect_leaks=0"}} +
                             more);
  }

  static nlohmann::json Show(const std::string& selector, const Variables& machine) {
    return ParseOutput(Berth({"show", selector, "--graphics", "--json"}, machine))["egl_index"];
  }

  const std::string Vendor = TestDirectory() / "libstandin-egl.so";
  const std::string Mesa = "/usr/share/glvnd/egl_vendor.d/50_mesa.json";
};

TEST_F(Egl, HasTheGpuAtItsOwnPositionWhateverCudaSees) {
  for (int gpu = 0; gpu < 4; ++gpu) {
    EXPECT_EQ(Show("cuda:" + std::to_string(gpu), Machine()), 4 - gpu);
  }
  EXPECT_EQ(Show("cuda:0", Machine(FourGpus, {{"CUDA_VISIBLE_DEVICES", "2,0"}})), 2);
  EXPECT_EQ(Show("cuda:1", Machine(FourGpus, {{"CUDA_VISIBLE_DEVICES", "2,0"}})), 4);
}

TEST_F(Egl, MatchesByPciAddressWithoutAUuidButNeverMesasDeviceForAnNvidiaGpu) {
  const AmdNode node({{0x63, 1}});
  for (int card = 0; const char* bus : {"10", "20", "63"}) {
    node.Write("sys/class/drm/card" + std::to_string(card++) + "/device/uevent",
               "DRIVER=any\nPCI_SLOT_NAME=0000:" + std::string(bus) + ":00.0\n");
  }
  const Variables machine = node.With(Machine("egl=2 egl=3 egl=3"));
  EXPECT_EQ(Show("cuda:0", machine), 3);
  EXPECT_EQ(Show("hip:0", machine), 1);
  EXPECT_TRUE(
      Fails(Berth({"show", "cuda:1", "--graphics"}, machine), 3, {"(0000:20:00.0) cannot render"}));
}

TEST_F(Egl, ThatLacksTheGpuStopsTheProgramWithTheCure) {
  const Words run{"run", "--graphics", "--device=cuda:1", "--", "true"};
  EXPECT_TRUE(Fails(Berth(run, Machine("egl=1 egl=0")), 3,
                    {"lists only a software renderer, another GPU", "NVIDIA_DRIVER_CAPABILITIES"}));
  EXPECT_TRUE(Fails(Berth(run, Machine("egl=1 mig=1")), 3, {"MIG slice cannot render"}));
  EXPECT_TRUE(
      Fails(Berth(run, Machine(FourGpus, {{"__EGL_VENDOR_LIBRARY_FILENAMES", "/nonexistent"}})), 3,
            {"lists no device"}));
  Variables broken = Machine();
  broken["LD_LIBRARY_PATH"].insert(
      0,
      fs::path(WriteText(TemporaryPath("lib") / "libEGL.so.1", "")).parent_path().string() + ':');
  EXPECT_TRUE(Fails(Berth(run, broken), 3, {"EGL cannot be loaded", "libegl1"}));
  EXPECT_TRUE(Fails(Berth({"run", "--graphics", "--device=cpu", "--", "true"}, Machine()), 3,
                    {"is not a GPU"}));
  EXPECT_TRUE(
      Fails(Berth({"show", "cuda", "--graphics", "--snapshot", H100Snapshot()}), 3, {"snapshot"}));
}

TEST_F(Egl, BerthRunGivesTheIndexThatTheProgramWillSee) {
  const Words run{"run",
                  "--graphics",
                  "--device=cuda:1",
                  "--",
                  "sh",
                  "-c",
                  "echo $VTK_DEFAULT_EGL_DEVICE_INDEX $MUJOCO_EGL_DEVICE_ID $EGL_DEVICE_ID"};
  const Outcome plain = Berth(run, Machine());
  EXPECT_EQ(plain.Out, "3 3 3\n");
  EXPECT_TRUE(Mentions(plain.Err, {"MuJoCo 4", "MUJOCO_EGL_DEVICE_ID=0"}));
  EXPECT_TRUE(Prints(Berth(run, Machine(FourGpus, {{"STANDIN_EGL_VISIBLE_FIRST", "1"},
                                                   {"MUJOCO_EGL_DEVICE_ID", "0"}})),
                     "1 0 1"));
  const Outcome kept =
      Berth(run, Machine(FourGpus, {{"EGL_DEVICE_ID", "0"}, {"VTK_EGL_DEVICE_INDEX", "2"}}));
  EXPECT_EQ(kept.Out, "3 3 0\n");
  EXPECT_TRUE(
      Mentions(kept.Err, {" EGL_DEVICE_ID=0 is inherited", "VTK_EGL_DEVICE_INDEX=2 is inherited"}));
  EXPECT_FALSE(Mentions(Berth({"run", "--device=cuda:1", "--dry-run"}, Machine()).Out, {"EGL"}));
}

TEST_F(Egl, ItsFlagLikeTheOthersObeysAValueOrRefusesIt) {
  const auto run = [&](const std::string& flag) {
    return Berth({"run", "--device=cuda:1", "--dry-run", flag}, Machine());
  };
  const std::string plain = run("--dry-run").Out;
  for (const std::string flag :
       {"--graphics", "--by-index", "--keep-visible", "--at-local-rank", "--pin-openmp"}) {
    EXPECT_EQ(run(flag + "=false").Out, plain) << flag;
    EXPECT_NE(run(flag + "=true").Out, plain) << flag;
    EXPECT_TRUE(Fails(run(flag + "=perhaps"), 2, {flag, "perhaps"}));
  }
}

TEST_F(Egl, ARequestThatWasInheritedSaysSoAndHowToEndIt) {
  const Words outer{"run", "--graphics", "--keep-visible", "--device=cuda:1", "--", "env"};
  const Variables machine = Machine("egl=0 egl=1");
  for (const Words& inner : {Words{Program("berth"), "run", "--device=cuda:1", "--dry-run"},
                             Words{Program("example-hand-over"), "--device=cuda:1"}}) {
    EXPECT_TRUE(Fails(Berth(outer + inner, machine), 3,
                      {"cannot render", "unset VTK_DEFAULT_EGL_DEVICE_INDEX and EGL_DEVICE_ID"}));
    const Words unset{"--unset=VTK_DEFAULT_EGL_DEVICE_INDEX", "--unset=EGL_DEVICE_ID"};
    EXPECT_EQ(Berth(outer + unset + inner, machine).ExitCode, 0);
  }
}

TEST_F(Egl, HandOverSetsAndRenewsItsVariablesOrChangesNothing) {
  IN_FRESH_PROCESS(Machine("egl=1 egl=1 egl=0"));
  cont::Initialize({.Device = "cuda:2"});
  EXPECT_THROW(cont::HandOver({.Graphics = true}), cont::ErrorDeviceUnavailable);
  EXPECT_EQ(std::getenv("KOKKOS_DEVICE_ID"), nullptr);
  EXPECT_EQ(berth_find_egl_device(nullptr), -1);
  cont::Initialize({.Device = "cuda:0"});
  EXPECT_EQ(berth_hand_over(1), 0);
  cont::HandOver();
  EXPECT_STREQ(std::getenv("VTK_DEFAULT_EGL_DEVICE_INDEX"), "2");
  EXPECT_EQ(berth_find_egl_device("cuda:1"), 1);
  EXPECT_TRUE(
      Mentions(Berth({"run", "--dry-run", "--device=cuda:1"}).Out, {"\nEGL_DEVICE_ID=1\n"}));
  cont::Initialize({.Device = "cuda:1"});
  cont::HandOver();
  EXPECT_STREQ(std::getenv("EGL_DEVICE_ID"), "1");
  cont::Initialize({.Device = "cpu"});
  cont::HandOver();
  EXPECT_EQ(std::getenv("EGL_DEVICE_ID"), nullptr);
}

TEST(UuidBytes, AreNvidiasUuidAndMesasFormOfAnAmdAddress) {
  static const AmdNode node({{0x63, 1, 2}});
  IN_FRESH_PROCESS(node.With(StandIn()));
  std::array<std::uint8_t, 16> bytes{};
  bytes.fill(0xa3);
  EXPECT_EQ(cont::GetUuidBytes(cont::DeviceRegistry::Get().GetDevice("cuda", 3)), bytes);
  EXPECT_EQ(berth_get_uuid_bytes("hip:0", bytes.data()), 0);
  EXPECT_EQ(bytes,
            (std::array<std::uint8_t, 16>{0, 0, 0, 0, 0x63, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0}));
  EXPECT_EQ(berth_get_uuid_bytes("serial:0", bytes.data()), 3);
}

ON_BACKENDS(TrianglesAlone, "cuda");

TEST_P(TrianglesAlone, AreDrawnOnTheGpuAndNeverInSoftware) {
  for (const char* example : {"example-egl", "example-vulkan"}) {
    if (!fs::exists(Program(example))) {
      GTEST_SKIP() << "the build lacks " << example;
    }
    const std::string path = TemporaryPath("picture").string() + ".ppm";
    const Outcome outcome = support::Run({Program(example), "--device=cuda:0", path},
                                         {{"ASAN_OPTIONS", "detect_leaks=0:protect_shadow_gap=0"}});
    EXPECT_TRUE(Mentions(outcome.Out,
                         {cont::DeviceRegistry::Get().GetDevice("cuda", 0).GetProperties().Name}))
        << outcome.Err;
    const std::string pixels = ReadText(path).substr(std::string("P6 256 256 255\n").size());
    int covered = 0;
    for (std::size_t pixel = 0; pixel < pixels.size(); pixel += 3) {
      covered += pixels.substr(pixel, 3) != std::string(3, '\0') ? 1 : 0;
    }
    EXPECT_NEAR(covered, 0.8 * 256 * 0.8 * 256 / 2, 200) << example;
  }
}

TEST(TriangleExamples, RefuseAGpuThatTheirApiLacks) {
  for (const char* example : {"example-egl", "example-vulkan"}) {
    if (!fs::exists(Program(example))) {
      GTEST_SKIP() << "the build lacks " << example;
    }
    const std::string path = TemporaryPath("picture").string() + ".ppm";
    const Outcome outcome = support::Run({Program(example), path},
                                         StandIn(FourGpus, {{"ASAN_OPTIONS", "detect_leaks=0"}}));
    EXPECT_NE(outcome.ExitCode, 0);
    EXPECT_TRUE(Mentions(outcome.Err, {"error: "}));
    EXPECT_FALSE(fs::exists(path));
  }
}

} // namespace

// The CUDA backend in one process, on machines that the stand-in driver plays.

#include "support/StandIn.h"
#include "support/Backends.h"

#include <framework/cont/Initialize.h>
#include <framework/cont/Snapshot.h>
#include <framework/cont/cuda/Device.h>
#include <framework/cont/cuda/RuntimeDeviceConfigurationCuda.h>

#include <cuda.h>

#include <future>

namespace {

using namespace support;
using Code = cont::RuntimeDeviceConfigReturnCode;
using cont::cuda::Attribute;
using Gpus = std::set<int>;

TEST(Cuda, TheChosenGpuIsBoundOnEveryThreadAndNoOtherGetsAContext) {
  IN_FRESH_PROCESS(StandIn());
  cont::Initialize({.Device = "cuda:1"});
  EXPECT_EQ(BoundGpu(), 1);
  EXPECT_EQ(
      std::async(std::launch::async, [] { return cont::BindCurrentThread(), BoundGpu(); }).get(),
      1);
  EXPECT_EQ(Contexts(), Gpus{1});
}

TEST(Cuda, AScopePutsBackTheContextThatItFound) {
  IN_FRESH_PROCESS(StandIn());
  {
    const cont::ScopedDevice outer("cuda:2");
    {
      const cont::ScopedDevice inner("cuda:3");
      EXPECT_EQ(BoundGpu(), 3);
    }
    EXPECT_EQ(BoundGpu(), 2);
  }
  EXPECT_EQ(BoundGpu(), -1);
  {
    const cont::ScopedDevice scope("cuda:2");
    cont::SetDevice("cuda:1");
    EXPECT_EQ(BoundGpu(), 2);
  }
  EXPECT_EQ(BoundGpu(), 1);
  EXPECT_EQ(Contexts(), (Gpus{1, 2, 3}));
}

TEST(Cuda, SetDeviceInstanceMovesTheProcessOrChangesNothing) {
  IN_FRESH_PROCESS(StandIn("cc=90 cc=86 mode=3,taken=1 mode=2"));
  cont::SetDevice("cuda:0");
  auto& cuda = cont::cuda::RuntimeDeviceConfigurationCuda::Get();
  EXPECT_EQ(cuda.SetDeviceInstance(1), Code::SUCCESS);
  EXPECT_EQ(cuda.SetDeviceInstance(2), Code::NOT_APPLIED);
  EXPECT_EQ(cuda.SetDeviceInstance(3), Code::NOT_APPLIED);
  EXPECT_EQ(std::async(std::launch::async, cont::CurrentDevice).get().ToString(), "cuda:1");
  EXPECT_EQ(BoundGpu(), 1);
}

TEST(Cuda, ATakenGpuShowsOnlyWhenItIsApplied) {
  IN_FRESH_PROCESS(StandIn("mode=3,taken=1 mode=3"));
  EXPECT_EQ(cont::Resolve({.Device = "cuda:0,cuda:1"}).GetDevice().ToString(), "cuda:0");
  EXPECT_ERROR(cont::ErrorDeviceUnavailable, cont::Initialize({.Device = "cuda:0"}), "taken",
               "exclusive");
  EXPECT_EQ(cont::Initialize({.Device = "cuda:0,cuda:1"}).Selected.GetDevice().ToString(),
            "cuda:1");
  EXPECT_EQ(cont::Initialize({.Device = "cuda"}).Selected.GetDevice().ToString(), "cuda:1");
}

TEST(Cuda, CurrentIsTheGpuThatAnotherLibraryChose) {
  IN_FRESH_PROCESS(StandIn());
  EXPECT_ERROR(cont::ErrorDeviceUnavailable, cont::SetDevice("cuda:current"), "no context");
  AskStandIn("StandInSetDevice", 2);
  cont::SetDevice("cuda:current");
  EXPECT_EQ(cont::CurrentDevice().ToString(), "cuda:2");
  EXPECT_EQ(Contexts(), Gpus{2});
}

TEST(Cuda, ListingAndResolvingCreateNoContext) {
  IN_FRESH_PROCESS(StandIn("cc=90 cc=86,used=5 cc=75"));
  EXPECT_TRUE(Mentions(cont::Snapshot::Record(cont::DeviceRegistry::Get()), {"cuda:2", "Turing"}));
  EXPECT_EQ(cont::Resolve({.Device = "cuda:free"}).GetDevice().GetInstance(), 0);
  EXPECT_EQ(cont::cuda::GetDeviceCount(), 3);
  const auto ampere =
      cont::cuda::FindDevice([](const auto& gpu) { return gpu.GetComputeCapability().Major == 8; });
  EXPECT_EQ(ampere ? ampere->QueryStatus().FreeMemoryBytes : 0, 85017493504 - 5);
  EXPECT_TRUE(cont::cuda::GetDevice(0).CanAccessPeer(cont::cuda::GetDevice(1)));
  EXPECT_FALSE(cont::cuda::GetDevice(0).CanAccessPeer(cont::cuda::GetDevice(2)));
  EXPECT_EQ(Contexts(), Gpus{});
}

TEST(Cuda, ASlowAttributeIsReadOnceAndOnlyWhenAskedFor) {
  IN_FRESH_PROCESS(StandIn());
  const auto reads = [] {
    return std::ranges::count(Calls("attribute"), CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
  };
  cont::Initialize({.Device = "cuda:0"});
  EXPECT_EQ(reads(), 0);
  EXPECT_EQ(Calls("nvmlInit").size(), 0U);
  std::vector<std::jthread> racers(64);
  for (std::jthread& racer : racers) {
    racer = std::jthread(
        [] { EXPECT_EQ(cont::cuda::GetDevice(0).GetAttribute(Attribute::ClockRate), 1980000); });
  }
  racers.clear();
  EXPECT_EQ(reads(), 1);
}

TEST(Cuda, AnAttributeThatAnOlderDriverLacksIsAbsent) {
  IN_FRESH_PROCESS(StandIn(FourGpus, {}, "version=12000,attributes=129"));
  EXPECT_EQ(cont::cuda::GetDevice(0).GetAttribute(Attribute::MpsEnabled), std::nullopt);
  EXPECT_EQ(cont::cuda::GetDevice(0).GetAttribute(Attribute::Integrated), 0);
  EXPECT_FALSE(Mentions(cont::Snapshot::Record(cont::DeviceRegistry::Get()), {"MPS_ENABLED"}));
}

TEST(Cuda, ACapabilityNewerThanTheTableIsSelectableWithNoGuesses) {
  IN_FRESH_PROCESS(StandIn("cc=150"));
  cont::SetDevice("cuda");
  EXPECT_EQ(cont::CurrentLimits().ComputeUnits, 132);
  EXPECT_EQ(cont::CurrentLimits().PeakFp32PerSecond, std::nullopt);
}

TEST(Cuda, WithoutNvmlOnlyAGpuInUseKnowsItsFreeMemory) {
  IN_FRESH_PROCESS(StandInWithout("nvml", "memory=1000,used=10 cc=90"));
  cont::SetDevice("cuda:0");
  EXPECT_EQ(cont::cuda::GetDevice(0).QueryStatus().FreeMemoryBytes, 990);
  EXPECT_EQ(cont::cuda::GetDevice(1).QueryStatus().FreeMemoryBytes, std::nullopt);
  EXPECT_EQ(Contexts(), Gpus{0});
}

TEST(Attributes, TheTableHasEveryOneOfTheToolkit) {
  std::istringstream header(ReadText(TestDirectory() / "data/toolkit-attributes.txt"));
  std::set<int> numbers;
  std::string name;
  for (int number = 0; header >> name >> number; numbers.insert(number)) {
    EXPECT_LE(number, std::ssize(cont::cuda::GetAttributes())) << "Attributes.def lacks " << name;
  }
  EXPECT_EQ(numbers.size(), std::size_t{CU_DEVICE_ATTRIBUTE_MAX - 1});
  EXPECT_EQ(cont::cuda::FindAttribute("WARP_SIZE"), Attribute::WarpSize);
  EXPECT_EQ(GetInfo(Attribute::ClockRate).Unit, cont::cuda::AttributeUnit::Kilohertz);
}

} // namespace

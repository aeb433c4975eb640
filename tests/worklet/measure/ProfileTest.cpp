#include "programs/Berth.h"

#include <csignal>

namespace {

using namespace support;
using nlohmann::json;
namespace fs = std::filesystem;

Outcome Profile(const std::string& value, const Words& arguments, const Variables& more = {}) {
  return Run(Words{Program("measured")} + arguments,
             Variables{{"BERTH_PROFILE", value}, {"BERTH_DEVICE", "serial"}} + more);
}

std::vector<json> ListSlices(const json& trace) {
  std::vector<json> slices;
  std::ranges::copy_if(trace.at("traceEvents"), std::back_inserter(slices),
                       [](const json& event) { return event.at("ph") == "X"; });
  return slices;
}

fs::path MakeDirectory() {
  fs::path directory = TemporaryPath("traces");
  fs::create_directories(directory);
  return directory;
}

TEST(Profile, IsSilentUnlessAskedForAndThenPrintsATable) {
  EXPECT_EQ(Profile("", {"map", "7"}).Err, "");
  EXPECT_EQ(Profile("0", {"map", "7"}).Err, "");
  const Outcome outcome = Profile("1", {"map", "731"});
  EXPECT_TRUE(Fails(outcome, 0, {"profile of measured", "Named<", "serial:0", " 731 "}));
  EXPECT_EQ(outcome.Out, "");
}

TEST(Profile, EachCallOfARecordingHasItsRowOnTheHost) {
  EXPECT_TRUE(Fails(Profile("1", {"record", "0"}), 0, {"'a'", "'b'"}));
}

TEST(Profile, TheTraceHasASliceForEachCallInOrder) {
  const std::string path = WriteText(TemporaryPath("trace.json"), std::string(99999, 'x'));
  const auto start = std::chrono::steady_clock::now();
  EXPECT_EQ(Profile(path, {"sleep", "3"}).Err, "");
  const std::chrono::duration<double> whole = std::chrono::steady_clock::now() - start;
  const json trace = json::parse(ReadText(path));
  const json& row = trace.at("berth").at("worklets").at(0);
  EXPECT_EQ(row.at("calls"), 3);
  EXPECT_GE(row.at("seconds"), 0.06);
  EXPECT_LE(row.at("seconds"), whole.count());
  ASSERT_EQ(ListSlices(trace).size(), 3);
  double end = 0;
  for (const json& slice : ListSlices(trace)) {
    EXPECT_TRUE(Mentions(slice.at("name"), {"Named<", "\""}));
    EXPECT_GE(slice.at("dur"), 20'000);
    EXPECT_GE(slice.at("ts"), end);
    end = slice.at("ts").get<double>() + slice.at("dur").get<double>();
  }
}

TEST(Profile, EachRankWritesItsOwnFile) {
  const fs::path directory = MakeDirectory();
  for (const char* rank : {"0", "1"}) {
    Profile(directory / "trace.json", {"map", "1"},
            {{"LOCAL_RANK", rank}, {"LOCAL_WORLD_SIZE", "2"}});
  }
  std::set<std::string> ranks;
  for (const fs::directory_entry& file : fs::directory_iterator(directory)) {
    EXPECT_EQ(ListSlices(json::parse(ReadText(file))).size(), 1);
    ranks.insert(file.path().stem().extension());
  }
  EXPECT_EQ(ranks, (std::set<std::string>{".0", ".1"}));
}

TEST(Profile, AProcessLeavesTheFileOfAnotherAlone) {
  const fs::path path = MakeDirectory() / "trace.json";
  const Process first({Program("measured"), "pause", "1"}, {{"BERTH_PROFILE", path}});
  ASSERT_TRUE(Mentions(first.AwaitLine(), {"ready"}));
  Profile(path, {"map", "5"});
  first.Signal(SIGKILL);
  EXPECT_EQ(ReadText(path), "");
  EXPECT_EQ(std::ranges::distance(fs::directory_iterator(path.parent_path())), 2);
}

TEST(Profile, AForkedChildAddsNothing) {
  const std::string path = TemporaryPath("trace.json");
  EXPECT_EQ(Profile(path, {"fork", "2"}).Err, "");
  EXPECT_EQ(ListSlices(json::parse(ReadText(path))).size(), 2);
}

TEST(Profile, MemoryDoesNotGrowWithTheCalls) {
  const std::string path = TemporaryPath("trace.json");
  const Variables reusesMemory{{"ASAN_OPTIONS", "quarantine_size_mb=1"}};
  const long few = Profile(path, {"map", "20000"}, reusesMemory).PeakKibibytes;
  EXPECT_LT(Profile(path, {"map", "200000"}, reusesMemory).PeakKibibytes, few + 4096);
  EXPECT_GT(fs::file_size(path), 16 << 20);
}

TEST(Profile, ABadValueOrPathStopsTheProgram) {
  EXPECT_TRUE(Fails(Profile("yes", {"map", "1"}), 2, {"BERTH_PROFILE", "'yes'", ".json"}));
  const std::string path = TemporaryPath("missing") / "trace.json";
  EXPECT_TRUE(Fails(Profile(path, {"map", "1"}), 2, {"BERTH_PROFILE", path, "No such file"}));
}

} // namespace

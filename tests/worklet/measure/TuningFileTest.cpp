#include "programs/Berth.h"
#include "support/Pretend.h"

#include <framework/cont/internal/parse/Measuring.h>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <list>
#include <set>

namespace {

using namespace support;
using nlohmann::json;
namespace fs = std::filesystem;

/// Enough calls for a search among three values.
const std::string Enough = "30";

class TuningFile : public testing::Test {
protected:
  [[nodiscard]] Variables In(const std::string& mode) const {
    return Machine +
           Variables{{"BERTH_TUNE", mode}, {"BERTH_TUNE_FILE", Path}, {"BERTH_DEVICE", "serial"}};
  }
  [[nodiscard]] Outcome Tune(const std::string& mode, const std::string& calls = "1",
                             const Words& more = {"a"}) const {
    return support::Run(Words{Measured, "tune", calls} + more, In(mode));
  }
  [[nodiscard]] json List() const {
    return ParseOutput(Berth({"tuning", "--json"}, In(""))).at("entries");
  }
  [[nodiscard]] std::set<std::string> ListDirectory() const {
    std::set<std::string> names;
    for (const auto& file : fs::directory_iterator(fs::path(Path).parent_path())) {
      names.insert(file.path().filename());
    }
    return names;
  }
  /// Starts `count` writers together, each with a search of its own, and expects no warning.
  void LearnAtOnce(int count, const Words& program) const {
    std::list<Process> writers;
    for (int writer = 0; writer < count; ++writer) {
      writers.emplace_back(program + Words{"tune", "3", std::to_string(writer)}, In("learn"));
    }
    for (Process& writer : writers) {
      EXPECT_EQ(writer.Wait().Err, "");
    }
  }

  Variables Machine;
  std::string Path = TemporaryPath("cache") / "berth/tuning.json";
  std::string Measured = Program("measured");
};

testing::AssertionResult WarnsOnce(const Outcome& outcome, const std::string& value,
                                   const Words& parts) {
  if (outcome.Out != value + "\n" || std::ranges::count(outcome.Err, '\n') != 1) {
    return testing::AssertionFailure() << outcome.Out << outcome.Err;
  }
  return Fails(outcome, 0, parts);
}

TEST_F(TuningFile, WhatOneRunLearnsTheNextUsesUnlessItIsOff) {
  EXPECT_TRUE(Prints(Tune("use", "2"), "8"));
  EXPECT_FALSE(fs::exists(Path));
  EXPECT_TRUE(Prints(Tune("learn", Enough), "0"));
  EXPECT_TRUE(Prints(Tune(""), "0"));
  EXPECT_TRUE(Prints(Tune("learn"), "0"));
  EXPECT_TRUE(Prints(Tune("off"), "8"));
  EXPECT_TRUE(Mentions(Berth({"tuning"}, In("")).Out, {"measured", "1024", "the value 0"}));
  EXPECT_FALSE(Mentions(Berth({"tuning", "--clear=false"}, In("")).Out, {"Removed"}));
  EXPECT_TRUE(Mentions(Berth({"tuning", "--clear"}, In("")).Out, {"Removed"}));
  EXPECT_TRUE(Prints(Tune("use"), "8"));
  EXPECT_EQ(List(), json::array());
}

TEST_F(TuningFile, AChoiceHoldsForOneNameSizeClassModelAndNumberOfUnits) {
  ASSERT_TRUE(Prints(Tune("learn", Enough), "0"));
  EXPECT_TRUE(Prints(Tune("use", "1", {"a", "513"}), "0"));
  EXPECT_TRUE(Prints(Tune("use", "1", {"a", "512"}), "8"));
  EXPECT_TRUE(Prints(Tune("use", "1", {"b"}), "8"));
  const json stored = json::parse(ReadText(Path));
  for (const json& other : {json{{"backend", "x"}}, json{{"model", "x"}}, json{{"units", 2}}}) {
    json changed = stored;
    changed["entries"][0].update(other);
    WriteText(Path, changed.dump());
    EXPECT_TRUE(Prints(Tune("use"), "8")) << other;
  }
}

TEST_F(TuningFile, ACopyOfTheProgramKeepsItsChoicesAndARebuildDropsThem) {
  ASSERT_TRUE(Prints(Tune("learn", Enough), "0"));
  const std::string build = List().at(0).at("build");
  std::string bytes = ReadText(Measured);
  Measured = WriteText(TemporaryPath("measured"), bytes);
  fs::permissions(Measured, fs::perms::owner_all);
  EXPECT_TRUE(Prints(Tune("use"), "0"));
  ASSERT_TRUE(Prints(Tune("learn", Enough, {"b"}), "0"));

  std::string buildId;
  for (std::size_t digit = 0; digit < build.size(); digit += 2) {
    buildId += static_cast<char>(std::stoi(build.substr(digit, 2), nullptr, 16));
  }
  ++bytes.at(bytes.find(buildId));
  WriteText(Measured, bytes);
  EXPECT_TRUE(Prints(Tune("use"), "8"));
  ASSERT_TRUE(Prints(Tune("learn", Enough, {"c"}), "0"));
  const json entries = List();
  ASSERT_EQ(entries.size(), 2);
  EXPECT_EQ(entries[0].at("name"), "a"); // That is the first program's.
  EXPECT_EQ(entries[1].at("name"), "c");
}

TEST_F(TuningFile, ShortRunsAddUpToOneSearch) {
  EXPECT_EQ(Tune("learn", "11").Err, "");
  EXPECT_TRUE(Mentions(Berth({"tuning"}, In("")).Out, {"still learning, after 10 timed calls"}));
  EXPECT_TRUE(Prints(Tune("use"), "8"));
  EXPECT_EQ(Tune("learn", "11").Err, "");
  EXPECT_EQ(Tune("learn", "11").Err, "");
  EXPECT_TRUE(Prints(Tune("use"), "0"));
}

TEST_F(TuningFile, ProcessesThatWriteAtOnceLoseNothing) {
  LearnAtOnce(24, {Measured});
  EXPECT_EQ(List().size(), 24);
}

TEST_F(TuningFile, AFullQuotaThatOnlyCloseReportsLeavesTheOldFile) {
  ASSERT_EQ(Tune("learn").Err, "");
  const std::string before = ReadText(Path);
  Machine = Pretend({{"PRETEND_QUOTA_BYTES", std::to_string(before.size())}});
  EXPECT_TRUE(WarnsOnce(Tune("learn", "1", {"b"}), "8", {"is not kept", "quota"}));
  EXPECT_EQ(ReadText(Path), before);
  EXPECT_EQ(ListDirectory(), (std::set<std::string>{"tuning.json", "tuning.json.lock"}));
}

TEST_F(TuningFile, WritersOnNodesWithLocksOfTheirOwnShareNoTemporaryFile) {
  Machine = Pretend({{"PRETEND_FLOCK", "local"}});
  const std::string ofAnOlderWriter = WriteText(Path + ".partial", "half");
  LearnAtOnce(12, {Measured});
  EXPECT_FALSE(List().empty());
  EXPECT_EQ(ReadText(ofAnOlderWriter), "half");
  EXPECT_EQ(ListDirectory().size(), 3);
}

TEST_F(TuningFile, ItIsStoredOnAFileSystemWithoutLocks) {
  Machine = Pretend({{"PRETEND_FLOCK", "missing"}});
  EXPECT_TRUE(Prints(Tune("learn", Enough), "0"));
  EXPECT_TRUE(Prints(Tune("use"), "0"));
}

TEST_F(TuningFile, AStoppedHolderOfTheLockIsWaitedForOnce) {
  const int holder = open(WriteText(Path + ".lock", "").c_str(), O_RDWR | O_CLOEXEC);
  ASSERT_EQ(flock(holder, LOCK_EX), 0);
  Machine = Pretend({{"PRETEND_FLOCK", "noisy"}});
  const Outcome outcome = Tune("learn", Enough, {"a", "10", "100", "1000"});
  close(holder);
  EXPECT_EQ(outcome.Err, "");
  EXPECT_TRUE(outcome.Out.ends_with("..0\n.0\n.0\n")) << "each dot is one try to lock";
  EXPECT_EQ(List().size(), 3);
}

/// One user has learned into a file that all may write, and has a lock file of release 0.2.
class SharedTuningFile : public TuningFile {
protected:
  void SetUp() override {
    if (support::Run(Words{"env"} + SecondUser + Words{"true"}).ExitCode != 0) {
      GTEST_SKIP() << "it needs root and setpriv, to play a second user";
    }
    // The second user may not be able to reach the build.
    fs::create_directories(Directory);
    fs::permissions(Directory.parent_path(), fs::perms{0755});
    Path = Directory / "tuning.json";
    Measured = CopyForAll(Measured);
    fs::permissions(WriteText(Path + ".lock", ""), fs::perms{0644});
    ASSERT_EQ(Tune("learn").Err, "");
    fs::permissions(Path, fs::perms{0666});
  }

  static std::string CopyForAll(const fs::path& file) {
    const fs::path copy = TemporaryPath(file.filename());
    fs::copy_file(file, copy);
    fs::permissions(copy, fs::perms{0755});
    return copy;
  }

  [[nodiscard]] Outcome LearnAsSecondUser(const std::string& name) const {
    return support::Run(SecondUser + Words{Measured, "tune", "1", name}, In("learn"));
  }

  Words SecondUser{"setpriv", "--reuid=54321", "--regid=54321", "--groups=54322"};
  fs::path Directory = TemporaryPath("shared");
};

TEST_F(SharedTuningFile, ASecondUserLearnsWhateverTheDirectoryAllows) {
  for (const unsigned mode : {0777U, 01777U, 0755U}) {
    fs::permissions(Directory, fs::perms{mode});
    ASSERT_EQ(chown(Path.c_str(), 0, 0), 0);
    EXPECT_EQ(LearnAsSecondUser(std::to_string(mode)).Err, "");
  }
  fs::remove(Path + ".lock");
  LearnAtOnce(8, SecondUser + Words{Measured});
  EXPECT_EQ(List().size(), 1 + 3 + 8);
  EXPECT_EQ(ListDirectory().size(), 1);
}

TEST_F(SharedTuningFile, ItStaysWithItsGroup) {
  fs::permissions(Directory, fs::perms::all);
  fs::permissions(Path, fs::perms{0660});
  ASSERT_EQ(chown(Path.c_str(), 0, 54322), 0);
  EXPECT_EQ(LearnAsSecondUser("b").Err, "");
  struct stat status{};
  ASSERT_EQ(stat(Path.c_str(), &status), 0);
  EXPECT_EQ(status.st_gid, 54322);
}

TEST_F(SharedTuningFile, AFullQuotaLeavesItWholeWhereItCannotBeReplaced) {
  fs::permissions(Directory, fs::perms{0755});
  const std::string before = ReadText(Path);
  Machine = Pretend({{"PRETEND_QUOTA_BYTES", std::to_string(before.size())}});
  Machine["LD_PRELOAD"] = CopyForAll(Machine["LD_PRELOAD"]);
  EXPECT_TRUE(WarnsOnce(LearnAsSecondUser("b"), "8", {"is not kept", "quota"}));
  EXPECT_EQ(ReadText(Path), before);
}

TEST_F(TuningFile, ABadFileGivesOneWarningAndAnUntunedRunAndIsLeftAsItIs) {
  ASSERT_TRUE(Prints(Tune("learn", Enough), "0"));
  const std::string good = ReadText(Path);
  json newer = json::parse(good);
  json wrong = newer;
  newer["schema"] = 2;
  wrong["entries"][0]["units"] = "many";
  for (const auto& [text, cause] : {std::pair(good.substr(0, 90), "truncated"),
                                    {newer.dump(), "schema is 2"},
                                    {wrong.dump(), "entries[0].units"},
                                    {good + std::string(4 << 20, ' '), "larger than 4 MiB"}}) {
    WriteText(Path, text);
    EXPECT_TRUE(WarnsOnce(Tune("use", "2"), "8", {Path, cause}));
    EXPECT_TRUE(WarnsOnce(Tune("learn", "3"), "8", {Path, cause}));
    EXPECT_TRUE(Fails(Berth({"tuning"}, In("")), 2, {Path, cause, "--clear"}));
    EXPECT_TRUE(ReadText(Path) == text) << cause;
  }
  EXPECT_EQ(Berth({"tuning", "--clear"}, In("")).ExitCode, 0);
  EXPECT_FALSE(fs::exists(Path));
}

TEST_F(TuningFile, APipeIsNeitherReadNorRemoved) {
  Path = TemporaryPath("pipe");
  ASSERT_EQ(mkfifo(Path.c_str(), 0600), 0);
  EXPECT_TRUE(WarnsOnce(Tune("learn"), "8", {"not a regular file"}));
  EXPECT_TRUE(Fails(Berth({"tuning", "--clear"}, In("")), 2, {"not a regular file"}));
  EXPECT_TRUE(fs::is_fifo(Path));
}

TEST_F(TuningFile, SomeOtherFileIsNotRemoved) {
  for (const auto& [name, text] :
       {std::pair("notes.txt", "my notes"), {"results.json", R"({"schema": 1, "results": []})"}}) {
    Path = WriteText(TemporaryPath(name), text);
    EXPECT_TRUE(WarnsOnce(Tune("learn"), "8", {"not a tuning file"}));
    EXPECT_TRUE(Fails(Berth({"tuning", "--clear"}, In("")), 2, {"not a tuning file"}));
    EXPECT_EQ(ReadText(Path), text);
  }
}

TEST_F(TuningFile, ALinkStaysALinkAndTheFileKeepsItsPermissions) {
  const fs::path target = TemporaryPath("target.json");
  Path = TemporaryPath("link.json");
  fs::create_symlink(target.filename(), Path);
  EXPECT_EQ(Tune("learn").Err, "");
  fs::permissions(target, fs::perms{0660});
  EXPECT_EQ(Tune("learn", "1", {"b"}).Err, "");
  EXPECT_EQ(List().size(), 2);
  EXPECT_EQ(fs::status(target).permissions(), fs::perms{0660});
  EXPECT_EQ(Berth({"tuning", "--clear"}, In("")).ExitCode, 0);
  EXPECT_TRUE(fs::is_symlink(Path) && !fs::exists(target));
}

TEST_F(TuningFile, AStoredChoiceThatIsNoCandidateIsIgnoredAndLearnedAgain) {
  ASSERT_TRUE(Prints(Tune("learn", Enough), "0"));
  json stored = json::parse(ReadText(Path));
  stored["entries"][0]["choice"]["value"] = 5000;
  WriteText(Path, stored.dump());
  EXPECT_TRUE(WarnsOnce(Tune("use", "2"), "8", {"not one of its candidates"}));
  EXPECT_EQ(Tune("learn", Enough).Out, "0\n");
  EXPECT_TRUE(Prints(Tune("use"), "0"));
}

TEST_F(TuningFile, APlaceThatCannotBeWrittenIsNoError) {
  // Nobody can make a directory below a file, not even root.
  Path = WriteText(TemporaryPath("home"), "") + "/.cache/berth/tuning.json";
  EXPECT_TRUE(Prints(Tune("use"), "8"));
  EXPECT_TRUE(WarnsOnce(Tune("learn", Enough), "0", {"is not kept", Path}));
}

TEST_F(TuningFile, ANameStaysText) {
  const std::string name = "\"quoted\" \\ \x1b[2J";
  ASSERT_TRUE(Prints(Tune("learn", Enough, {name}), "0"));
  EXPECT_EQ(List().at(0).at("name"), name);
  EXPECT_EQ(Berth({"tuning"}, In("")).Out.find('\x1b'), std::string::npos);
}

TEST_F(TuningFile, TheFirstSchemaOpensWholeAndIsKeptByAWriter) {
  const std::string first = ReadText(TestDirectory() / "data/tuning-schema-1.json");
  WriteText(Path, first);
  EXPECT_TRUE(Mentions(Berth({"tuning"}, In("")).Out,
                       {"y first, blocks of 8 x 32, 4 a thread", "z first, tiles of 16 x 4 x 64",
                        "teams of 512", "the value -16", "the default", "after 3 timed calls"}));
  ASSERT_TRUE(Prints(Tune("learn", Enough), "0"));
  json entries = List();
  entries.erase(entries.size() - 1);
  EXPECT_EQ(entries, json::parse(first).at("entries"));
}

TEST_F(TuningFile, AnUnknownModeStopsTheProgram) {
  EXPECT_TRUE(Fails(Tune("lern"), 2, {"BERTH_TUNE", "'lern'", "learn"}));
}

TEST(TuningPath, FollowsTheXdgRules) {
  const auto find = [](framework::support::Environment::Variables variables) {
    return framework::cont::internal::FindTuningPath(
        framework::support::Environment(std::move(variables)));
  };
  EXPECT_EQ(find({{"HOME", "/h"}}), "/h/.cache/berth/tuning.json");
  EXPECT_EQ(find({{"HOME", "/h"}, {"XDG_CACHE_HOME", "/c"}}), "/c/berth/tuning.json");
  EXPECT_EQ(find({{"HOME", "/h"}, {"XDG_CACHE_HOME", "c"}}), "/h/.cache/berth/tuning.json");
  EXPECT_EQ(find({{"XDG_CACHE_HOME", "/c"}, {"BERTH_TUNE_FILE", "t"}}), "t");
  EXPECT_EQ(find({{"HOME", "/h"}, {"BERTH_TUNE_FILE", "~/t"}}), "/h/t");
  EXPECT_EQ(find({}), "");
}

} // namespace

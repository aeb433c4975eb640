// The harness on tiny sizes. No test looks at a time.

#include "Berth.h"
#include "support/Backends.h"

namespace {

using namespace support;

ON_EVERY_BACKEND(Harness);

Outcome Bench(const Words& arguments) {
  return Run(Words{Program("berth-bench"), "--log2-size=15", "--rounds=1", "--seconds=0.0001"} +
             arguments);
}

/// Written by the first release. It must open in every later one.
std::string Stored() {
  return TestDirectory() / "data/h100-results-schema-1.json";
}

TEST_P(Harness, EveryCaseGivesTheRightResult) {
  const auto report = ParseOutput(Bench({"--json", "--device", GetParam()}));
  EXPECT_EQ(report.at("snapshot").at("schema"), 1);
  EXPECT_GT(report.at("results").size(), 1);
  for (const auto& row : report.at("results")) {
    EXPECT_EQ(row.at("device"), GetParam() + ":0");
    EXPECT_EQ(row.at("berth") == 0, row.at("unit") == "allocations") << row;
  }
}

TEST(Results, SchemaOneOpensWholeAndComparesWithANewRun) {
  const std::string table = Bench({"--load", Stored()}).Out;
  const auto stored = nlohmann::json::parse(ReadText(Stored())).at("results");
  EXPECT_EQ(std::ranges::count(table, '\n'), stored.size() + 2);
  for (const auto& row : stored) {
    EXPECT_TRUE(Mentions(table, {row.at("case"), row.at("peer_name")}));
  }
  const std::string fresh = TemporaryPath("fresh.json");
  EXPECT_TRUE(Fails(Bench({"--all-devices", "--filter=triad", "--output", fresh}), 0,
                    {"[1/", "serial:0 triad"}));
  EXPECT_TRUE(Mentions(Bench({"--compare", Stored(), fresh}).Out,
                       {"before (2^27)", "after (2^15)", "not run"}));
}

TEST(Results, RatiosFollowFromTheFileAndItsTextStaysText) {
  const std::string file =
      WriteText(TemporaryPath("results.json"), R"({"schema": 1, "log2_size": 20, "results": [
    {"device": "x:0", "case": "<b>&{}\u001b", "unit": "seconds", "berth": 0.002, "peer_name": "p", "peer": 0.008,
     "target": 5, "target_is_rate": true}]})");
  const std::string chart = TemporaryPath("chart.svg");
  EXPECT_TRUE(Mentions(Bench({"--load", file, "--chart", chart}).Out,
                       {R"(<b>&{}\x1b)", "2 ms", "8 ms", "rate 4.0x", "missed"}));
  EXPECT_TRUE(Mentions(ReadText(chart), {R"(&lt;b&gt;&amp;{}\x1b)", "4.00x", "</svg>"}));
}

TEST(Results, ABadFileOrFilterExitsWith2) {
  EXPECT_TRUE(Fails(Bench({"--load", H100Snapshot()}), 2, {"log2_size"}));
  EXPECT_TRUE(Fails(Bench({"--load", WriteText(TemporaryPath("new.json"), R"({"schema": 2})")}), 2,
                    {"schema"}));
  EXPECT_TRUE(Fails(Bench({"--filter=none"}), 2, {"--filter=none"}));
}

} // namespace

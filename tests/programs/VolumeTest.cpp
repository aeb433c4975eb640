#include "Berth.h"
#include "support/Backends.h"

#include <png.h>
#include <zlib.h>

#include <cmath>
#include <numeric>

namespace {

using namespace support;

ON_EVERY_BACKEND(Volume);

std::string WriteNrrd(const std::string& fields, const std::string& data) {
  return WriteText(TemporaryPath("volume.nrrd"), "NRRD0004\n" + fields + "\n\n" + data);
}

/// Holds 3x - 4y + 12z at each voxel of 9 x 8 x 7, as big-endian 16-bit numbers.
std::string WriteRamp() {
  std::string data;
  for (int voxel = 0; voxel < 9 * 8 * 7; ++voxel) {
    const int value = 3 * (voxel % 9) - 4 * (voxel / 9 % 8) + 12 * (voxel / 72);
    data += {static_cast<char>(value >> 8), static_cast<char>(value)};
  }
  return WriteNrrd(
      "type: short\ndimension: 3\nsizes: 9 8 7\nspacings: 1 2 2\nendian: big\nencoding: raw", data);
}

/// 64 voxels of 7, not compressed, so that a changed byte shows only in the checksum.
std::string MakeGzip() {
  const std::string path = TemporaryPath("data.gz");
  gzFile file = gzopen(path.c_str(), "wb0");
  gzputs(file, std::string(64, 7).c_str());
  gzclose(file);
  return ReadText(path);
}

Outcome RunVolume(const Words& arguments) {
  return Run(Words{Program("berth-volume")} + arguments);
}

std::vector<png_byte> ReadPng(const std::string& path) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  EXPECT_TRUE(png_image_begin_read_from_file(&image, path.c_str())) << image.message;
  image.format = PNG_FORMAT_RGB;
  std::vector<png_byte> channels(std::size_t{3} * image.width * image.height);
  EXPECT_TRUE(png_image_finish_read(&image, nullptr, channels.data(), 0, nullptr));
  return channels;
}

/// The statistics and picture of a generated volume are those of the serial backend.
void ExpectLikeSerial(const Words& command) {
  const std::string ours = TemporaryPath("ours.png");
  const std::string serial = TemporaryPath("serial.png");
  const Words flags{"--json", "--size=61", "--image-size=200", "--image"};
  const auto expected = ParseOutput(RunVolume(flags + Words{serial, "--device=serial"}));
  const auto found = ParseOutput(Run(command + flags + Words{ours}, LenientMpi));
  for (const char* key : {"min", "max", "mean", "stddev", "gradient_mean"}) {
    EXPECT_NEAR(found.at(key), expected.at(key), 1e-5 * expected.at("max").get<double>()) << key;
  }
  const std::vector<png_byte> one = ReadPng(ours);
  const std::vector<png_byte> other = ReadPng(serial);
  ASSERT_EQ(one.size(), other.size());
  EXPECT_GT(std::set(one.begin(), one.end()).size(), 100) << "the picture is blank";
  EXPECT_LE(std::transform_reduce(one.begin(), one.end(), other.begin(), 0, std::plus(),
                                  [](int a, int b) { return std::abs(a - b) > 2; }),
            40);
}

TEST_P(Volume, StatisticsOfARampEqualTheClosedForm) {
  const auto found = ParseOutput(RunVolume({WriteRamp(), "--json", "--device", GetParam()}));
  EXPECT_EQ(found.at("device"), GetParam() + ":0");
  EXPECT_EQ(found.at("sizes"), nlohmann::json({9, 8, 7}));
  EXPECT_EQ(found.at("min"), -28);
  EXPECT_EQ(found.at("max"), 24 + 72);
  EXPECT_NEAR(found.at("mean"), 12 - 14 + 36, 1e-9);
  EXPECT_NEAR(found.at("stddev"), std::sqrt((9 * 80 + 16 * 63 + 144 * 48) / 12.0), 1e-9);
  EXPECT_NEAR(found.at("gradient_mean"), std::hypot(3, 2, 6), 1e-9);
}

TEST_P(Volume, ThePictureIsTheSameEverywhere) {
  ExpectLikeSerial({Program("berth-volume"), "--device", GetParam()});
}

TEST_P(Volume, FourRanksGiveWhatOneProcessDoes) {
  if (!std::filesystem::exists(Program("berth-volume-mpi"))) {
    GTEST_SKIP() << "this build has no MPI";
  }
  const Words command = Mpirun(4) + Words{Program("berth-volume-mpi"), "--device", GetParam()};
  ExpectLikeSerial(command);
  EXPECT_NEAR(ParseOutput(support::Run(command + Words{WriteRamp(), "--json"}, LenientMpi))
                  .at("gradient_mean"),
              7, 1e-9);
}

TEST(VolumeMpi, ARankWithoutItsDeviceEndsTheJob) {
  const std::string program = Program("berth-volume-mpi");
  if (!std::filesystem::exists(program)) {
    GTEST_SKIP() << "this build has no MPI";
  }
  const Words command =
      Mpirun(2) + Words{program, "--device=serial", ":", "-n", "1", program, "--device=cuda:99"};
  EXPECT_TRUE(Fails(support::Run(command, LenientMpi), 3, {"--device=cuda:99"}));
}

TEST(VolumeInput, ABadFileExitsWith2BeforeAnyLargeAllocationAndKeepsTheOldPicture) {
  const std::string picture = WriteText(TemporaryPath("old.png"), "old");
  const std::string cube = "type: uchar\ndimension: 3\nsizes: 4 4 4\nencoding: gzip";
  ASSERT_EQ(ParseOutput(RunVolume({WriteNrrd(cube, MakeGzip()), "--json"})).at("mean"), 7);
  const std::vector<std::pair<std::string, std::string>> cases{
      {WriteNrrd(cube, MakeGzip().replace(40, 1, "x")), "corrupt"},
      {WriteNrrd(cube, MakeGzip().substr(0, 40)), "truncated"},
      {WriteNrrd(cube + "\ndata file: gone.gz", ""), "data file beside it"},
      {WriteNrrd("type: uchar\ndimension: 3\nsizes: 512 512 512\nencoding: raw", "abc"),
       "truncated"},
      {WriteNrrd("type: uchar\ndimension: 3\nsizes: 512 512 512\nencoding: gzip", "abc"),
       "truncated"},
      {WriteNrrd("type: uchar\ndimension: 2\nsizes: 2 2\nencoding: raw", "abcd"), "2 dimensions"},
      {WriteNrrd("type: uchar\ndimension: 3\nsizes: 99999 99999 99999\nencoding: raw", "a"),
       "of memory"},
      {WriteNrrd("type: uchar\ndimension: 3\nsizes: 1 1\nencoding: raw", "a"), "malformed"},
      {WriteText(TemporaryPath("empty.nrrd"), ""), "NRRD"},
      {"/nonexistent", "No such file"}};
  for (const auto& [file, cause] : cases) {
    const Outcome outcome = RunVolume({file, "--device=cpu", "--image", picture});
    EXPECT_TRUE(Fails(outcome, 2, {file, cause}));
    EXPECT_LT(outcome.PeakKibibytes, 128 * 1024);
  }
  EXPECT_EQ(ReadText(picture), "old");
}

TEST(VolumeInput, DataBeyondTheHeadersClaimGetsAWarning) {
  const std::string fields = "type: uchar\ndimension: 3\nsizes: 2 2 2\nencoding: ";
  EXPECT_TRUE(Fails(RunVolume({WriteNrrd(fields + "gzip", MakeGzip())}), 0, {"56 bytes more"}));
  EXPECT_TRUE(
      Fails(RunVolume({WriteNrrd(fields + "raw", std::string(16, 1))}), 0, {"8 bytes more"}));
}

TEST(VolumeInput, ASlipInTheArgumentsLosesNothing) {
  const std::string scan = WriteRamp();
  const std::string before = ReadText(scan);
  EXPECT_TRUE(Fails(RunVolume({"--image", scan}), 2, {scan, "would be lost"}));
  EXPECT_EQ(ReadText(scan), before);
  EXPECT_TRUE(Fails(RunVolume({"--image", "--json"}), 2, {"OUT.png"}));
  EXPECT_TRUE(Fails(RunVolume({"--image=/nonexistent/x.png"}), 2, {"no such directory"}));
  EXPECT_TRUE(Fails(RunVolume({scan, "--size=8"}), 2, {"--size"}));
  EXPECT_EQ(ParseOutput(RunVolume({"--size=010", "--json"})).at("sizes").at(0), 10);
}

} // namespace

#include "Nrrd.h"

#include "Gzip.h"
#include "Text.h"

#include <framework/cont/DeviceRegistry.h>

#include <sys/stat.h>
#include <teem/nrrd.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>

namespace examples::volume {
namespace {

using NrrdHandle = std::unique_ptr<Nrrd, decltype(&nrrdNuke)>;

/// Teem reports a stack of lines, each `[nrrd] function: words`. The innermost has the cause.
std::string TakeTeemError() {
  const std::unique_ptr<char, decltype(&std::free)> report(biffGetDone(NRRD), &std::free);
  std::string text = report.get();
  text.erase(text.find_last_not_of('\n') + 1);
  text.erase(0, text.rfind("[nrrd] "));
  return Printable(text.substr(text.find(": ") + 2, 400));
}

void RequireNrrdFile(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) {
    throw cont::ErrorBadValue(error ? error.message() : "it is not a regular file");
  }
  std::ifstream file(path, std::ios::binary);
  std::string magic(4, ' ');
  if (!file) {
    throw cont::ErrorBadValue("it cannot be opened; check its permissions");
  }
  if (!file.read(magic.data(), std::ssize(magic)) || magic != "NRRD") {
    throw cont::ErrorBadValue(
        "it does not start with 'NRRD'; give a .nrrd or .nhdr file, without a byte order mark");
  }
}

/// A file's header, with its data file open at the first byte of the data, if there is only one.
class Header {
public:
  explicit Header(const std::string& path) {
    State->skipData = State->keepNrrdDataFileOpen = AIR_TRUE;
    if (nrrdLoad(Fields.get(), path.c_str(), State.get()) != 0) {
      const std::string cause = TakeTeemError();
      throw cont::ErrorBadValue(cause.starts_with("couldn't open")
                                    ? cause + "; keep the header's data file beside it"
                                    : "it is malformed or truncated: " + cause);
    }
    Data.reset(State->dataFile);
    if (Fields->dim != 3) {
      throw cont::ErrorBadValue("it has " + std::to_string(Fields->dim) +
                                " dimensions; give a 3-D scalar volume");
    }
    for (const NrrdAxisInfo& axis : std::span(Fields->axis).first(3)) {
      const bool isSpatial = axis.kind == nrrdKindUnknown || axis.kind == nrrdKindList ||
                             nrrdKindIsDomain(axis.kind) != 0;
      if (!isSpatial || Fields->type == nrrdTypeBlock) {
        throw cont::ErrorBadValue(
            "it is a 2-D image of vectors or colours, or holds blocks; give a 3-D scalar volume");
      }
    }
  }

  [[nodiscard]] int GetType() const { return Fields->type; }
  [[nodiscard]] Id GetVoxelBytes() const { return static_cast<Id>(nrrdElementSize(Fields.get())); }
  /// As a double, since a header can claim more than an integer holds.
  [[nodiscard]] double GetDataBytes() const {
    return static_cast<double>(nrrdElementNumber(Fields.get())) *
           static_cast<double>(GetVoxelBytes());
  }
  [[nodiscard]] bool NeedsSwap() const {
    return GetVoxelBytes() > 1 && State->endian != airMyEndian();
  }
  /// Null unless the data is raw and in one file.
  [[nodiscard]] std::FILE* GetRawData() const {
    return State->encoding == nrrdEncodingRaw ? Data.get() : nullptr;
  }

  [[nodiscard]] Id3 GetSizes() const {
    const auto size = [&](int axis) { return static_cast<Id>(Fields->axis[axis].size); };
    return {size(0), size(1), size(2)};
  }

  [[nodiscard]] double GetSpacing(unsigned axis) const {
    double spacing = 1;
    std::array<double, NRRD_SPACE_DIM_MAX> direction{};
    const int status = nrrdSpacingCalculate(Fields.get(), axis, &spacing, direction.data());
    if (status == nrrdSpacingStatusNone || status == nrrdSpacingStatusUnknown) {
      return 1;
    }
    if (!std::isnormal(static_cast<float>(spacing))) {
      throw cont::ErrorBadValue("the spacing of axis " + std::to_string(axis) +
                                " is zero or out of range; correct the header");
    }
    return std::abs(spacing);
  }

  /// Compares the header with the data, as far as the encoding allows. Returns the bytes to spare.
  [[nodiscard]] double RequireEnoughData() const {
    struct stat status{};
    const NrrdEncoding* encoding = State->encoding;
    if (!Data || fstat(fileno(Data.get()), &status) != 0 || !S_ISREG(status.st_mode) ||
        encoding == nrrdEncodingBzip2) {
      return 0;
    }
    const bool isGzip = encoding == nrrdEncodingGzip;
    const auto stored =
        static_cast<double>(isGzip ? MeasureGzip(Data.get()) - std::max(State->byteSkip, 0L)
                                   : status.st_size - ftello(Data.get()));
    const double growth = encoding == nrrdEncodingAscii ? static_cast<double>(GetVoxelBytes()) : 1;
    if (stored * growth < GetDataBytes()) {
      throw cont::ErrorBadValue("it is truncated: the header claims " +
                                FormatNumber(GetDataBytes(), 15) + " bytes of data, and " +
                                FormatNumber(stored, 15) +
                                " are stored; copy the file again, or correct its sizes");
    }
    const bool isExact = encoding == nrrdEncodingRaw || (isGzip && State->byteSkip >= 0);
    return isExact ? stored - GetDataBytes() : 0;
  }

private:
  NrrdHandle Fields{nrrdNew(), nrrdNuke};
  std::unique_ptr<NrrdIoState, decltype(&nrrdIoStateNix)> State{nrrdIoStateNew(), nrrdIoStateNix};
  std::unique_ptr<std::FILE, decltype(&airFclose)> Data{nullptr, airFclose};
};

void RequireMemory(double bytes) {
  const auto free =
      cont::DeviceRegistry::Get().GetDevice("serial", 0).QueryStatus().FreeMemoryBytes;
  constexpr double gibibyte = 1 << 30;
  if (bytes > static_cast<double>(free.value_or(Id{1} << 60))) {
    throw cont::ErrorBadValue(
        "its header claims a volume that needs " + FormatNumber(bytes / gibibyte, 3) +
        " GiB of memory, and this machine has " +
        FormatNumber(static_cast<double>(free.value_or(0)) / gibibyte, 3) +
        " GiB free; check its sizes, or spread a raw file over machines with berth-volume-mpi");
  }
}

void Convert(int type, const void* source, std::span<float> target) {
  for (std::size_t index = 0; index < target.size(); ++index) {
    target[index] = nrrdFLookup[type](source, index);
  }
}

void ReadRaw(const Header& header, Slab& slab) {
  const Id voxelBytes = header.GetVoxelBytes();
  slab.Voxels.Reset(slab.Part.GetHeldVoxels());
  const worklet::HostView<float> voxels = slab.Voxels.WriteHost();
  std::FILE* file = header.GetRawData();
  bool isWhole =
      fseeko(file, slab.Part.FirstHeld * slab.Part.GetLayerVoxels() * voxelBytes, SEEK_CUR) == 0;

  constexpr Id blockVoxels = 1 << 16;
  std::vector<double> block(blockVoxels); // aligned for any type
  auto* const bytes = reinterpret_cast<std::byte*>(block.data());
  for (Id done = 0; isWhole && done < voxels.GetSize(); done += blockVoxels) {
    const auto count = static_cast<std::size_t>(std::min(blockVoxels, voxels.GetSize() - done));
    isWhole = std::fread(bytes, static_cast<std::size_t>(voxelBytes), count, file) == count;
    for (Id voxel = 0; header.NeedsSwap() && voxel < blockVoxels; ++voxel) {
      std::reverse(bytes + voxel * voxelBytes, bytes + (voxel + 1) * voxelBytes);
    }
    Convert(header.GetType(), bytes, {&voxels[done], count});
  }
  if (!isWhole) {
    throw cont::ErrorBadValue("it is truncated: its data ends early; copy the file again");
  }
}

void ReadEncoded(const std::string& path, bool keepsWhole, Slab& slab) {
  NrrdHandle whole(nrrdNew(), nrrdNuke);
  if (nrrdLoad(whole.get(), path.c_str(), nullptr) != 0) {
    throw cont::ErrorBadValue("its data is truncated or corrupt: " + TakeTeemError());
  }
  const auto held = static_cast<std::size_t>(slab.Part.GetHeldVoxels());
  if (keepsWhole) {
    slab.Voxels = worklet::Array<float>::WrapHost({static_cast<float*>(whole->data), held});
    slab.Storage = std::move(whole);
    return;
  }
  slab.Voxels.Reset(slab.Part.GetHeldVoxels());
  const Id skipped = slab.Part.FirstHeld * slab.Part.GetLayerVoxels() *
                     static_cast<Id>(nrrdElementSize(whole.get()));
  Convert(whole->type, static_cast<const std::byte*>(whole->data) + skipped,
          {slab.Voxels.WriteHost().begin(), held});
}

Slab Read(const std::string& path, Share share) {
  RequireNrrdFile(path);
  const Header header(path);
  const bool isRaw = header.GetRawData() != nullptr;
  const bool keepsWhole = !isRaw && header.GetType() == nrrdTypeFloat && share.Ranks == 1;
  const double floatBytes = header.GetDataBytes() /
                            static_cast<double>(header.GetVoxelBytes() * share.Ranks) *
                            sizeof(float);
  RequireMemory((isRaw ? 0 : header.GetDataBytes()) + (keepsWhole ? 0 : floatBytes));
  // The format allows more, and an editor may add a line end.
  if (const double spare = header.RequireEnoughData(); spare > 2 && share.Rank == 0) {
    std::cerr << "warning: '" << Printable(path) << "' holds " << FormatNumber(spare, 15)
              << " bytes more than its header claims; check its type and sizes\n";
  }

  Slab slab{Layout(header.GetSizes(), share),
            {header.GetSpacing(0), header.GetSpacing(1), header.GetSpacing(2)}};
  if (isRaw) {
    ReadRaw(header, slab);
  } else {
    ReadEncoded(path, keepsWhole, slab);
  }
  return slab;
}

} // namespace

Slab ReadNrrd(const std::string& path, Share share) {
  try {
    return Read(path == "-" ? "./-" : path, share); // Teem would take "-" for standard input.
  } catch (const cont::ErrorBadValue& error) {
    throw cont::ErrorBadValue("cannot read the volume '" + Printable(path) + "': " + error.what());
  }
}

} // namespace examples::volume

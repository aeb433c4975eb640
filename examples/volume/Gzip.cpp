#include "Gzip.h"

#include <framework/cont/Error.h>

#include <unistd.h>
#include <zlib.h>

#include <memory>
#include <vector>

namespace examples::volume {

namespace cont = framework::cont;

framework::Id MeasureGzip(std::FILE* file) {
  lseek(fileno(file), ftello(file), SEEK_SET); // The stream has read ahead.
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> stream(gzdopen(dup(fileno(file)), "rb"),
                                                             gzclose);
  if (!stream) {
    throw cont::Error("cannot decode the volume: too many files are open");
  }
  std::vector<char> block(std::size_t{1} << 18);
  framework::Id total = 0;
  for (int bytes = 1; bytes > 0; total += bytes) {
    bytes = gzread(stream.get(), block.data(), static_cast<unsigned>(block.size()));
  }
  int status = Z_OK;
  gzerror(stream.get(), &status);
  if (status != Z_OK) {
    throw cont::ErrorBadValue(std::string("its gzip data is ") +
                              (status == Z_BUF_ERROR ? "truncated" : "corrupt") +
                              "; copy the file again");
  }
  return total;
}

} // namespace examples::volume

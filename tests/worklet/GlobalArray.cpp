// A program that uses Berth from static constructors and destructors. It prints nothing if all is
// well.

#include <framework/cont/CurrentDevice.h>
#include <framework/worklet/Array.h>

#include <iostream>

namespace {

namespace cont = framework::cont;
using framework::worklet::Array;

class Global {
public:
  Global() { Values.Assign(std::vector{1, 2, 3}); }
  Global(const Global&) = delete;
  Global& operator=(const Global&) = delete;

  /// Host data can still be read at exit; a GPU's cannot, and says so.
  ~Global() {
    const bool isOnGpu = cont::CurrentDevice().GetBackend() == "cuda";
    try {
      if (Values.ToVector() != std::vector{1, 2, 3} || isOnGpu) {
        std::cout << "wrong values, or the driver was called during exit\n";
      }
    } catch (const std::exception& error) {
      if (!isOnGpu || std::string_view(error.what()).find("exit") == std::string_view::npos) {
        std::cout << error.what() << '\n';
      }
    }
  }

  Array<int> Values;
};

const Array<int> FilledInMain;
const Global FilledBeforeMain;

} // namespace

int main() {
  static const Global madeInMain;
  FilledInMain.Assign(FilledBeforeMain.Values.ToVector());
  return FilledInMain.ToVector() == madeInMain.Values.ToVector() ? 0 : 1;
}

// Gives the choice to other libraries, and prints what they will read.

#include <framework/cont/Error.h>
#include <framework/cont/HandOver.h>
#include <framework/cont/Initialize.h>

#include <iostream>

using namespace framework;

int main(int argc, char** argv) try {
  cont::InitializeOrExit(argc, argv);
  const auto changes = cont::HandOver();
  // Kokkos::initialize or viskores::cont::Initialize comes here.

  for (const auto& [name, value] : changes) {
    std::cout << (value ? name + '=' + *value : "unset " + name) << '\n';
  }
} catch (const cont::Error& error) {
  std::cerr << "error: " << error.what() << '\n';
  return error.GetExitCode();
}

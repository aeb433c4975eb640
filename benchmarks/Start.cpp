// Berth's version of peers/Start.cu. It prints the seconds that `Initialize` took, and when its
// first worklet had run, on the steady clock.

#include <framework/cont/Initialize.h>
#include <framework/worklet/Invoke.h>

#include <chrono>
#include <cstdio>

namespace {

struct Empty {
  BERTH_EXEC void operator()(framework::Id /*index*/) const {}
};

double Now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

} // namespace

int main(int argc, char** argv) {
  const double start = Now();
  framework::cont::InitializeOrExit(argc, argv);
  const double initializing = Now() - start;
  framework::worklet::Invoke(Empty(), 1);
  framework::worklet::Synchronize();
  std::printf("%.9f %.9f\n", initializing, Now());
}

// A program for the tests of what happens at exit, between runs and between processes.

#include <framework/cont/Initialize.h>
#include <framework/worklet/Map.h>
#include <framework/worklet/Recording.h>
#include <framework/worklet/Tuner.h>

#include <sys/wait.h>
#include <unistd.h>

#include <iostream>
#include <thread>

namespace worklet = framework::worklet;
using framework::Id;

struct Sleep {
  int Milliseconds;
  int operator()(int value) const {
    std::this_thread::sleep_for(std::chrono::milliseconds(Milliseconds));
    return value;
  }
};

template <char Letter>
struct Named : Sleep {};

/// Prints the value that the last call got. All but 0 are slow.
void Tune(const std::string& name, int calls, Id size) {
  const worklet::Tuner tuner(name, {8, 0, 9});
  Id last = -1;
  for (int call = 0; call < calls; ++call) {
    tuner.Run(size,
              [&](Id value) { last = Sleep{static_cast<int>(value)}(static_cast<int>(value)); });
  }
  std::cout << last << '\n';
}

int main(int argc, char** argv) {
  framework::cont::InitializeOrExit(argc, argv);
  const std::vector<std::string> words(argv + 1, argv + argc);
  const int calls = std::stoi(words.at(1));
  if (words[0] == "tune") {
    Tune(words.at(2), calls, words.size() > 3 ? std::stoi(words[3]) : 1000);
    for (std::size_t more = 4; more < words.size(); ++more) {
      Tune(words[2], calls, std::stoi(words[more]));
    }
    return 0;
  }
  const worklet::Array<int> array{1};
  for (int call = 0; call < calls; ++call) {
    worklet::Map(Named<'"'>{words[0] == "sleep" ? 20 : 0}, array, array);
  }
  if (words[0] == "fork") {
    if (fork() == 0) {
      worklet::Map(Sleep{0}, array, array);
      std::exit(0);
    }
    wait(nullptr);
  } else if (words[0] == "record") {
    worklet::Record(worklet::Order::ByArrays, [&] {
      worklet::Map(Named<'a'>{0}, array, array);
      worklet::Map(Named<'b'>{0}, array, array);
    }).Run();
  } else if (words[0] == "pause") {
    std::cout << "ready" << std::endl; // NOLINT(performance-avoid-endl)
    pause();
  }
}

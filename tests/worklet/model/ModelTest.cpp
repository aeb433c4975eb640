// Seeded random sequences of every array operation and algorithm, over element types, sizes,
// slices, devices, parts, streams, queues, recordings and threads. A failure prints its seed and
// its steps.
//
//   BERTH_MODEL_SECONDS  each test tries new seeds for this long, instead of a fixed number
//   BERTH_MODEL_SEED     each test starts at this seed; without the other variable it runs no more

#include "Steps.h"
#include "support/Pool.h"
#include "support/StandIn.h"

#include <framework/worklet/Expose.h>

#include <unistd.h>

#include <csignal>
#include <list>

namespace model {
namespace {

/// The steps of this thread, for when the stand-in driver ends the process.
thread_local const std::string* StepsOfThisThread = nullptr;

[[maybe_unused]] void PrintSteps(int /*signal*/) {
  if (StepsOfThisThread != nullptr) {
    std::ignore = write(STDERR_FILENO, StepsOfThisThread->data(), StepsOfThisThread->size());
  }
}

/// Returns whether all went well.
template <typename T>
bool RunSteps(State<T>& state, const Machine& machine, int steps) {
  StepsOfThisThread = &state.Steps;
  try {
    for (int step = 0; step < steps; ++step) {
      RunOnAnyDevice(state, machine);
    }
    state.Steps += "\ncompare all arrays";
    for (const auto& [actual, expected] : state.Arrays) {
      RequireEqual(actual.ToVector(), expected);
    }
  } catch (const std::exception& error) {
    ADD_FAILURE() << state.Steps << "\nfailed: " << error.what();
  }
  StepsOfThisThread = nullptr;
  return !testing::Test::HasFailure();
}

/// Several threads each write their own slices of two arrays, and all read the third.
template <typename T>
bool RunThreads(State<T>& state, const Machine& machine, Id count, bool mayRecord, int steps) {
  state.Steps += "\nstart " + std::to_string(count) + " threads";
  const bool mayExpose = state.Below(3) == 0;
  for (const std::string& selector : mayExpose ? machine.Devices : std::vector<std::string>()) {
    const cont::ScopedDevice device(selector);
    for (const Mirror<T>& array : state.Arrays) {
      std::ignore = Expose(Read(array.Actual));
    }
  }
  std::list<std::jthread> threads;
  for (Id thread = 0; thread < count; ++thread) {
    threads.emplace_back([&, thread, seed = state.Random()] {
      State<T> own{std::mt19937_64(seed), state.MaxSize, state.QueuedPercent, true};
      // The manual forbids a user's own work on a stream on which another thread runs a recording.
      own.MayRecord = mayRecord;
      own.MayCallDriver = !mayRecord;
      own.MayExpose = mayExpose;
      own.Steps = state.Steps + "\nthread " + std::to_string(thread) + ", within its slices";
      std::array<std::span<T>, 2> shares;
      for (std::size_t array = 0; array < shares.size(); ++array) {
        auto& [actual, expected] = state.Arrays[array];
        const Id first = std::ssize(expected) * thread / count;
        const Id end = std::ssize(expected) * (thread + 1) / count;
        shares[array] = {std::begin(expected) + first, std::begin(expected) + end};
        own.Arrays[array] = {actual.Slice(first, end - first), ToValues<T>(shares[array])};
      }
      own.Arrays[2] = state.Arrays[2];
      RunSteps(own, machine, steps);
      for (std::size_t array = 0; array < shares.size(); ++array) {
        std::ranges::copy(own.Arrays[array].Expected, shares[array].begin());
      }
    });
  }
  threads.clear();
  return !testing::Test::HasFailure();
}

/// Gives each device a queue of each priority, and each of its parts a queue.
Machine AddQueues(Machine machine) {
  for (const std::string& selector : std::set(machine.Devices.begin(), machine.Devices.end())) {
    const cont::ScopedDevice whole(selector);
    machine.Queues.emplace_back();
    machine.Queues.emplace_back(worklet::Priority::High);
    for (const bool isFirst : {true, false}) {
      const cont::ScopedDevice part(FindPart(isFirst));
      machine.Queues.emplace_back();
    }
  }
  return machine;
}

template <typename T>
State<T> MakeState(Key seed, Id maxBytes, Id queuedPercent) {
  State<T> state{std::mt19937_64(seed), maxBytes / Id{sizeof(T)}, queuedPercent};
  state.Steps = "BERTH_MODEL_SEED=" + std::to_string(seed) + ", elements of " +
                std::to_string(sizeof(T)) + " bytes";
  for (auto& [actual, expected] : state.Arrays) {
    expected = state.MakeValues(state.Below(state.MaxSize));
    actual = state.Below(3) == 0 ? Array<T>::Pinned(std::ssize(expected))
                                 : Array<T>(std::ssize(expected));
    std::ranges::copy(expected, actual.WriteHost().begin());
  }
  return state;
}

template <typename T>
void RunSequence(const Machine& machine, Key seed, Id maxBytes) {
  State<T> state = MakeState<T>(seed, maxBytes, 0);
  const Id threads = 2 + state.Below(3);
  const bool mayRecord = state.Below(2) == 0;
  std::ignore = RunSteps(state, machine, 6) && RunThreads(state, machine, threads, mayRecord, 8) &&
                RunSteps(state, machine, 16);
}

void ExpectNoGpuMemoryInUse([[maybe_unused]] const Machine& machine, [[maybe_unused]] Key seed) {
#if BERTH_HAS_CUDA
  for (const std::string& device : std::set(machine.Devices.begin(), machine.Devices.end())) {
    if (const cont::ScopedDevice scope(device); IsOnGpu()) {
      worklet::Synchronize();
      EXPECT_EQ(machine.IsStandIn
                    ? support::AskStandIn("StandInUsedBytes", cont::CurrentDevice().GetInstance())
                    : worklet::cuda::QueryPoolUsage().UsedBytes,
                0)
          << "bytes are left on " << device << " after BERTH_MODEL_SEED=" << seed;
    }
  }
#endif
}

void RunAnyType(const Machine& machine, Key seed) {
  constexpr std::array byType{RunSequence<bool>,          RunSequence<std::int8_t>,
                              RunSequence<std::uint16_t>, RunSequence<float>,
                              RunSequence<std::int64_t>,  RunSequence<Record>};
  // A few sequences are large enough for copies to be staged. They are of the widest type, which
  // has the fewest elements to check.
  const bool isLarge = seed % (32 * byType.size()) == byType.size() - 1;
  const Id maxBytes = isLarge ? Id{48} << 20 : Id{512} << seed / byType.size() % 11;
  byType[seed % byType.size()](machine, seed, maxBytes);
}

/// Six threads that seldom wait, so that they often meet on a queue.
void RunBusyThreads(const Machine& machine, Key seed) {
  State state = MakeState<std::int64_t>(seed, Id{256} << 10, 75);
  std::ignore = RunThreads(state, machine, 6, true, 60) && RunSteps(state, machine, 1);
}

void RunModel(const Machine& machine, void (*runSequence)(const Machine&, Key), Key sequences) {
  using Clock = std::chrono::steady_clock;
  const char* seconds = std::getenv("BERTH_MODEL_SECONDS");
  const char* given = std::getenv("BERTH_MODEL_SEED");
  const auto end = Clock::now() + std::chrono::seconds(seconds != nullptr ? std::stoi(seconds) : 0);
  Key seed = given != nullptr ? std::stoull(given) : 0;
  do {
    runSequence(AddQueues(machine), seed);
    ExpectNoGpuMemoryInUse(machine, seed++);
  } while ((seconds != nullptr ? Clock::now() < end : given == nullptr && seed < sequences) &&
           !testing::Test::HasFailure());
  std::printf("The model ran %s steps.\n", std::to_string(StepCount.exchange(0)).c_str());
}

ON_EVERY_BACKEND(Model);

TEST_P(Model, ArraysAgreeWithPlainValues) {
  RunModel({{GetParam(), GetParam(), "serial"}}, RunAnyType, 132);
}

TEST_P(Model, ThreadsShareQueuesPartsAndRecordings) {
  std::vector devices(15, GetParam());
  devices.emplace_back("serial");
  RunModel({devices}, RunBusyThreads, 4);
}

TEST(ModelOnOtherPools, OneMayRunItsTasksOneAfterAnother) {
  IN_FRESH_PROCESS();
  worklet::RegisterBackend(std::make_unique<support::PoolConfiguration>("line"),
                           std::make_unique<support::OneAfterAnother>());
  RunModel({{"line"}}, RunAnyType, 132);
}

#if BERTH_HAS_CUDA
Machine UseStandIn(const std::vector<std::string>& devices) {
  support::AllowGpusWithoutKernels();
  std::signal(SIGABRT, PrintSteps);
  return {devices, true};
}

TEST(ModelOnStandIn, ArraysAgreeWithPlainValues) {
  IN_FRESH_PROCESS(support::StandInForWorklets());
  RunModel(UseStandIn({"cuda:0", "cuda:0", "cuda:1", "cuda:2", "serial", "cpu"}), RunAnyType, 132);
}

TEST(ModelOnStandIn, ThreadsShareQueuesPartsAndRecordings) {
  IN_FRESH_PROCESS(support::StandInForWorklets());
  RunModel(UseStandIn({"cuda:0"}), RunBusyThreads, 4);
}
#endif

} // namespace
} // namespace model

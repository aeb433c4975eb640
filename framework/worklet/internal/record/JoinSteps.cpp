#include <framework/worklet/internal/record/JoinSteps.h>

#include <framework/worklet/host/internal/schedule/JoinedLoops.h>
#include <framework/worklet/internal/array/SpinLock.h>
#include <framework/worklet/internal/common/Executors.h>

#include <mutex>

namespace framework::worklet::internal {
namespace {

using host::internal::CostEstimate;
using host::internal::JoinedLoops;

/// Calls of one stage, which hold their arrays together and run as one loop.
class JoinedCalls {
public:
  /// Those that work element for element come first.
  explicit JoinedCalls(std::vector<const Step*> calls) : Calls(std::move(calls)) {
    for (const Step* call : Calls) {
      TiledCalls += call->LoopElements > 0 ? 1U : 0U;
      for (const ArraySet::Use& use : call->Uses) {
        Arrays.Add(use);
      }
    }
    Arrays.ListLocks();
    // A guess that is too low costs little, since a loop that turns out to be long gets threads.
    Estimate.NanosecondsPerIndex = 0.25F * static_cast<float>(Calls.size());
  }

  void Run() {
    ArrayAccess held(Arrays.GetLocks());
    const std::vector<void*> addresses = Arrays.Open(held);
    held.Commit();
    std::unique_lock lock(Mutex);
    CostEstimate estimate = Estimate;
    lock.unlock();
    JoinedLoops::Run(GetCurrentLoop(), estimate, Calls.size(), TiledCalls,
                     [&](std::size_t call, JoinedLoops& loops) {
                       const Replay replay{Arrays, addresses, nullptr, &loops};
                       const framework::internal::ScopedValue current(Replay::Current, &replay);
                       Calls[call]->Own();
                     });
    lock.lock();
    Estimate = estimate;
  }

private:
  std::vector<const Step*> Calls;
  std::size_t TiledCalls = 0;
  ArraySet Arrays;
  /// Guards the estimate, since several threads may run calls that only read.
  SpinLock Mutex;
  CostEstimate Estimate;
};

} // namespace

std::vector<Step> JoinSteps(std::span<const Step> steps, std::span<const Dependencies> places) {
  struct Stage {
    std::vector<const Step*> Loops;
    std::vector<const Step*> Others;
  };
  std::map<Id, Stage> stages;
  for (std::size_t index = 0; const Step& step : steps) {
    Stage& stage = stages[places[index++].Stage];
    (step.LoopElements ? stage.Loops : stage.Others).push_back(&step);
  }

  std::vector<Step> joined;
  const auto addAlone = [&](const Step* step) {
    joined.push_back({[step] { step->Own(); }, step->Inner});
  };
  for (auto& [number, stage] : stages) {
    std::ranges::stable_partition(stage.Loops,
                                  [](const Step* step) { return step->LoopElements > 0; });
    for (auto next = stage.Loops.begin(); next != stage.Loops.end();) {
      const auto first = next;
      next += std::min(stage.Loops.end() - next, std::ptrdiff_t{JoinedLoops::MaxCalls});
      if (next - first == 1) {
        addAlone(*first);
      } else {
        joined.push_back(
            {[calls = std::make_shared<JoinedCalls>(std::vector(first, next))] { calls->Run(); }});
      }
    }
    std::ranges::for_each(stage.Others, addAlone);
  }
  return joined;
}

host::internal::Loop GetCurrentLoop() {
  cont::internal::DeviceSlot& device = cont::internal::GetSlot(cont::CurrentDevice());
  const Executor* const executor = FindExecutor(device.Configuration);
  return {device, executor != nullptr ? executor->Host : nullptr};
}

} // namespace framework::worklet::internal

#include <framework/worklet/internal/record/Recorder.h>

#include <framework/support/Text.h>

namespace framework::worklet::internal {

Recorder::Recorder(RecordedCalls& calls)
    : Target(calls), Device(cont::CurrentDevice()), Outer(std::exchange(ThreadRecorder, this)) {}

Recorder::~Recorder() {
  ThreadRecorder = Outer;
  if (Outer != nullptr) { // An exception in the outer recording undoes this one's resizing too.
    Outer->Resized.splice(Outer->Resized.end(), Resized);
  }
}

void Recorder::BeginCall(const char* name, cont::Device device, std::span<const ArrayUse> arrays) {
  if (device != Device) {
    ThrowCannotRecord(name, "it is on another device or part than the one on which Record began, "
                            "and a recording runs on one; make a recording for each");
  }
  if (Depth == 0) {
    Current = {.Name = name, .Exceptions = std::uncaught_exceptions()};
  }
  for (const ArrayUse use : arrays) {
    Current.Arrays.push_back(*use.Array);
  }
  ++Depth;
}

void Recorder::SetStep(std::function<void()> step) noexcept {
  if (Depth == 1) {
    Current.Repeat.Own = std::move(step);
  }
}

void Recorder::NoteSingleLoop(Id elements) noexcept {
  if (Depth == 1) {
    Current.Repeat.LoopElements = elements;
  }
}

void Recorder::Open(ArrayUse use, bool keepsElements, Id bytes) {
  const Region& array = *use.Array;
  if (bytes != array.GetBytes()) {
    for (const Recorder* recorder = this; recorder != nullptr; recorder = recorder->Outer) {
      const auto& sizes = recorder->Target.Sizes;
      if (const auto used = sizes.find(&array.GetBuffer()); used != sizes.end()) {
        ThrowCannotRecord(
            Current.Name,
            fmt::format("it resizes its output from {} to {} bytes, and an earlier call "
                        "({}) needs the old size on every run; write to another array",
                        array.GetBytes(), bytes, used->second.CallName));
      }
    }
    const ArrayAccess access({use});
    Resized.push_back({array, array.GetBuffer().Reset(bytes)});
  }
  Current.Repeat.Uses.push_back({array, use.Writes, keepsElements});
}

void Recorder::EndCall() noexcept {
  if (--Depth > 0) {
    return;
  }
  Pending call = std::exchange(Current, {});
  if (!call.Repeat.Own || std::uncaught_exceptions() > call.Exceptions) {
    return;
  }
  for (const Region& array : call.Arrays) {
    Target.Sizes.try_emplace(
        &array.GetBuffer(),
        RecordedCalls::FixedSize{array, array.GetBuffer().GetBytes(), call.Name});
  }
  // An output may also be an input, and its elements are then needed.
  std::ranges::partition(call.Repeat.Uses, &ArraySet::Use::KeepsElements);
  AddStep(std::move(call.Repeat));
}

void Recorder::AddStep(Step step) {
  for (const ArraySet::Use& use : step.Uses) {
    Target.Arrays.Add(use);
  }
  if (Target.Ordering != Order::ByArrays) {
    step.Uses = std::vector<ArraySet::Use>();
  }
  Target.Steps.push_back(std::move(step));
}

void Recorder::RestoreOutputs() {
  for (; !Resized.empty(); Resized.pop_back()) {
    auto& [array, old] = Resized.back();
    const ArrayAccess access({{&array, true}});
    array.GetBuffer().Restore(std::move(old));
  }
}

void Recorder::Append(const std::shared_ptr<RecordedCalls>& calls) {
  BeginCall("Recording::Run", cont::CurrentDevice(), {});
  EndCall();
  calls->RequireSizes();
  Target.ForgoesGraph |= calls->ForgoesGraph;
  Target.Sizes.insert(calls->Sizes.begin(), calls->Sizes.end());
  Step step{nullptr, calls};
  for (const auto& [key, use] : calls->Arrays.GetUses()) {
    step.Uses.push_back(use);
  }
  AddStep(std::move(step));
}

} // namespace framework::worklet::internal

#pragma once

#include <framework/worklet/internal/array/Buffer.h>
#include <framework/worklet/internal/common/ThreadRecorder.h>
#include <framework/worklet/internal/record/RecordedCalls.h>

#include <list>

namespace framework::worklet::internal {

/// Records this thread's calls, for as long as it lives. A call reaches the recording only when it
/// ends without an exception, so one that is refused leaves no trace.
class Recorder : framework::internal::NonCopyable {
public:
  explicit Recorder(RecordedCalls& calls);
  ~Recorder();

  /// Throws `cont::ErrorExecution` if `device` is not the one on which the recording began.
  void BeginCall(const char* name, cont::Device device, std::span<const ArrayUse> arrays);
  /// Returns a handle to the array that lives as long as the recording.
  [[nodiscard]] const Region& Keep(const Region& array) { return Target.Kept.emplace_back(array); }
  void SetStep(std::function<void()> step) noexcept;
  void NoteSingleLoop(Id elements) noexcept;
  void ForgoGraph() noexcept { Target.ForgoesGraph = true; }
  /// Notes a use, and gives an output its size of `bytes`.
  void Open(ArrayUse use, bool keepsElements, Id bytes);
  void EndCall() noexcept;

  /// Gives the outputs that were resized their old sizes and elements.
  void RestoreOutputs();

  /// Records a run of another recording.
  void Append(const std::shared_ptr<RecordedCalls>& calls);

private:
  /// What is known of the call that is under way.
  struct Pending {
    const char* Name = nullptr;
    int Exceptions = 0;
    Step Repeat{};
    std::vector<Region> Arrays{};
  };

  struct Replaced {
    Region Array;
    Buffer::Removed Old;
  };

  void AddStep(Step step);

  RecordedCalls& Target;
  cont::Device Device;
  Recorder* Outer;
  /// A call that another call makes is repeated by that one, and has no step of its own.
  int Depth = 0;
  Pending Current;
  std::list<Replaced> Resized;
};

} // namespace framework::worklet::internal

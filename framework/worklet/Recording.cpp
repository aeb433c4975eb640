#include <framework/worklet/Recording.h>

#include <framework/worklet/internal/record/Recorder.h>

namespace framework::worklet {

Recording::Recording(internal::FunctionRef<void()> calls, Order order)
    : Calls(std::make_shared<internal::RecordedCalls>(order)) {
  internal::Recorder recorder(*Calls);
  try {
    calls();
  } catch (...) {
    recorder.RestoreOutputs();
    throw;
  }
  Calls->Finish();
}

void Recording::Run() const {
  if (!Calls) {
    return;
  }
  if (internal::ThreadRecorder != nullptr) {
    internal::ThreadRecorder->Append(Calls);
  } else {
    Calls->Run();
  }
}

} // namespace framework::worklet

#pragma once

namespace framework::worklet {

/// Waits for all work queued on every GPU that Berth has used, from any thread and on any stream.
/// Host work is never queued. Throws `cont::ErrorDeviceLost` if a kernel faulted, once for each GPU
/// and thereafter while it is the current device.
void Synchronize();

/// Waits likewise, then hands the GPU memory that no array holds back to the driver.
void TrimMemory();

} // namespace framework::worklet

# These are plain C++ over the driver. The kernels are templates, which users' sources instantiate.
target_sources(berth_worklet PRIVATE
  Interop.cpp
  internal/launch/LaunchShape.cpp
  internal/launch/RangeLaunch.cpp
  internal/launch/KernelLauncher.cpp
  internal/launch/TunedShapes.cpp
  internal/runtime/Allocation.cpp
  internal/runtime/CudaExecutor.cpp
  internal/runtime/Gpu.cpp
  internal/runtime/GpuWaits.cpp
  internal/runtime/Graph.cpp
  internal/runtime/GraphCapture.cpp
  internal/runtime/Pool.cpp
  internal/runtime/Staging.cpp
  internal/runtime/Stream.cpp
  internal/runtime/StreamOrder.cpp
  internal/runtime/Timestamp.cpp
  internal/runtime/UserCapture.cpp
  internal/runtime/Workspaces.cpp)

target_sources(berth_cont PRIVATE
  internal/Affinity.cpp
  internal/Cgroups.cpp
  internal/CpuBudget.cpp
  internal/CpuSet.cpp
  internal/Host.cpp
  internal/HostDevice.cpp
  internal/Launcher.cpp
  internal/Topology.cpp)
target_link_libraries(berth_cont PRIVATE Berth::hwloc)

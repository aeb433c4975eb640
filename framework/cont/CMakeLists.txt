add_library(berth_cont
  CurrentDevice.cpp
  Device.cpp
  DeviceRegistry.cpp
  Initialize.cpp
  Inventory.cpp
  Logging.cpp
  PciAddress.cpp
  RuntimeDeviceConfigurationBase.cpp
  Selection.cpp
  Snapshot.cpp
  internal/Arguments.cpp
  internal/BuiltInBackends.cpp
  internal/Candidates.cpp
  internal/Claims.cpp
  internal/Environment.cpp
  internal/File.cpp
  internal/Json.cpp
  internal/JsonReport.cpp
  internal/Options.cpp
  internal/Plan.cpp
  internal/ProcessState.cpp
  internal/Resolver.cpp
  internal/Selector.cpp
  internal/Settings.cpp
  internal/Text.cpp
  internal/TextReport.cpp)
berth_library(berth_cont cont)
target_link_libraries(berth_cont PUBLIC Threads::Threads PRIVATE spdlog::spdlog)
# Header-only, so that users of the package do not need it.
target_link_libraries(berth_cont PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

add_subdirectory(cuda)
add_subdirectory(host)
if(BERTH_HAS_TBB)
  add_subdirectory(tbb)
endif()

target_sources(berth_cont PRIVATE RuntimeDeviceConfigurationTbb.cpp)
target_link_libraries(berth_cont PRIVATE TBB::tbb)

target_sources(berth_worklet PRIVATE internal/Arena.cpp)
target_link_libraries(berth_worklet PUBLIC TBB::tbb)
# ThreadSanitizer would see only the half of TBB that is in headers, and report races that are none.
set_source_files_properties(internal/Arena.cpp TARGET_DIRECTORY berth_worklet
  PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)

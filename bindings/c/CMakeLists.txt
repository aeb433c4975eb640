# Always a shared library, so that C and Fortran programs link it without C++'s runtime or Berth's
# dependencies, and get a later release without being rebuilt.
add_library(berth_c SHARED Calls.cpp Choosing.cpp Querying.cpp)
add_library(Berth::c ALIAS berth_c)
berth_warnings(berth_c)
berth_unity_build(berth_c)
target_link_libraries(berth_c PRIVATE $<BUILD_INTERFACE:berth_internal>)
target_include_directories(berth_c PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(berth_c PROPERTIES
  EXPORT_NAME c
  PUBLIC_HEADER "${CMAKE_CURRENT_SOURCE_DIR}/include/berth.h;${CMAKE_CURRENT_SOURCE_DIR}/include/berth.f90"
  VERSION ${PROJECT_VERSION}
  SOVERSION 0
  INSTALL_RPATH $ORIGIN)
if(CMAKE_CROSSCOMPILING) # A cross linker looks for this library's run path inside the sysroot.
  target_link_options(berth_c INTERFACE
    $<BUILD_INTERFACE:LINKER:-rpath-link=$<TARGET_FILE_DIR:berth_cont>>)
endif()
if(BERTH_BUILD_WHEEL OR (NOT PROJECT_IS_TOP_LEVEL AND NOT BERTH_INSTALL))
  set_target_properties(berth_c PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

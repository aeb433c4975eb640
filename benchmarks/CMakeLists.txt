find_package(benchmark REQUIRED)

add_executable(berth-bench
  Allocations.cpp
  Cases.cpp
  Chart.cpp
  Main.cpp
  Measure.cpp
  ProcessTrials.cpp
  Results.cpp
  Tables.cpp
  peers/Plain.cpp)
berth_add_worklets(berth-bench ${BERTH_WORKLET_MODE} SOURCES WorkletTrials.cpp)
target_link_libraries(berth-bench PRIVATE berth_internal berth_volume_worklets benchmark::benchmark CLI11::CLI11)
target_compile_definitions(berth-bench PRIVATE BERTH_HAS_KERNELS=$<BOOL:${BERTH_HAS_KERNELS}>)
berth_program(berth-bench)

# A peer gets the vector units that its author would ask for.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_source_files_properties(peers/OpenMp.cpp peers/Plain.cpp peers/Tbb.cpp
    PROPERTIES COMPILE_OPTIONS -march=x86-64-v3)
endif()

if(BERTH_HAS_TBB)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  target_sources(berth-bench PRIVATE peers/OpenMp.cpp peers/Tbb.cpp)
  target_link_libraries(berth-bench PRIVATE OpenMP::OpenMP_CXX)
endif()

if(BERTH_HAS_KERNELS)
  target_sources(berth-bench PRIVATE GpuTrials.cpp)
  berth_add_worklets(berth-bench SOURCES peers/Cuda.cu)

  add_executable(berth-bench-start)
  berth_add_worklets(berth-bench-start SOURCES Start.cpp)
  berth_program(berth-bench-start ${CMAKE_INSTALL_LIBEXECDIR}/berth)
  add_executable(berth-bench-start-bare peers/Start.cu)
  berth_program(berth-bench-start-bare ${CMAKE_INSTALL_LIBEXECDIR}/berth)
endif()

find_package(OpenMP REQUIRED COMPONENTS CXX)
# Highway's vqsort is the strongest peer for sorting on the host. Release 1.0 can be ten times slower.
find_package(hwy 1.4 CONFIG QUIET)

add_executable(berth-bench
  Case.cpp
  Chart.cpp
  Compare.cpp
  Learning.cpp
  Main.cpp
  Measure.cpp
  Options.cpp
  Results.cpp
  Statistics.cpp
  Tables.cpp
  Throttle.cpp
  cases/Arrays.cpp
  cases/Program.cpp
  peers/OpenMp.cpp
  peers/Plain.cpp
  peers/Tiled.cpp)
target_link_libraries(berth-bench PRIVATE
  berth_internal berth_volume_worklets CLI11::CLI11 OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
target_compile_definitions(berth-bench PRIVATE
  BERTH_HAS_KERNELS=$<BOOL:${BERTH_HAS_KERNELS}> BERTH_HAS_HIGHWAY=$<BOOL:${hwy_FOUND}>)
berth_program(berth-bench)

# The cases run in the order in which their files are added.
if(BERTH_HAS_KERNELS)
  target_sources(berth-bench PRIVATE cases/Gpu.cpp cases/Startup.cpp cases/Queries.cpp cases/Memory.cpp)
  berth_add_worklets(berth-bench SOURCES cases/Launch.cpp cases/Errors.cpp cases/Widen.cpp)

  add_executable(berth-bench-start)
  berth_add_worklets(berth-bench-start SOURCES Start.cpp)
  berth_program(berth-bench-start ${CMAKE_INSTALL_LIBEXECDIR}/berth)
  add_executable(berth-bench-start-bare peers/Start.cu)
  berth_program(berth-bench-start-bare ${CMAKE_INSTALL_LIBEXECDIR}/berth)
  add_dependencies(berth-bench berth-bench-start berth-bench-start-bare)
  if(MPI_FOUND)
    add_executable(berth-bench-swap)
    berth_add_worklets(berth-bench-swap SOURCES SwapMpi.cpp)
    target_link_libraries(berth-bench-swap PRIVATE MPI::MPI_CXX)
    berth_executable(berth-bench-swap)
    add_dependencies(berth-bench berth-bench-swap)
  endif()
endif()
berth_add_worklets(berth-bench ${BERTH_WORKLET_MODE} SOURCES
  cases/Triad.cpp cases/Stencil.cpp cases/Reduce.cpp cases/Scan.cpp cases/Sort.cpp cases/Slices.cpp)
target_sources(berth-bench PRIVATE
  cases/Alternate.cpp cases/Planning.cpp cases/Scope.cpp cases/Allocations.cpp cases/Volume.cpp)

berth_add_worklets(berth-bench ${BERTH_WORKLET_MODE} SOURCES cases/Teams.cpp cases/Solver.cpp cases/Recordings.cpp)
berth_add_worklets(berth-bench ${BERTH_WORKLET_MODE} SOURCES cases/Tuning.cpp cases/Growth.cpp cases/Grids.cpp)
berth_add_worklets(berth-bench HOST_ONLY SOURCES cases/HostSort.cpp)
if(BERTH_HAS_KERNELS)
  berth_add_worklets(berth-bench SOURCES cases/Filters.cpp cases/Sharing.cpp)
endif()

if(TARGET Berth::openmp)
  target_link_libraries(berth-bench PRIVATE Berth::openmp)
endif()
if(BERTH_HAS_TBB)
  target_sources(berth-bench PRIVATE peers/Tbb.cpp)
  target_link_libraries(berth-bench PRIVATE TBB::tbb)
endif()
if(hwy_FOUND)
  target_sources(berth-bench PRIVATE peers/Highway.cpp)
  target_link_libraries(berth-bench PRIVATE hwy::hwy_contrib)
  set_target_properties(berth-bench PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
else()
  message(STATUS "Berth: building berth-bench without vqsort, which needs Highway 1.4")
endif()

# A peer gets the vector units that its author would ask for.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_source_files_properties(peers/OpenMp.cpp peers/Plain.cpp peers/Tbb.cpp peers/Tiled.cpp
    PROPERTIES COMPILE_OPTIONS -march=x86-64-v3)
endif()
# A square root that may set errno keeps a loop from being vectorised.
set_property(SOURCE cases/Teams.cpp peers/Tiled.cpp APPEND PROPERTY COMPILE_OPTIONS -fno-math-errno)

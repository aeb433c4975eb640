# hwloc ships no CMake package. Defines Berth::hwloc if it is found.
if(NOT TARGET Berth::hwloc)
  find_path(berth_hwloc_headers hwloc.h NO_CACHE)
  find_library(berth_hwloc_library hwloc NO_CACHE)
  if(berth_hwloc_headers AND berth_hwloc_library)
    add_library(Berth::hwloc UNKNOWN IMPORTED GLOBAL)
    set_target_properties(Berth::hwloc PROPERTIES
      IMPORTED_LOCATION ${berth_hwloc_library}
      INTERFACE_INCLUDE_DIRECTORIES ${berth_hwloc_headers})
  endif()
endif()

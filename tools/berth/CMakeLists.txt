# The generator of the man page and the completion also links the subcommands.
add_library(berth_commands STATIC
  Command.cpp Devices.cpp Queue.cpp Run.cpp Show.cpp Tuning.cpp Which.cpp cuda/Occupancy.cpp)
berth_warnings(berth_commands)
set_target_properties(berth_commands PROPERTIES UNITY_BUILD ${BERTH_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(berth_commands PUBLIC berth_internal CLI11::CLI11)

add_executable(berth Main.cpp)
target_link_libraries(berth PRIVATE berth_commands)
berth_program(berth)

# The manual quotes these, and a test checks that it quotes them exactly.
function(berth_example name source)
  add_executable(${name})
  berth_add_worklets(${name} ${BERTH_WORKLET_MODE} SOURCES ${source})
  berth_executable(${name})
endfunction()

function(berth_plain_example name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE Berth::cont)
  berth_executable(${name})
endfunction()

berth_example(example-hello Hello.cpp)
berth_example(example-worklets Worklets.cpp)
berth_example(example-every-gpu EveryGpu.cpp)
berth_plain_example(example-embedding Embedding.cpp)
berth_plain_example(example-limits Limits.cpp)
berth_plain_example(example-backend Backend.cpp)
if(BERTH_HAS_KERNELS)
  berth_example(example-own-kernel OwnKernel.cu)
endif()

add_subdirectory(volume)

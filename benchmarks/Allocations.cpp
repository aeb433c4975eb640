// Replaces the program's operator new, in order to count its calls.

#include "Trials.h"

#include <cstdlib>
#include <new>

namespace {
thread_local framework::Id Allocations = 0;
}

framework::Id benchmarks::CountAllocations() {
  return Allocations;
}

void* operator new(std::size_t bytes) {
  ++Allocations;
  if (void* memory = std::malloc(std::max<std::size_t>(bytes, 1))) {
    return memory;
  }
  throw std::bad_alloc();
}

void operator delete(void* memory) noexcept {
  std::free(memory);
}
void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}

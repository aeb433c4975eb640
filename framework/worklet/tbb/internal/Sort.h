#pragma once

#include <framework/worklet/host/internal/Loop.h>

#include <oneapi/tbb/parallel_sort.h>
#include <oneapi/tbb/task_group.h>

namespace framework::worklet::tbb::internal {

template <typename T, typename Compare>
void Sort(const host::internal::Loop& loop, T* first, T* last, const Compare& compare) {
  loop.RunInArena([&] {
    // Its own context: cancelling the application's tasks must not leave the range half sorted.
    oneapi::tbb::task_group_context context(oneapi::tbb::task_group_context::isolated);
    oneapi::tbb::task_group(context).run_and_wait(
        [&] { oneapi::tbb::parallel_sort(first, last, compare); });
  });
}

} // namespace framework::worklet::tbb::internal

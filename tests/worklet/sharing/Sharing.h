#pragma once

#include "Calls.h"
#include "support/Backends.h"

#include <framework/cont/Split.h>
#include <framework/worklet/Queue.h>
#include <framework/worklet/Recording.h>
#include <framework/worklet/Synchronize.h>

#include <numeric>

namespace support {

namespace worklet = framework::worklet;
using namespace sharing;
using worklet::Order;
using worklet::Queue;
using worklet::Record;
using worklet::Recording;
using worklet::ScopedQueue;

inline std::vector<int> CountFrom(int first, Id size) {
  std::vector<int> values(static_cast<std::size_t>(size));
  std::iota(values.begin(), values.end(), first);
  return values;
}

inline Array<int> MakePinned(const std::vector<int>& values) {
  const auto array = Array<int>::Pinned(std::ssize(values));
  std::ranges::copy(values, array.WriteHost().begin());
  return array;
}

inline Queue MakeQueueOn(cont::Device device) {
  const cont::ScopedDevice scope(device);
  return {};
}

} // namespace support

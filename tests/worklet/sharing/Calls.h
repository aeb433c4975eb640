#pragma once

// The calls that the tests of sharing make. They are compiled apart, so the tests need no nvcc.

#include <framework/worklet/Array.h>

namespace sharing {

using framework::Id;
using framework::worklet::Array;

/// A `Map`.
void Add(const Array<int>& output, const Array<int>& input, int amount);
/// An `Invoke`, in place. On a GPU, each index first spins for about that long.
void AddSlowly(const Array<int>& array, int amount, Id microseconds = 0);
/// An `Invoke` without arrays, which sets `to[i]` to `from[count - 1 - i] + amount`.
void ReverseThroughPointers(int* to, const int* from, Id count, int amount);
/// A `Map` whose worklet takes an `ErrorSink`.
void AddChecked(const Array<int>& array);
int Sum(const Array<int>& array);
void SumInto(const Array<int>& result, const Array<int>& array);
void RunningSums(const Array<int>& output, const Array<int>& input);
/// A histogram of the remainders by 4.
Array<Id> CountRemainders(const Array<int>& array);

// These three need a GPU, and queue their work.
/// Writes the number of the multiprocessor that runs each element's index.
void FindMultiprocessors(const Array<int>& numbers);
/// Does the same with a kernel of the user's own, on the current stream.
void FindMultiprocessorsByHand(const Array<int>& numbers);
Id CountBlocksToFillDevice();

} // namespace sharing

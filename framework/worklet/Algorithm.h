#pragma once

// All of the algorithms. A source that needs one can include its header alone, and compile faster.

#include <framework/worklet/CopyIf.h>
#include <framework/worklet/Histogram.h>
#include <framework/worklet/Reduce.h>
#include <framework/worklet/Scan.h>
#include <framework/worklet/Sort.h>
#include <framework/worklet/Synchronize.h>

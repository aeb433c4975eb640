#pragma once

// Everything that depends on which compiler builds a source that runs worklets.

#include <framework/Config.h>

// `#include BERTH_KERNELS(Sort.h)` includes one algorithm's GPU kernels, or nothing if this
// compiler builds none. Templates with and without kernels live in different inline namespaces,
// because the linker would otherwise keep only one of the two versions. So do those with and
// without checked views.
// clang-format off
#ifdef BERTH_CHECKED_VIEWS
#define BERTH_FLAVOUR_NAME(name) checked_##name
#else
#define BERTH_FLAVOUR_NAME(name) name
#endif

#if defined(__CUDACC__) && BERTH_HAS_CUDA
#define BERTH_COMPILES_KERNELS 1
#define BERTH_FLAVOUR BERTH_FLAVOUR_NAME(with_kernels)
#define BERTH_KERNELS(file) <framework/worklet/cuda/internal/kernels/file>
#define BERTH_KERNEL_LAUNCHER_HEADER <framework/worklet/cuda/internal/launch/KernelLauncher.h>
#define BERTH_GPU_LAMBDA(...) , [=] __device__ __VA_ARGS__
// Diagnostic 20178 is a lambda's capture of `this`, which points to the host's memory.
#define BERTH_REFUSE_CAPTURE_OF_THIS _Pragma("nv_diag_error 20178")
#define BERTH_KERNEL_LAUNCHER cuda::internal::KernelLauncher
#else
#define BERTH_COMPILES_KERNELS 0
#define BERTH_FLAVOUR BERTH_FLAVOUR_NAME(host_only)
#define BERTH_KERNELS(file) <framework/Config.h> // NOLINT(bugprone-macro-parentheses)
#define BERTH_KERNEL_LAUNCHER_HEADER BERTH_KERNELS()
#define BERTH_GPU_LAMBDA(...)
#define BERTH_REFUSE_CAPTURE_OF_THIS
#endif
#define BERTH_QUOTE(text) #text
#define BERTH_TO_TEXT(macro) BERTH_QUOTE(macro)
// clang-format on

// The namespace of the primitives under teams, for the processor that is being compiled for.
#ifdef __CUDA_ARCH__
#define BERTH_TEAM_PRIMITIVES cuda::internal
#else
#define BERTH_TEAM_PRIMITIVES host::internal
#endif

// On a GPU, neighbours in a grid's row share the row's address, which saves registers.
#if defined(__CUDA_ARCH__) && !defined(BERTH_CHECKED_VIEWS)
#define BERTH_INDEXES_BY_ROW true
#else
#define BERTH_INDEXES_BY_ROW false
#endif

// Tells the vectoriser that a loop's iterations are independent.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define BERTH_INDEPENDENT_ITERATIONS
#else
#define BERTH_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

namespace framework::worklet::internal {
inline namespace BERTH_FLAVOUR {

/// Whether this source may run worklets. It is a template so that it is checked only on use.
template <typename Worklet>
constexpr bool IsWorkletSource =
#if defined(BERTH_WORKLET_SOURCE) || !BERTH_HAS_CUDA
    true;
#else
    false;
#endif

} // namespace BERTH_FLAVOUR
} // namespace framework::worklet::internal

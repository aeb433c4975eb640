#pragma once

#include <framework/worklet/host/internal/algorithms/Elementwise.h>
#include <framework/worklet/internal/call/Dispatch.h>

#include BERTH_KERNELS(Generate.h)

namespace framework::worklet {
namespace internal {

template <typename T>
struct Constant {
  T Value;
  BERTH_EXEC T operator()(Id /*index*/) const { return Value; }
};

template <typename T>
struct Counting {
  T First;

  BERTH_EXEC T operator()(Id index) const {
    if constexpr (std::is_integral_v<T>) { // Unsigned numbers may wrap around.
      return static_cast<T>(static_cast<std::uint64_t>(First) + static_cast<std::uint64_t>(index));
    } else {
      return static_cast<T>(First + static_cast<double>(index));
    }
  }
};

inline namespace BERTH_FLAVOUR {

template <typename T, typename Source>
void Generate(const char* name, const Array<T>& array, const Source& source) {
  auto call = BeginCall<Source>(name, Write(array));
  call.AllowRecording(&Generate<T, Source>, name, array, source);
  const Id count = array.GetSize();
  call.AllowJoining(count);
  T* const output = call.OpenOutput(array, count);
  Dispatch(call, [&](const auto& target) { RunGenerate(target, count, source, output); });
}

struct FillFunction {
  template <typename T>
  void operator()(const Array<T>& array, const std::type_identity_t<T>& value) const {
    Generate("Fill", array, Constant<T>{value});
  }
};

struct IotaFunction {
  template <typename T>
  void operator()(const Array<T>& array, std::type_identity_t<T> first = {}) const {
    static_assert(std::is_arithmetic_v<T> && !std::is_same_v<T, bool>,
                  "Iota counts in integers or floating-point numbers; use Invoke for other types");
    Generate("Iota", array, Counting<T>{first});
  }
};

} // namespace BERTH_FLAVOUR
} // namespace internal

inline namespace BERTH_FLAVOUR {

/// `Fill(array, value)` sets every element to `value`, on the current device.
inline constexpr internal::FillFunction Fill;

/// `Iota(array, first = 0)` sets `array[i]` to `first + i`, on the current device. The array keeps
/// its size. Integers wrap around.
inline constexpr internal::IotaFunction Iota;

} // namespace BERTH_FLAVOUR
} // namespace framework::worklet

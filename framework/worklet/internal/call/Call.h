#pragma once

#include <framework/cont/CurrentDevice.h>
#include <framework/worklet/View.h>
#include <framework/worklet/host/internal/schedule/Loop.h>
#include <framework/worklet/internal/array/ArrayAccess.h>
#include <framework/worklet/internal/call/DeviceExecutor.h>

#include <functional>

namespace framework::worklet::internal {

struct Executor;

/// The code that a call has for its worklet.
enum class Code {
  None, ///< The call only moves data.
  HostOnly,
  HostAndGpu
};

template <typename T>
ArrayUse ToUse(Access<T> access) {
  return {access.Bytes, !std::is_const_v<T>};
}

/// One worklet or algorithm, from start to end. It fixes the device, holds the arrays, and binds
/// the thread to the device.
///
/// Inside `Record`, a call is a dry run: it checks its arguments and sizes its outputs, but its
/// views are null and `Dispatch` runs nothing. It is refused unless it says `AllowRecording`.
class Call : framework::internal::NonCopyable {
public:
  Call(const char* name, Code code, std::span<const ArrayUse> arrays);
  Call(const char* name, Code code, std::initializer_list<ArrayUse> arrays)
      : Call(name, code, std::span(arrays.begin(), arrays.size())) {}
  ~Call();

  [[nodiscard]] const char* GetName() const noexcept { return Name; }
  [[nodiscard]] cont::Device GetDevice() const noexcept { return Device; }
  /// Null on the host.
  [[nodiscard]] DeviceQueue* GetQueue() const noexcept { return Binding.Queue; }
  [[nodiscard]] ArrayAccess& GetArrays() noexcept { return Arrays; }

  /// Declares that the call never waits for its device, and that `function(arguments...)` repeats
  /// it. The arguments are copied only if the call is being recorded.
  template <typename Function, typename... Arguments>
  void AllowRecording(const Function& function, const Arguments&... arguments) {
    if constexpr ((std::is_copy_constructible_v<std::decay_t<Arguments>> && ...)) {
      NeverWaits = true;
      if (Mode == Purpose::Record) [[unlikely]] {
        Record(function, Keep(arguments)...);
      }
    }
  }
  /// Declares that the call is one loop on the host, which a recording may join to others. If each
  /// index uses only its own element of every array, `elements` is their number.
  void AllowJoining(Id elements = 0) const noexcept {
    if (Mode == Purpose::Record) [[unlikely]] {
      NoteSingleLoop(elements);
    }
  }
  /// Makes the recording that this dry run is part of repeat its calls one by one, with no graph.
  static void ForgoGraph() noexcept;
  /// Declares that the call never waits, so that it may be part of the user's own graph.
  void AllowCapture() noexcept { NeverWaits = true; }
  /// Whether the call runs now, and not as part of a recording or a graph.
  [[nodiscard]] bool MayWait() const noexcept { return Mode == Purpose::Run; }
  /// Throws `cont::ErrorExecution` unless `MayWait`.
  void RequireMayWait() const;
  [[nodiscard]] bool IsCapturedByUser() const noexcept { return Mode == Purpose::UserGraph; }
  /// Whether this is a dry run. Throws if the call waits, and may not.
  [[nodiscard]] bool SkipsWork() const {
    if (!MayWait() && !NeverWaits) [[unlikely]] {
      RequireMayWait();
    }
    return Mode == Purpose::Record;
  }

  /// Brings an array to the call's device.
  template <typename T>
  [[nodiscard]] View<T> Open(Access<T> access) {
    const Id bytes = access.Bytes->GetBytes();
    return {static_cast<T*>(OpenBytes(ToUse(access), access.KeepsElements, bytes)),
            bytes / Id{sizeof(T)}};
  }

  /// Makes room for an output of `size` elements, all of which will be written.
  template <typename T>
  [[nodiscard]] T* OpenOutput(const Array<T>& array, Id size) {
    const Id bytes = CountBytes(size, sizeof(T));
    RequireResizable(array.GetRegion(), bytes);
    return static_cast<T*>(OpenBytes({&array.GetRegion(), true}, false, bytes));
  }

  /// Returns the address of an array. Without `keepsElements`, it makes room for `bytes`.
  [[nodiscard]] void* OpenBytes(ArrayUse use, bool keepsElements, Id bytes) {
    if (!MayWait()) [[unlikely]] {
      return OpenForLater(use, keepsElements, bytes);
    }
    return keepsElements ? Arrays.Fetch(use) : Arrays.Overwrite(*use.Array, bytes);
  }

  /// Declares that the outputs are about to be written, as the call's own work begins.
  void Start() {
    Arrays.Commit();
    if (Profiled) [[unlikely]] {
      Profiled->StartWork(Binding.Queue);
    }
  }
  /// Starts the call, and returns the threads to run on.
  [[nodiscard]] host::internal::Loop StartOnHost();

  // Each of these checks throws `cont::ErrorBadValue`.
  void RequireSameSize(std::initializer_list<Id> sizes) const;
  /// Checks an output that is to get `bytes`. A slice must have that size already.
  void RequireResizable(const Region& output, Id bytes) const;
  /// Checks an output that may also be an input, element for element.
  void RequireDisjointOrSame(const Region& output, const Region& input) const;
  /// Checks that no array that is written overlaps another.
  template <typename... Ts>
  void RequireDisjoint(Access<Ts>... arrays) const {
    RequireNoOverlap({ToUse(arrays)...});
  }
  /// Checks a range, and returns the number of its indices.
  [[nodiscard]] Id CountIndices(Id3 range) const;

private:
  enum class Purpose {
    Run,
    Record,   ///< A dry run inside `Record`.
    Replay,   ///< A step of a recording that holds the arrays, to build a graph or to join loops.
    UserGraph ///< The user is capturing the queue.
  };

  /// Binds the thread to a device with queues, for as long as it lives.
  struct DeviceBinding : DeviceExecutor::Binding, framework::internal::NonCopyable {
    DeviceBinding(DeviceExecutor* executor, cont::Device device, const char* name);
    ~DeviceBinding();

    DeviceExecutor* Executor;
  };

  [[nodiscard]] static Purpose FindPurpose() noexcept;
  void RequireNoOverlap(std::initializer_list<ArrayUse> arrays) const;
  [[nodiscard]] void* OpenForLater(ArrayUse use, bool keepsElements, Id bytes);
  static void SetStep(std::function<void()> step) noexcept;
  static void NoteSingleLoop(Id elements) noexcept;
  [[nodiscard]] static const Region& KeepArray(const Region& array);

  template <typename Function, typename... Arguments>
  static void Record(const Function& function, const Arguments&... arguments) {
    SetStep([=] { function(arguments...); });
  }
  template <typename T>
  [[nodiscard]] static const T& Keep(const T& value) noexcept {
    return value; // NOLINT(bugprone-return-const-ref-from-parameter): the caller copies it at once
  }
  template <typename T>
  [[nodiscard]] static Access<T> Keep(Access<T> access) {
    access.Bytes = &KeepArray(*access.Bytes);
    return access;
  }

  const char* Name;
  cont::Device Device;
  /// Null if the call only moves data, on a backend that runs no worklets.
  const Executor* Backend;
  Purpose Mode = FindPurpose();
  bool NeverWaits = false;
  DeviceBinding Binding;
  ArrayAccess Arrays;
  /// Null unless the profile is on and the call runs now.
  std::unique_ptr<ProfiledCall> Profiled;
};

} // namespace framework::worklet::internal

#pragma once

#include <framework/worklet/View.h>
#include <framework/worklet/internal/common/Compiler.h>
#include <framework/worklet/internal/grid/Layout.h>

namespace framework::worklet {

#ifdef BERTH_CHECKED_VIEWS
inline namespace checked {
#endif

/// A grid's elements as a worklet sees them. Use it as `View2` or `View3`. A view of `const T` only
/// reads. Positions are checked only in a target that was built with `CHECKED`.
template <typename T, typename Box>
class GridView {
  static constexpr bool HasLayers = std::is_same_v<Box, Box3>;

public:
  /// A view of the elements of `box`, which begin at `data`, such as those of a host view.
  GridView(T* data, Box box) : Shape(box), Flat(data, internal::AnyBox(box).Count()) {}
  /// For Berth's own use.
  BERTH_EXEC GridView(const internal::Layout<Box>& shape, View<T> flat)
      : Shape(shape), Flat(flat) {}
  /// A view that writes can be passed to a function that only reads.
  template <typename Writable, typename = std::enable_if_t<std::is_same_v<const Writable, T>>>
  BERTH_EXEC GridView(const GridView<Writable, Box>& other)
      : Shape(other.Shape), Flat(other.Flat.GetData(), other.Flat.GetSize()) {
#ifdef BERTH_CHECKED_VIEWS
    Flat = Flat.WithCheck(other.Flat.GetCheck());
#endif
  }

  /// Returns the element at a position of two axes.
  [[nodiscard]] BERTH_EXEC T& operator()(Id i, Id j) const {
    return BERTH_INDEXES_BY_ROW ? (Flat.GetData() + GetIndex(0, j))[i]
                                : Flat.GetData()[GetIndex(i, j)];
  }
  /// Returns the element at a position of three axes.
  [[nodiscard]] BERTH_EXEC T& operator()(Id i, Id j, Id k) const {
    return BERTH_INDEXES_BY_ROW ? (Flat.GetData() + GetIndex(0, j, k))[i]
                                : Flat.GetData()[GetIndex(i, j, k)];
  }

  /// The grid's positions.
  [[nodiscard]] BERTH_EXEC Box GetBox() const { return Shape.Bounds; }
  /// The same elements in one line, with the atomic operations.
  [[nodiscard]] BERTH_EXEC View<T> GetFlat() const { return Flat; }

  /// Returns the index in `GetFlat` of a position of two axes.
  [[nodiscard]] BERTH_EXEC Id GetIndex(Id i, Id j) const {
    static_assert(!HasLayers, "a view of a Grid3 takes three indices");
    return Locate({i, j, 0});
  }

  /// Returns the index in `GetFlat` of a position of three axes.
  [[nodiscard]] BERTH_EXEC Id GetIndex(Id i, Id j, Id k) const {
    static_assert(HasLayers, "a view of a Grid2 takes two indices");
    return Locate({i, j, k});
  }

private:
  template <typename, typename>
  friend class GridView;

  [[nodiscard]] BERTH_EXEC Id Locate(Id3 at) const {
#ifdef BERTH_CHECKED_VIEWS
    const internal::AnyBox box(Shape.Bounds);
    if (const internal::IndexCheck check = Flat.GetCheck();
        check.Record != nullptr && (at.X < box.Min.X || at.X >= box.Max.X || at.Y < box.Min.Y ||
                                    at.Y >= box.Max.Y || at.Z < box.Min.Z || at.Z >= box.Max.Z)) {
      check.Record->Stop(check.Place, box.Axes, at, box.Min, box.Max);
    }
#endif
    return Shape.Locate(at.X, at.Y, at.Z);
  }

  internal::Layout<Box> Shape;
  View<T> Flat;
};

#ifdef BERTH_CHECKED_VIEWS
} // namespace checked
#endif

/// What a worklet gets for a `Grid2`.
template <typename T>
using View2 = GridView<T, Box2>;
/// What a worklet gets for a `Grid3`.
template <typename T>
using View3 = GridView<T, Box3>;

} // namespace framework::worklet

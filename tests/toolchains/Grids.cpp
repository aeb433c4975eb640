// Grids, lambdas and Expose, in every call that takes them.

#include "Expect.h"

#include <framework/cont/Initialize.h>
#include <framework/worklet/Algorithm.h>
#include <framework/worklet/Expose.h>
#include <framework/worklet/Grid.h>
#include <framework/worklet/Lambda.h>
#include <framework/worklet/Map.h>
#include <framework/worklet/Recording.h>
#include <framework/worklet/Teams.h>

namespace worklet = framework::worklet;
using framework::Id;
using framework::Id2;
using worklet::Array;

void UseGrids() {
  const worklet::Box2 all{{-1, -1}, {2, 1}};
  const worklet::Box2 inner{{0, 0}, {2, 1}};
  const worklet::Grid2<int> in(all, Array<int>{1, 2, 3, 4, 5, 6});
  const worklet::Grid2<int> out(all, 7);
  const Array<int> weights{10, 100};
  const int shift = 1;
  worklet::Invoke(BERTH_LAMBDA((Id i, Id j, auto from, auto weight, worklet::View2<int> to) {
                    to(i, j) = weight[i] * from(i - shift, j - shift);
                  }),
                  inner, Read(in), Read(weights), Write(out));
  Expect("Invoke", out.GetArray(), {7, 7, 7, 7, 10, 200});

  const worklet::Grid3<short> cube({{1, 1, 1}, {2, 2, 3}});
  worklet::Invoke(
      {.IndicesPerThread = 2},
      worklet::Named("layers", BERTH_LAMBDA((Id i, Id j, Id k, auto to, worklet::ErrorSink) {
                       to(i, j, k) = static_cast<short>(k);
                     })),
      cube.GetBox(), Write(cube));
  worklet::Invoke(BERTH_LAMBDA((Id, Id){}), inner);
  Expect("Invoke on three axes", cube.GetArray(), {1, 2});

  const auto add = BERTH_LAMBDA((int one, int other) { return one + other; });
  const auto value = BERTH_LAMBDA((Id i, Id j, auto from) { return from(i, j); });
  Expect("TransformReduce", worklet::TransformReduce(inner, 0, add, value, Read(in)) == 11);
  const Array<int> total;
  worklet::Record(worklet::Order::ByArrays, [&] {
    worklet::Copy(out, in, {{-1, -1}, {0, 1}});
    worklet::TransformReduceInto(total, all, 0, std::plus<>(), value, Read(out));
  }).Run();
  Expect("Copy and TransformReduceInto", total, {229});
  worklet::InvokeTeams(BERTH_LAMBDA((const worklet::Team& team, auto to) {
                         team.For(Id2{2, 1}, [&](Id2 at) { to(at.X, at.Y) = 0; });
                       }),
                       {.Count = 1}, Write(out));
  Expect("InvokeTeams", out.GetArray(), {1, 7, 7, 4, 0, 0});
  Expect("Expose", Expose(Read(out)).GetSize() == 6 && Expose(Write(total)).GetData() != nullptr);
}

void UseLambdas() {
  const Array<int> keys{3, 1, 3, 2};
  const Array<int> out;
  const auto add = BERTH_LAMBDA((auto one, auto other) { return one + other; });
  const auto more = BERTH_LAMBDA((int one, int other) { return one > other; });
  const auto same = BERTH_LAMBDA((int one, int other) { return one == other; });
  const auto odd = BERTH_LAMBDA((int key) { return key % 2; });
  worklet::Map(add, out, keys, keys);
  worklet::SortByKey(keys, out, more);
  worklet::Sort(out, more);
  Expect("Map and the sorts", out, {6, 6, 4, 2});
  Expect("the reductions",
         worklet::Reduce(keys, 0, add) + worklet::TransformReduce(keys, 0, add, odd) == 12);
  worklet::InclusiveScan(out, keys, add);
  Expect("InclusiveScan", out, {3, 6, 8, 9});
  worklet::ReduceSegments(out, keys, 2, 0, add);
  Expect("ReduceSegments", out, {6, 3});
  Expect("CopyIf", worklet::CopyIf(keys, odd), {3, 3, 1});
  Expect("Unique", worklet::Unique(keys, same), {3, 2, 1});
  Expect("ReduceByKey", worklet::ReduceByKey(keys, keys, add, same).second, {6, 2, 1});
  Expect("Histogram", worklet::Histogram(keys, 2, odd), {1, 3});
  const Array<Id> places;
  worklet::LowerBounds(places, keys, Array<int>{2}, more);
  Expect("LowerBounds", places, {2});
}

int main(int argc, char** argv) {
  framework::cont::InitializeOrExit(argc, argv);
  UseGrids();
  UseLambdas();
}

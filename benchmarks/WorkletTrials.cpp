// The cases that run worklets. Berth and its peers work on the very same memory.

#include "Trials.h"
#include "peers/Peer.h"

#include <framework/cont/DeviceRegistry.h>
#include <framework/worklet/Algorithm.h>
#include <framework/worklet/Invoke.h>
#include <framework/worklet/Map.h>

#if BERTH_HAS_KERNELS
#include <framework/worklet/cuda/Interop.h>
#endif

#include <numeric>

namespace benchmarks {
namespace {

using namespace framework::worklet;

std::vector<Peer> MakePeers() {
  [[maybe_unused]] const std::string& backend = cont::CurrentDevice().GetBackend();
#if BERTH_HAS_KERNELS
  if (backend == "cuda") {
    return MakeCudaPeers();
  }
#endif
#if BERTH_HAS_TBB
  if (Id threads = 0; backend == "tbb") {
    cont::DeviceRegistry::Get().GetConfiguration(backend).GetThreads(threads);
    return {MakeTbbPeer(static_cast<int>(threads)), MakeOpenMpPeer(static_cast<int>(threads))};
  }
#endif
  return {MakePlainPeer()};
}

/// Adds `enter(peer)` for each of the device's peers that has a version of the case.
template <typename Version, typename Enter>
void AddPeers(Trial& trial, Version Peer::* version, Enter enter) {
  for (const Peer& peer : MakePeers()) {
    if (peer.*version) {
      trial.Contenders.push_back(enter(peer));
    }
  }
}

/// Where the elements lie on the current device. They stay there while the array keeps its size.
template <typename T>
T* Locate(const Array<T>& array) {
#if BERTH_HAS_KERNELS
  if (cont::CurrentDevice().GetBackend() == "cuda") {
    return framework::worklet::cuda::DevicePointer(ReadWrite(array));
  }
#endif
  return array.WriteHost().begin();
}

/// SplitMix64's finaliser.
BERTH_EXEC Key Scramble(Id index) {
  auto bits = static_cast<std::uint64_t>(index + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ bits >> 30U) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27U) * 0x94d049bb133111ebU;
  return static_cast<Key>(bits ^ bits >> 31U);
}

/// Floats are whole numbers below 256, so that the triad and the stencil are exact.
template <typename T>
struct Randomize {
  Id Seed;
  BERTH_EXEC void operator()(Id index, View<T> out) const {
    const Key bits = Scramble(index + (Seed << 40));
    out[index] = static_cast<T>(std::is_same_v<T, Key> ? bits : bits % 256);
  }
};

template <typename T>
Array<T> Fill(const Array<T>& array, Id seed) {
  Invoke(Randomize<T>{seed}, array.GetSize(), Write(array));
  Synchronize();
  return array;
}

/// A check that `isRight(index, element)` holds throughout `out`.
template <typename T, typename IsRight>
auto CheckEach(const Array<T>& out, const IsRight& isRight) {
  return [=](const Contender& contender) {
    Fill(out, 99);
    contender.Run();
    const HostView<const T> found = out.ReadHost();
    Id wrong = 0;
    for (Id index = 0; index < found.GetSize(); ++index) {
      wrong += isRight(index, found) ? 0 : 1;
    }
    return wrong == 0;
  };
}

struct Triad {
  BERTH_EXEC float operator()(float a, float b) const { return a + TriadScale * b; }
};

struct Widen {
  BERTH_EXEC float operator()(std::uint8_t value) const { return value; }
};

struct Stencil {
  Id Row;
  Id Layer;
  BERTH_EXEC void operator()(Id3 inner, View<const float> in, View<float> out) const {
    const Id cell = (inner.X + 1) + Row * (inner.Y + 1) + Layer * (inner.Z + 1);
    out[cell] = Smooth(&in[cell], Row, Layer);
  }
};

struct Empty {
  BERTH_EXEC void operator()(Id /*index*/) const {}
};

Trial PrepareTriads(Id count, Id batch) {
  const Array<float> a = Fill(Array<float>(count), 1);
  const Array<float> b = Fill(Array<float>(count), 2);
  const Array<float> out(count);
  Trial trial{{Timed(
                  "Berth", [=] { Map(Triad(), out, a, b); }, batch, Synchronize)},
              CheckEach(out,
                        [x = a.ToVector(), y = b.ToVector()](Id at, const auto& found) {
                          return found[at] == x.data()[at] + 3 * y.data()[at];
                        }),
              batch == 1 ? 12 * count : 0};
  AddPeers(trial, &Peer::Triad, [&](const Peer& peer) {
    return Timed(peer.Name, std::bind_front(peer.Triad, count, Locate(out), Locate(a), Locate(b)),
                 batch);
  });
  return trial;
}

/// `wrap(name, launch, wait)` makes each contender.
template <typename Wrap>
Trial PrepareLaunches(Wrap wrap) {
  Trial trial{{wrap("Berth", [] { Invoke(Empty(), 1); }, &Synchronize)}, Completes};
  AddPeers(trial, &Peer::Launch,
           [&](const Peer& peer) { return wrap(peer.Name, peer.Launch, peer.Wait); });
  return trial;
}

constexpr Id Launches = 500;

} // namespace

Trial PrepareTriad(Size size) {
  return PrepareTriads(size.GetCount(), 1);
}

Trial PrepareSmallTriad(Size /*size*/) {
  Trial trial = PrepareTriads(100, 1000);
  std::erase_if(trial.Contenders,
                [](const Contender& contender) { return contender.Name == "OpenMP"; });
  return trial;
}

Trial PrepareWiden(Size size) {
  const Id count = size.GetCount();
  const auto in = Fill(Array<std::uint8_t>(count), 1);
  const Array<float> out(count);
  Trial trial{{Timed(
                  "Berth", [=] { Map(Widen(), out, in); }, 1, Synchronize)},
              CheckEach(out,
                        [bytes = in.ToVector()](Id at, const auto& found) {
                          return found[at] == static_cast<float>(bytes.data()[at]);
                        }),
              5 * count};
  AddPeers(trial, &Peer::Widen, [&](const Peer& peer) {
    return Timed(peer.Name, std::bind_front(peer.Widen, count, Locate(out), Locate(in)));
  });
  return trial;
}

Trial PrepareStencil(Size size) {
  const Id side = size.GetSide();
  const Id inner = side - 2;
  const Array<float> in = Fill(Array<float>(side * side * side), 1);
  const Array<float> out(in.GetSize());
  const auto cells = std::make_shared<std::vector<float>>(in.ToVector());
  const auto isSmoothed = CheckEach(out, [=](Id at, const auto& found) {
    const auto [least, most] = std::minmax({at % side, at / side % side, at / side / side});
    return least == 0 || most > inner || found[at] == Smooth(cells->data() + at, side, side * side);
  });
  // A copy moves just the cells that the stencil writes.
  const Id count = inner * inner * inner;
  const auto isCopied = CheckEach(
      out, [=](Id at, const auto& found) { return at >= count || found[at] == cells->data()[at]; });
  Trial trial{
      {Timed(
          "Berth",
          [=] {
            Invoke(Stencil{side, side * side}, Id3{inner, inner, inner}, Read(in), ReadWrite(out));
          },
          1, Synchronize)},
      [=](const Contender& contender) {
        return contender.Name.ends_with("copy") ? isCopied(contender) : isSmoothed(contender);
      },
      8 * count};
  AddPeers(trial, &Peer::Stencil, [&](const Peer& peer) {
    return Timed(peer.Name, std::bind_front(peer.Stencil, side, Locate(out), Locate(in)));
  });
  AddPeers(trial, &Peer::Copy, [&](const Peer& peer) {
    return Timed(peer.Name, std::bind_front(peer.Copy, count, Locate(out), Locate(in)));
  });
  return trial;
}

Trial PrepareReduce(Size size) {
  const Id count = size.GetCount();
  const Array<float> in = Fill(Array<float>(count), 1);
  const std::vector<float> values = in.ToVector();
  const double exact = std::accumulate(values.begin(), values.end(), 0.0);
  const auto sum = std::make_shared<float>();
  const auto check = [=](const Contender& contender) {
    *sum = 0;
    contender.Run();
    // A peer's running sum of floats is allowed its drift.
    return std::abs(*sum - exact) < exact * (contender.Name == "Berth" ? 1e-5 : 0.1);
  };
  Trial trial{{Timed("Berth", [=] { *sum = Reduce(in, 0.0F); })}, check, 4 * count};
  AddPeers(trial, &Peer::Reduce, [&](const Peer& peer) {
    return Timed(peer.Name, [=, data = Locate(in)] { *sum = peer.Reduce(count, data); });
  });
  return trial;
}

Trial PrepareScan(Size size) {
  const Id count = size.GetCount();
  const Array<Key> in = Fill(Array<Key>(count), 1);
  const Array<Key> out(count);
  Trial trial{{Timed(
                  "Berth", [=] { ExclusiveScan(out, in); }, 1, Synchronize)},
              CheckEach(out,
                        [keys = in.ToVector()](Id at, const auto& found) {
                          return found[at] == (at == 0 ? 0 : found[at - 1] + keys.data()[at - 1]);
                        }),
              8 * count};
  AddPeers(trial, &Peer::Scan, [&](const Peer& peer) {
    return Timed(peer.Name, std::bind_front(peer.Scan, count, Locate(out), Locate(in)));
  });
  return trial;
}

Trial PrepareSort(Size size) {
  const Array<Key> keys = Fill(Array<Key>(size.GetCount()), 1);
  const auto fingerprint = [keys] {
    const HostView<const Key> view = keys.ReadHost();
    return std::transform_reduce(view.begin(), view.end(), Key{0}, std::plus<>(), Scramble);
  };
  const auto check = [=, before = fingerprint()](const Contender& contender) {
    contender.Run();
    return std::ranges::is_sorted(keys.ReadHost()) && fingerprint() == before;
  };
  const auto onFreshKeys = [keys](Contender contender) {
    contender.Run = [keys, sort = contender.Run] {
      Fill(keys, 1);
      return sort();
    };
    return contender;
  };
  Trial trial{{onFreshKeys(Timed("Berth", [=] { Sort(keys); }, 1, Synchronize))}, check};
  AddPeers(trial, &Peer::Sort, [&](const Peer& peer) {
    return onFreshKeys(Timed(peer.Name, std::bind_front(peer.Sort, keys.GetSize(), Locate(keys))));
  });
  return trial;
}

Trial PrepareQueuedLaunch(Size /*size*/) {
  return PrepareLaunches([](const std::string& name, const auto& launch, const auto& wait) {
    return Contender{
        name, [queue = Timed(name, launch, Launches).Run, wait] { return queue() + Time(wait); },
        Launches};
  });
}

Trial PrepareAwaitedLaunch(Size /*size*/) {
  return PrepareLaunches([](const std::string& name, const auto& launch, const auto& wait) {
    return Timed(
        name,
        [=] {
          launch();
          wait();
        },
        Launches);
  });
}

Trial PrepareLaunchAllocations(Size /*size*/) {
  const auto counted = [](const std::string& name, const auto& launch, const auto& wait) {
    return Contender{name,
                     [queue = Timed(name, launch, Launches).Run, wait] {
                       const Id before = CountAllocations();
                       queue();
                       wait();
                       return static_cast<double>(CountAllocations() - before);
                     },
                     Launches};
  };
  Trial trial = PrepareLaunches(counted);
  trial.Contenders[0] = counted(
      "Berth", [values = Array<float>(1000)] { Map(Triad(), values, values, values); },
      Synchronize);
  return trial;
}

void ScanKeys(const Array<Key>& keys) {
  ExclusiveScan(keys, keys);
}
void SortKeys(const Array<Key>& keys) {
  Sort(keys);
}

} // namespace benchmarks

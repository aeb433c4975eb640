#include <framework/worklet/internal/profile/Trace.h>

#include <framework/Error.h>
#include <framework/support/File.h>
#include <framework/support/Log.h>
#include <framework/worklet/internal/profile/ProfileTotals.h>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace framework::worklet::internal {
namespace {

constexpr std::size_t BufferBytes = std::size_t{64} << 10U;
/// Queues pose as threads, with numbers above any that Linux gives.
constexpr Id FirstQueueNumber = 5'000'000;

/// Returns -1 if another process holds the file, which is then left as it is.
int OpenUnlessHeld(const std::string& path) {
  const support::StandardDescriptorGuard guard;
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0) {
    throw cont::ErrorBadValue(fmt::format("BERTH_PROFILE: cannot write '{}': {}; give another path",
                                          support::Printable(path), support::DescribeErrno()));
  }
  if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(descriptor);
    return -1;
  }
  std::ignore = ftruncate(descriptor, 0); // A pipe has nothing to cut.
  return descriptor;
}

} // namespace

Trace::Trace(const std::string& path, std::string_view process) : Path(path), Process(getpid()) {
  while ((Descriptor = OpenUnlessHeld(Path)) < 0) {
    Path = AddLabel(Path, std::to_string(Process));
  }
  Buffered = fmt::format(R"({{"traceEvents":[)"
                         "\n"
                         R"({{"name":"process_name","ph":"M","pid":{},"args":{{"name":{}}}}})",
                         Process, QuoteForJson(process));
}

Trace::~Trace() {
  close(Descriptor);
}

std::string Trace::AddLabel(const std::string& path, std::string_view label) {
  const std::size_t dot = path.rfind('.');
  return fmt::format("{}.{}{}", path.substr(0, dot), label, path.substr(dot));
}

void Trace::AddSlice(Track track, std::string_view name, double start, double seconds,
                     std::string_view arguments) {
  if (IsFull()) {
    return;
  }
  ++Events;
  const auto out = std::back_inserter(Buffered);
  thread_local const Id thread = syscall(SYS_gettid);
  Id number = thread;
  double end = start + seconds;
  if (track.Queue != nullptr) {
    const auto [lane, isNew] = Queues.try_emplace({track.Device, track.Queue},
                                                  Lane{FirstQueueNumber + std::ssize(Queues)});
    number = lane->second.Number;
    if (isNew) {
      const std::string_view device = track.Device;
      fmt::format_to(out,
                     ",\n"
                     R"({{"name":"thread_name","ph":"M","pid":{},"tid":{},"args":{{"name":{}}}}})",
                     Process, number,
                     QuoteForJson(fmt::format("{}, queue {}", device, ++QueueCounts[device])));
    }
    // The two clocks agree only to a few microseconds, and a viewer drops slices that overlap.
    start = std::max(start, lane->second.End);
    end = lane->second.End = std::max(start, end);
  }
  // Whole nanoseconds keep slices that touch from overlapping once they are rounded.
  const Id first = std::llround(start * 1e9);
  const Id length = std::llround(end * 1e9) - first;
  fmt::format_to(
      out,
      ",\n"
      R"({{"name":{},"ph":"X","pid":{},"tid":{},"ts":{}.{:03},"dur":{}.{:03},"args":{{{}}}}})",
      name, Process, number, first / 1000, first % 1000, length / 1000, length % 1000, arguments);
  if (Buffered.size() >= BufferBytes) {
    Flush();
  }
}

void Trace::Flush() {
  for (std::string_view rest = Buffered; !rest.empty() && Failure.empty();) {
    if (const ssize_t written = write(Descriptor, rest.data(), rest.size()); written >= 0) {
      rest.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno != EINTR) {
      Failure = support::DescribeErrno();
    }
  }
  Buffered.clear();
}

void Trace::Close(std::string_view totals) {
  Buffered += fmt::format("\n],\n\"displayTimeUnit\":\"ns\",\n\"berth\":{}}}\n", totals);
  Flush();
  if (!Failure.empty()) {
    support::LogWarning("the trace '{}' is incomplete: {}; set BERTH_PROFILE to another path",
                        support::Printable(Path), Failure);
  } else if (IsFull()) {
    support::LogWarning("the trace '{}' shows only the first {} events; its totals cover all",
                        support::Printable(Path), MaxEvents);
  }
}

} // namespace framework::worklet::internal

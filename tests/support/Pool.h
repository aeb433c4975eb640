#pragma once

// The backend "pool": an application's own thread pool.
// Unlike in TBB, the caller only waits, and there are more threads than the machine has cores.

#include <framework/cont/RuntimeDeviceConfigurationBase.h>
#include <framework/worklet/HostExecutor.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace support {

namespace cont = framework::cont;
namespace worklet = framework::worklet;
using framework::Id;

inline Id CountPoolThreads() {
  return Id{std::thread::hardware_concurrency()} + 3;
}

class PoolConfiguration final : public cont::RuntimeDeviceConfigurationBase {
public:
  explicit PoolConfiguration(const std::string& name = "pool")
      : RuntimeDeviceConfigurationBase(name, cont::BackendKind::HostThreads) {}

private:
  [[nodiscard]] Id QueryMaxThreads() const override { return CountPoolThreads(); }
};

class Pool final : public worklet::HostExecutor {
public:
  void Run(Id threads, Id count, const std::function<void(Id)>& task) override {
    Job job{task, count, std::min(threads, count)};
    std::unique_lock lock(Mutex);
    for (; Workers < CountPoolThreads(); ++Workers) {
      std::thread(&Pool::Work, this).detach(); // A backend lives until the process ends.
    }
    Invitations.insert(Invitations.end(), static_cast<std::size_t>(job.Unfinished), &job);
    Invited.notify_all();
    Finished.wait(lock, [&] { return job.Unfinished == 0; });
  }

private:
  struct Job {
    const std::function<void(Id)>& Task;
    Id Count;
    /// The invitations that no worker has finished with.
    Id Unfinished;
    std::atomic<Id> Next = 0;
  };

  [[noreturn]] void Work() {
    for (std::unique_lock lock(Mutex);;) {
      Invited.wait(lock, [&] { return !Invitations.empty(); });
      Job& job = *Invitations.front();
      Invitations.pop_front();
      lock.unlock();
      for (Id index = job.Next++; index < job.Count; index = job.Next++) {
        job.Task(index);
      }
      lock.lock();
      if (--job.Unfinished == 0) {
        Finished.notify_all();
      }
    }
  }

  std::mutex Mutex;
  std::condition_variable Invited;
  std::condition_variable Finished;
  std::deque<Job*> Invitations;
  Id Workers = 0;
};

/// An executor that has no threads, and takes its tasks from the last to the first.
class OneAfterAnother final : public worklet::HostExecutor {
public:
  void Run(Id /*threads*/, Id count, const std::function<void(Id)>& task) override {
    while (count > 0) {
      task(--count);
    }
  }
};

inline void RegisterPool() {
  worklet::RegisterBackend(std::make_unique<PoolConfiguration>(), std::make_unique<Pool>());
}

} // namespace support

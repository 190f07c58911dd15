#include <algorithm>
#include <array>
#include <set>
#include <vector>

#include "bench/analyzer/simulated_process.hpp"

namespace whywait::bench {
namespace {

struct Worker {
  Thread thread;
  std::int64_t copy_stream = 0, compute_stream = 0, first_buffer = 0;
  std::int64_t steps = 0;
  Time step_start = 0;
  Issue upload, download;
  std::array<Issue, kKernels> kernels;
  bool downloading = false;
  Time copy_ready = 0;  // Of its next copy.
};

class Steps {
 public:
  Steps(SimulatedProcess& process, Workload workload) : process_(process), workload_(workload) {}

  void run() {
    std::vector<Worker> workers(workload_.threads);
    std::set<std::pair<Time, Worker*>> by_next_copy;
    for (Worker& worker : workers) {
      worker = {process_.add_thread(), process_.add_stream(), process_.add_stream()};
      worker.thread.now += 7'000 * (worker.thread.id - 1);
      issue_step(worker);
      by_next_copy.emplace(worker.copy_ready, &worker);
    }
    for (std::int64_t left = workload_.steps - workload_.threads; !by_next_copy.empty();) {
      Worker& worker = *by_next_copy.extract(by_next_copy.begin()).value().second;
      if (worker.downloading) {
        download_and_sync(worker);
        if (left-- <= 0) continue;
        issue_step(worker);
      } else {
        upload_and_compute(worker);
      }
      by_next_copy.emplace(worker.copy_ready, &worker);
    }
  }

 private:
  void issue_step(Worker& worker) {
    Thread& thread = worker.thread;
    worker.step_start = thread.now - 100;
    if (worker.steps == 0 || workload_.fresh_buffers)
      worker.first_buffer = process_.add_buffers(kBuffersPerStep, worker.step_start);
    const auto issue = [&](Api api, Value stack, int place) {
      return process_.call(thread, api, process_.about(3'500), stack, worker.first_buffer + place);
    };
    worker.upload = issue(kCopy, 11, 0);
    process_.chain(thread, worker.copy_stream, worker.compute_stream);
    for (int kernel = 0; kernel < kKernels; ++kernel)
      worker.kernels[kernel] = issue(kLaunch, worker.steps % 64 == 0 ? kernel + 1 : kNull, kernel + 1);
    process_.chain(thread, worker.compute_stream, worker.copy_stream);
    worker.download = issue(kCopy, 12, kKernels + 1);
    worker.copy_ready = worker.upload.time;
    worker.downloading = false;
    ++worker.steps;
  }

  Time copy(const Worker& worker, const Issue& issue, bool down) {
    Time& engine_free = engines_free_[down ? 1 : 0];
    const Time start = std::max(worker.copy_ready, engine_free) + process_.about(kDispatch);
    engine_free = start + process_.about(6'000);
    process_.insert("copies", {start, engine_free - start, worker.copy_stream, issue.correlation,
                               2 * worker.thread.id + (down ? 1 : 0), 2, kNull, kBufferBytes, down ? 2 : 1,
                               down ? 3 : 2, down ? 2 : 3, 1, kNull, kNull});
    return engine_free;
  }

  void upload_and_compute(Worker& worker) {
    Time done = copy(worker, worker.upload, false);
    for (int kernel = 0; kernel < kKernels; ++kernel)
      done = process_.run_kernel(worker.kernels[kernel], worker.compute_stream, worker.thread.id, kernel, done);
    worker.copy_ready = std::max(done, worker.download.time);
    worker.downloading = true;
  }

  void download_and_sync(Worker& worker) {
    Thread& thread = worker.thread;
    process_.sync(thread, worker.copy_stream, copy(worker, worker.download, true));
    process_.insert("ranges", {worker.step_start, thread.now - worker.step_start, thread.id, 1, kNull, 1});
    thread.now += process_.about(20'000);
  }

  SimulatedProcess& process_;
  Workload workload_;
  std::array<Time, 2> engines_free_{};
};

}  // namespace

void simulate_steps(SimulatedProcess& process, Workload workload) { Steps(process, workload).run(); }

void simulate_tasks(SimulatedProcess& process, std::int64_t tasks) {
  constexpr int kKernelsPerTask = 3, kChannels = 32, kNoAddresses = 0;
  Thread thread = process.add_thread();
  const std::int64_t main_stream = process.add_stream();
  const auto launch = [&](std::int64_t stream, int kernel, Time ready) {
    const Issue issue = process.call(thread, kLaunch, process.about(3'500), kernel + 1, kNoAddresses);
    return process.run_kernel(issue, stream, stream % kChannels, kernel, ready);
  };
  Time all_done = 0;
  for (std::int64_t task = 0; task < tasks; ++task) {
    const std::int64_t stream = process.add_stream();
    process.call(thread, kCreateStream, process.about(2'000), 15);
    Time done = 0;
    for (int kernel = 0; kernel < kKernelsPerTask; ++kernel) done = launch(stream, kernel, done);
    all_done = std::max(all_done, done);
    process.chain(thread, stream, main_stream);
    process.call(thread, kDestroyStream, process.about(2'000), 16);
  }
  process.sync(thread, main_stream, launch(main_stream, kKernelsPerTask, all_done));
}

}  // namespace whywait::bench

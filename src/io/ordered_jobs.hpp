/// Prepares output on several threads, and writes it in order.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace braggart {

/// A GPU finds millions of spots a second, which is more than one core can print. An owner declares
/// this after all that its jobs use, so that they end first.
class OrderedJobs {
 public:
  /// Runs alone, after those of all earlier jobs.
  using Write = std::function<void()>;
  /// Runs beside other jobs.
  using Job = std::function<Write()>;

  explicit OrderedJobs(std::size_t most_threads = 4) : most_threads_(most_threads) {}
  OrderedJobs(const OrderedJobs&) = delete;
  OrderedJobs& operator=(const OrderedJobs&) = delete;
  ~OrderedJobs();

  /// Waits while the queue is full. Like drain(), it throws what an earlier job has thrown.
  void push(Job job);

  /// Waits until everything is written.
  void drain() { wait_until_at_most(0); }

 private:
  void serve();
  void write_ready(std::unique_lock<std::mutex>& lock);
  void wait_until_at_most(std::size_t unwritten);

  std::size_t most_threads_;
  std::mutex mutex_;
  std::condition_variable has_job_;
  std::condition_variable has_written_;
  std::deque<Job> jobs_;
  std::deque<Write>
      writes_;  ///< One for each job that is started and not written, once it is ready.
  bool is_writing_ = false;
  bool closing_ = false;
  std::exception_ptr failure_;
  std::vector<std::jthread> threads_;
};

}  // namespace braggart

/// Makes text on several threads, and writes it in order.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "write/output_file.hpp"

namespace braggart {

/// A GPU finds millions of spots a second, which is more than one core can print.
class TextQueue {
 public:
  /// Appends a block's text.
  using Job = std::function<void(std::string&)>;

  explicit TextQueue(ReplacingFile& file);
  TextQueue(const TextQueue&) = delete;
  TextQueue& operator=(const TextQueue&) = delete;
  ~TextQueue();

  /// Waits while the queue is full. Like drain(), it throws what an earlier block has thrown.
  void push(Job job);

  /// Waits until every block is written.
  void drain() { wait_until_at_most(0); }

 private:
  static constexpr std::size_t thread_count = 4;

  void serve();
  void wait_until_at_most(std::size_t unwritten);

  ReplacingFile& file_;
  std::mutex mutex_;
  std::condition_variable has_job_;
  std::condition_variable has_written_;
  std::deque<Job> jobs_;
  std::size_t started_ = 0;
  std::size_t written_ = 0;
  bool closing_ = false;
  std::exception_ptr failure_;
  std::vector<std::jthread> threads_;
};

}  // namespace braggart

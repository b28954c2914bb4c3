#include "io/ordered_jobs.hpp"

#include <utility>

namespace braggart {

OrderedJobs::~OrderedJobs() {
  const std::scoped_lock lock(mutex_);
  closing_ = true;
  has_job_.notify_all();
}

void OrderedJobs::push(Job job) {
  if (threads_.size() < most_threads_) threads_.emplace_back([this] { serve(); });
  wait_until_at_most(2 * most_threads_);
  const std::scoped_lock lock(mutex_);
  jobs_.push_back(std::move(job));
  has_job_.notify_one();
}

void OrderedJobs::wait_until_at_most(std::size_t unwritten) {
  std::unique_lock lock(mutex_);
  has_written_.wait(lock, [&] { return failure_ || writes_.size() + jobs_.size() <= unwritten; });
  if (failure_) std::rethrow_exception(failure_);
}

void OrderedJobs::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    has_job_.wait(lock, [&] { return closing_ || !jobs_.empty(); });
    if (closing_ || failure_) return;
    Job job = std::move(jobs_.front());
    jobs_.pop_front();
    Write& place = writes_.emplace_back();
    try {
      lock.unlock();
      Write write = std::exchange(job, nullptr)();
      lock.lock();
      place = std::move(write);
      if (!is_writing_) write_ready(lock);
    } catch (...) {
      lock.lock();
      failure_ = std::current_exception();
      has_written_.notify_all();
    }
  }
}

/// One thread writes all that is ready. Waking another for each turn would take longer than the
/// writing, when the cores are busy.
void OrderedJobs::write_ready(std::unique_lock<std::mutex>& lock) {
  is_writing_ = true;
  while (!writes_.empty() && writes_.front() && !failure_ && !closing_) {
    Write write = std::exchange(writes_.front(), nullptr);
    lock.unlock();
    std::exchange(write, nullptr)();
    lock.lock();
    writes_.pop_front();
    has_written_.notify_all();
  }
  is_writing_ = false;
}

}  // namespace braggart

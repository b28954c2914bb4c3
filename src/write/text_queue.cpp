#include "write/text_queue.hpp"

namespace braggart {

TextQueue::TextQueue(ReplacingFile& file) : file_(file) {}

TextQueue::~TextQueue() {
  const std::scoped_lock lock(mutex_);
  closing_ = true;
  has_job_.notify_all();
}

void TextQueue::push(Job job) {
  if (threads_.size() < thread_count) threads_.emplace_back([this] { serve(); });
  wait_until_at_most(2 * thread_count);
  const std::scoped_lock lock(mutex_);
  jobs_.push_back(std::move(job));
  has_job_.notify_one();
}

void TextQueue::wait_until_at_most(std::size_t unwritten) {
  std::unique_lock lock(mutex_);
  has_written_.wait(lock,
                    [&] { return failure_ || started_ + jobs_.size() - written_ <= unwritten; });
  if (failure_) std::rethrow_exception(failure_);
}

void TextQueue::serve() {
  std::string text;
  std::unique_lock lock(mutex_);
  while (true) {
    has_job_.wait(lock, [&] { return closing_ || !jobs_.empty(); });
    if (closing_ || failure_) return;
    const Job job = std::move(jobs_.front());
    jobs_.pop_front();
    const std::size_t turn = started_++;
    try {
      lock.unlock();
      text.clear();
      job(text);
      lock.lock();
      has_written_.wait(lock, [&] { return failure_ || written_ == turn; });
      if (failure_) return;
      lock.unlock();
      file_.write(text);
      lock.lock();
      ++written_;
    } catch (...) {
      lock.lock();
      failure_ = std::current_exception();
    }
    has_written_.notify_all();
  }
}

}  // namespace braggart

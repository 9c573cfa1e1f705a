#include "commands/verify/block_feed.h"

namespace cleave::engine {

BlockFeed::BlockFeed(Run& run, const Table& table) : run_(run), producer_(run.io().io_pool(), "other", 1) {
  producer_.submit([this, &table] { produce(table); });
}

BlockFeed::~BlockFeed() {
  {
    const std::lock_guard lock(mutex_);
    unwanted_ = true;
  }
  changed_.notify_all();
  abandon_.request_stop();
}

std::optional<Block> BlockFeed::next() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return ended_ || !blocks_.empty(); });
  if (blocks_.empty() && error_) std::rethrow_exception(error_);
  if (blocks_.empty()) return std::nullopt;
  Block block = std::move(blocks_.front());
  blocks_.pop_front();
  changed_.notify_all();
  return block;
}

void BlockFeed::produce(const Table& table) {
  std::exception_ptr error;
  try {
    const Task task = whole_table(table);
    const Step step{{"hand over", in_order}, [this](Block& block) { hand_over(block); }};
    const auto consumer_for = [&](size_t) { return Consumer{{step}}; };
    run_loop(run_, std::span(&task, 1), consumer_for, abandon_.get_token());
  } catch (...) {
    error = std::current_exception();
  }
  const std::lock_guard lock(mutex_);
  error_ = error;
  ended_ = true;
  changed_.notify_all();
}

void BlockFeed::hand_over(Block& block) {
  constexpr size_t most_waiting = 4;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return unwanted_ || blocks_.size() < most_waiting; });
  if (unwanted_) throw io::cancellation();
  blocks_.push_back(std::move(block));
  changed_.notify_all();
}

}  // namespace cleave::engine

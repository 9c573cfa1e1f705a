#include "check/block_feed.h"

namespace cleave::engine {

BlockFeed::BlockFeed(Run& run, const Table& table)
    : run_(run), producer_([this, &table] { produce(table); }) {}

BlockFeed::~BlockFeed() {
  {
    const std::lock_guard lock(mutex_);
    unwanted_ = true;
  }
  changed_.notify_all();
  run_.io().abandon_reads();
  producer_.join();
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
    run_loop(run_, std::span(&task, 1), [this](size_t) {
      return Consumer{{{Step::in_order, [this](Block& block) { hand_over(block); }}}};
    });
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

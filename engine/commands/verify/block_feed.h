// Runs the loop over a table in the background, for a caller that pulls its blocks.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <stop_token>

#include "loop/loop.h"

namespace cleave::engine {

class BlockFeed {
 public:
  BlockFeed(Run& run, const Table& table);
  BlockFeed(const BlockFeed&) = delete;
  BlockFeed& operator=(const BlockFeed&) = delete;
  ~BlockFeed();

  // The next shaped block, or nothing at the end. Throws the loop's error in its turn.
  std::optional<Block> next();

 private:
  void produce(const Table& table);
  void hand_over(Block& block);

  Run& run_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Block> blocks_;
  bool ended_ = false;
  bool unwanted_ = false;
  std::exception_ptr error_;
  std::stop_source abandon_;
  io::WorkGroup producer_;  // last, so that it is waited for first
};

}  // namespace cleave::engine

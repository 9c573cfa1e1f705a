// Loads runs of small files ahead of their turn, in batches, without asking for their sizes first.
#pragma once

#include <deque>
#include <future>
#include <memory>
#include <span>
#include <vector>

#include "io/source.h"
#include "io/thread_pool.h"
#include "read/backend/reader.h"

namespace cleave::io {

// A file that is not whole is read again by itself, which is also what reports its errors.
struct Preloaded {
  std::shared_ptr<const char> bytes;  // all of the file, or for a peek its start; else null
  size_t size_bytes = 0;
  bool whole = false;
  uint64_t file_bytes = unknown_size;
};

class SmallFiles {
 public:
  SmallFiles(std::shared_ptr<FileReader> reader, std::span<const Entry> entries, const ReadRange& range);

  // Once for each entry, in order.
  Preloaded take();

 private:
  using LoadedFiles = std::vector<Preloaded>;

  void submit_batch();
  size_t guess_slot_bytes() const;
  void learn(uint64_t file_bytes);

  std::shared_ptr<FileReader> reader_;
  std::span<const Entry> waiting_;  // in no batch yet
  const bool peek_;
  const unsigned threads_;

  // Of the small files seen lately.
  size_t seen_ = 0;
  double mean_bytes_ = 0;
  double largest_bytes_ = 0;

  bool started_ = false;
  LoadedFiles current_;
  size_t taken_ = 0;
  std::deque<std::future<LoadedFiles>> ahead_;
  WorkGroup loading_;
};

}  // namespace cleave::io

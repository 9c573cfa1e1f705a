// The cut step: batches become chunks, none of which straddles two parts.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "io/codec.h"
#include "loop/parts/rules.h"
#include "run.h"

namespace cleave::engine {

struct Chunk {
  size_t lane = 0;  // the sequence of parts that it belongs to: there is one for each --by folder
  std::string_view folder;
  Records records;  // may be empty, to end a part
  bool ends_part = false;
  uint64_t expected_bytes = io::unknown_size;  // of its part, if it starts one
  std::shared_ptr<io::InputFile> file;
  uint64_t file_offset = 0;
  io::Encoded encoded;
  bool is_empty_part = false;
};

struct Chunks {
  std::vector<Chunk> list;
  Text text;  // of the chunks that waited in their lanes
};

class Cutter {
 public:
  Cutter(Run& run, const Table& table, const RuleSetting& setting);

  void cut(const Block& block, Chunks& chunks);

  // After the last block: some of the rows that still wait, and the ends of their parts.
  // False if none is left.
  bool drain(Chunks& chunks);

 private:
  struct Lane {
    std::string folder;
    Amount part;
    std::string waiting;
  };

  void cut_batch(const Batch& batch, size_t lane, Chunks& chunks);
  size_t lane_for(const std::string& folder);
  void release(const std::vector<size_t>& lanes, Chunks& chunks);

  Run& run_;
  const Table& table_;
  const uint64_t stored_bytes_;
  std::unique_ptr<CutRule> rule_;
  std::deque<Lane> lanes_;
  std::unordered_map<std::string_view, size_t> lane_of_folder_;
  size_t waiting_bytes_ = 0;
  size_t next_to_release_ = 0;
  size_t drained_ = 0;
};

}  // namespace cleave::engine

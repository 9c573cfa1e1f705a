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
  std::vector<Records> more_records;  // that follow `records`, where they came in several blocks
  // Holds `records` once those have been gathered. A pooled buffer would take a page for each small lane.
  std::vector<char> gathered;
  std::vector<uint64_t> gathered_ends;
};

struct Chunks {
  std::vector<Chunk> list;
  std::vector<std::shared_ptr<const Text>> texts;  // that they lie in, other than the block's own
};

class Cutter {
 public:
  Cutter(Run& run, const Table& table, const RuleSetting& setting);

  void cut(Block& block, Chunks& chunks);

  // After the last block: some of the rows that still wait, and the ends of their parts.
  // False if none is left.
  bool drain(Chunks& chunks);

 private:
  struct Lane {
    std::string folder;
    Amount part;
    std::vector<std::pair<uint64_t, Records>> waiting;  // each with the number of its block
    size_t waiting_bytes = 0;
  };

  // A block with records that wait.
  struct HeldBlock {
    std::shared_ptr<const Text> text;
    std::vector<size_t> lanes;
    size_t waiting_lanes = 0;
  };

  void cut_batch(const Batch& batch, size_t lane, Chunks& chunks);
  uint64_t expected_bytes(const Batch& batch, const Records& rest) const;
  size_t lane_for(const std::string& folder);
  void hold(Block& block, Chunks& chunks);
  void release(size_t lane, Chunks& chunks);
  void lend_texts(Chunks& chunks);

  Run& run_;
  const Table& table_;
  const uint64_t stored_bytes_;
  std::unique_ptr<CutRule> rule_;
  std::deque<Lane> lanes_;
  std::unordered_map<std::string_view, size_t> lane_of_folder_;
  std::deque<HeldBlock> held_;
  uint64_t first_held_ = 0;  // the number of the block in front
  size_t drained_ = 0;
};

}  // namespace cleave::engine

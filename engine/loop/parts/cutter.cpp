#include "loop/parts/cutter.h"

#include <fmt/core.h>

#include <algorithm>

namespace cleave::engine {
namespace {

constexpr uint64_t default_most_folders = 100'000;

}  // namespace

Cutter::Cutter(Run& run, const Table& table, const RuleSetting& setting)
    : run_(run), table_(table), stored_bytes_(setting.stored_bytes), rule_(make_cut_rule(setting)) {
  if (table.key_names().empty()) lanes_.emplace_back();
}

void Cutter::cut(Block& block, Chunks& chunks) {
  if (!table_.key_names().empty()) return hold(block, chunks);
  for (const Partition& partition : block.partitions) {
    if (partition.lane >= lanes_.size()) lanes_.resize(partition.lane + 1);
    cut_batch({partition.records}, partition.lane, chunks);
  }
  cut_batch(block.batch, 0, chunks);
}

// A block has only a few rows for each of many lanes. They stay where they are until they are worth a write.
void Cutter::hold(Block& block, Chunks& chunks) {
  const size_t block_bytes = run_.harness().block_bytes;
  HeldBlock& held = held_.emplace_back(
      HeldBlock{std::make_shared<const Text>(std::move(block.text)), {}, block.partitions.size()});
  held.lanes.reserve(block.partitions.size());
  for (const Partition& partition : block.partitions) {
    const size_t number = held.lanes.emplace_back(lane_for(partition.folder));
    Lane& lane = lanes_[number];
    lane.waiting.emplace_back(first_held_ + held_.size() - 1, partition.records);
    lane.waiting_bytes += partition.records.size_bytes();
    // Lanes that fill evenly would otherwise all fall due in one block, and so to one thread.
    if (lane.waiting_bytes >= block_bytes / 4 + block_bytes / 64 * (number % 8)) release(number, chunks);
  }
  // With thousands of lanes, each write may have to open its file again.
  const size_t most_held_blocks = lanes_.size() > 1024 ? 64 : 32;
  if (held_.size() > run_.io().memory().count(io::memory_for::partitions, block_bytes, most_held_blocks)) {
    for (const size_t number : held_.front().lanes) {
      const Lane& lane = lanes_[number];
      if (!lane.waiting.empty() && lane.waiting.front().first == first_held_) release(number, chunks);
    }
  }
  lend_texts(chunks);
}

void Cutter::release(size_t number, Chunks& chunks) {
  Lane& lane = lanes_[number];
  for (const auto& [block, records] : lane.waiting) {
    cut_batch({records}, number, chunks);
    --held_[block - first_held_].waiting_lanes;
  }
  lane.waiting.clear();
  lane.waiting_bytes = 0;
}

void Cutter::lend_texts(Chunks& chunks) {
  for (size_t at = 0; at < held_.size() && !chunks.list.empty(); ++at) chunks.texts.push_back(held_[at].text);
  for (; !held_.empty() && held_.front().waiting_lanes == 0; ++first_held_) held_.pop_front();
}

bool Cutter::drain(Chunks& chunks) {
  constexpr size_t most_lanes = 256;
  const size_t first = drained_;
  for (; drained_ < std::min(lanes_.size(), first + most_lanes); ++drained_) {
    release(drained_, chunks);
    chunks.list.push_back({.lane = drained_, .folder = lanes_[drained_].folder, .ends_part = true});
  }
  lend_texts(chunks);
  return drained_ != first;
}

void Cutter::cut_batch(const Batch& batch, size_t lane, Chunks& chunks) {
  Amount& part = lanes_[lane].part;
  for (Records rest = batch.records; !rest.empty();) {
    const std::optional<size_t> cut = rule_->find_cut(batch, rest, part);
    const Records records = rest.before(cut.value_or(rest.end));
    if (chunks.list.empty() || chunks.list.back().lane != lane || chunks.list.back().ends_part) {
      Chunk& chunk = chunks.list.emplace_back(Chunk{lane, lanes_[lane].folder, records});
      if (part.rows == 0) chunk.expected_bytes = cut ? records.size_bytes() : expected_bytes(batch, rest);
      chunk.is_empty_part = part.bytes == 0 && records.empty();
      chunk.file = batch.file;
      chunk.file_offset = batch.input_offset.value_or(0) + (rest.begin - batch.records.begin);
    } else if (!records.empty()) {
      chunks.list.back().more_records.push_back(records);
    }
    chunks.list.back().ends_part = cut.has_value();
    part = cut ? Amount{} : part + amount_of(records);
    rest.drop(records);
  }
}

uint64_t Cutter::expected_bytes(const Batch& batch, const Records& rest) const {
  if (!batch.input_offset || stored_bytes_ == io::unknown_size) return rule_->expected_bytes(rest);
  const double left = std::max(0.0, static_cast<double>(stored_bytes_) - batch.stored_end);
  return std::min(rule_->expected_bytes(rest), static_cast<uint64_t>(left) + rest.size_bytes());
}

size_t Cutter::lane_for(const std::string& folder) {
  if (const auto known = lane_of_folder_.find(folder); known != lane_of_folder_.end()) return known->second;
  const uint64_t most = run_.job().max_parts.value_or(default_most_folders);
  if (lanes_.size() >= most) {
    throw Error(Code::limit, "", fmt::format("--by would make more than {} folders", most),
                "split by a column with fewer values, or raise --max-parts");
  }
  lanes_.push_back({folder});
  lane_of_folder_.emplace(lanes_.back().folder, lanes_.size() - 1);
  return lanes_.size() - 1;
}

}  // namespace cleave::engine

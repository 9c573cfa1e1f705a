#include "loop/parts/cutter.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace cleave::engine {
namespace {

// A block deals only a few rows to each of many lanes. They wait there until they are worth a write.
constexpr size_t blocks_waiting_at_most = 32;
constexpr uint64_t default_most_folders = 100'000;

}  // namespace

Cutter::Cutter(Run& run, const Table& table, const RuleSetting& setting)
    : run_(run), table_(table), stored_bytes_(setting.stored_bytes), rule_(make_cut_rule(setting)) {
  if (table.key_names().empty()) lanes_.emplace_back();
}

void Cutter::cut(const Block& block, Chunks& chunks) {
  for (const Hand& hand : block.hands) {
    if (hand.lane >= lanes_.size()) lanes_.resize(hand.lane + 1);
    cut_batch({hand.records}, hand.lane, chunks);
  }
  if (table_.key_names().empty()) return cut_batch(block.batch, 0, chunks);
  const size_t block_bytes = run_.harness().block_bytes;
  std::vector<size_t> due;
  const auto make_due = [&](size_t lane) {
    waiting_bytes_ -= lanes_[lane].waiting.size();
    due.push_back(lane);
  };
  for (const Deal& deal : block.deals) {
    const size_t lane = lane_for(deal.folder);
    lanes_[lane].waiting += deal.bytes;
    waiting_bytes_ += deal.bytes.size();
    if (lanes_[lane].waiting.size() >= block_bytes / 4) make_due(lane);
  }
  while (waiting_bytes_ > blocks_waiting_at_most * block_bytes) {
    next_to_release_ = (next_to_release_ + 1) % lanes_.size();
    const size_t size = lanes_[next_to_release_].waiting.size();
    if (size != 0 && size < block_bytes / 4) make_due(next_to_release_);
  }
  release(due, chunks);
}

bool Cutter::drain(Chunks& chunks) {
  constexpr size_t most_lanes = 256;
  std::vector<size_t> due;
  for (size_t size = 0;
       drained_ < lanes_.size() && size < run_.harness().block_bytes && due.size() < most_lanes;) {
    size += lanes_[drained_].waiting.size();
    due.push_back(drained_++);
  }
  release(due, chunks);
  for (const size_t lane : due)
    chunks.list.push_back({.lane = lane, .folder = lanes_[lane].folder, .ends_part = true});
  return !due.empty();
}

void Cutter::cut_batch(const Batch& batch, size_t lane, Chunks& chunks) {
  Amount& part = lanes_[lane].part;
  for (Records rest = batch.records; !rest.empty();) {
    const std::optional<size_t> cut = rule_->find_cut(batch, rest, part);
    Chunk& chunk = chunks.list.emplace_back(
        Chunk{lane, lanes_[lane].folder, rest.before(cut.value_or(rest.end)), cut.has_value()});
    if (part.rows == 0) chunk.expected_bytes = cut ? chunk.records.size_bytes() : rule_->expected_bytes(rest);
    if (part.rows == 0 && batch.input_offset && stored_bytes_ != io::unknown_size) {
      const double left = std::max(0.0, static_cast<double>(stored_bytes_) - batch.stored_end);
      chunk.expected_bytes = std::min(chunk.expected_bytes, static_cast<uint64_t>(left) + rest.size_bytes());
    }
    chunk.is_empty_part = part.bytes == 0 && chunk.records.empty();
    chunk.file = batch.file;
    chunk.file_offset = batch.input_offset.value_or(0) + (rest.begin - batch.records.begin);
    part = cut ? Amount{} : part + amount_of(chunk.records);
    rest.drop(chunk.records);
  }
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

void Cutter::release(const std::vector<size_t>& lanes, Chunks& chunks) {
  size_t size = 0;
  for (const size_t lane : lanes) size += lanes_[lane].waiting.size();
  if (size == 0) return;
  const Text& text = chunks.text = Text(run_.io().buffers(), size);
  std::vector<size_t> bounds = {0};
  for (const size_t lane : lanes) {
    const std::string waiting = std::move(lanes_[lane].waiting);
    lanes_[lane].waiting.clear();
    std::memcpy(text.data() + bounds.back(), waiting.data(), waiting.size());
    bounds.push_back(bounds.back() + waiting.size());
  }
  simd::State state;
  run_.scan()(table_.dialect(), state, text.bytes(0, size), text.ends(), nullptr);
  for (size_t at = 0; at < lanes.size(); ++at) {
    const uint64_t count = simd::count_bits(text.ends(), bounds[at], bounds[at + 1]);
    cut_batch({text.records(bounds[at], bounds[at + 1], count)}, lanes[at], chunks);
  }
}

}  // namespace cleave::engine

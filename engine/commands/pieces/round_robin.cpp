#include "commands/pieces/round_robin.h"

#include <algorithm>
#include <cstring>
#include <memory>

namespace cleave::engine {
namespace {

struct Turn final : StepState {
  explicit Turn(uint64_t lane) : first_lane(lane) {}
  uint64_t first_lane;
};

// Where each record begins, and where the last ends. One that is unfinished counts too.
std::vector<size_t> bounds_of(const Records& records) {
  std::vector<size_t> bounds;
  bounds.reserve(records.count + 2);
  bounds.push_back(records.begin);
  while (bounds.back() < records.end)
    bounds.push_back(std::min(simd::first_bit(records.ends, bounds.back(), records.end), records.end - 1) +
                     1);
  return bounds;
}

void deal(io::BufferPool& pool, uint64_t lanes, std::optional<uint64_t> only_lane, Block& block) {
  const uint64_t first_lane = static_cast<const Turn&>(*block.step_state).first_lane;
  const std::vector<size_t> bounds = bounds_of(block.batch.records);
  const size_t count = bounds.size() - 1;
  const size_t step = std::min<uint64_t>(lanes, count);
  Text dealt(pool, block.batch.records.size_bytes());
  dealt.clear_ends(0, dealt.capacity());
  size_t size = 0;
  for (size_t first = 0; first < step; ++first) {
    const uint64_t lane = (first_lane + first) % lanes;
    if (only_lane.value_or(lane) != lane) continue;
    Records hand = dealt.records(size, size, 0);
    for (size_t record = first; record < count; record += step, ++hand.count) {
      const std::string_view bytes = block.text.bytes(bounds[record], bounds[record + 1]);
      std::memcpy(dealt.data() + size, bytes.data(), bytes.size());
      size += bytes.size();
      simd::set_bit(dealt.ends(), size - 1);
    }
    hand.end = size;
    block.hands.push_back({only_lane ? 0 : lane, hand});
  }
  block.text = std::move(dealt);
  block.batch = {};
}

}  // namespace

std::vector<Step> deal_in_turn(io::BufferPool& pool, uint64_t lanes, std::optional<uint64_t> only_lane) {
  return {
      {{"number", in_order},
       [lanes, records = uint64_t{0}](Block& block) mutable {
         block.step_state = std::make_unique<Turn>(records % lanes);
         records += block.batch.records.count;
       }},
      {{"partition"}, [&pool, lanes, only_lane](Block& block) { deal(pool, lanes, only_lane, block); }},
  };
}

}  // namespace cleave::engine

#include "commands/pieces/round_robin.h"

#include <algorithm>
#include <memory>

#include "loop/shape/partitioner.h"

namespace cleave::engine {
namespace {

struct Turn final : StepState {
  explicit Turn(uint64_t lane) : first_lane(lane) {}
  uint64_t first_lane;
};

void partition(io::BufferPool& pool, uint64_t lanes, std::optional<uint64_t> only_lane, Block& block) {
  const uint64_t first_lane = static_cast<const Turn&>(*block.step_state).first_lane;
  const Records& records = block.batch.records;
  std::vector<Route> routes;
  routes.reserve(records.count + 1);
  for (size_t begin = records.begin, end = 0; begin < records.end; begin = end) {
    // The last record may be unfinished.
    end = std::min(simd::first_bit(records.ends, begin, records.end), records.end - 1) + 1;
    Route route{end - begin};
    if (routes.size() >= lanes) {
      route.partition = routes[routes.size() - lanes].partition;
    } else if (const uint64_t lane = (first_lane + routes.size()) % lanes; only_lane.value_or(lane) == lane) {
      route.partition = static_cast<uint32_t>(block.partitions.size());
      block.partitions.push_back({.lane = only_lane ? 0 : lane});
    }
    routes.push_back(route);
  }
  scatter(pool, routes, block);
}

}  // namespace

std::vector<Step> round_robin_steps(io::BufferPool& pool, uint64_t lanes, std::optional<uint64_t> only_lane) {
  return {
      {{"number", in_order},
       [lanes, records = uint64_t{0}](Block& block) mutable {
         block.step_state = std::make_unique<Turn>(records % lanes);
         records += block.batch.records.count;
       }},
      {{"partition"}, [&pool, lanes, only_lane](Block& block) { partition(pool, lanes, only_lane, block); }},
  };
}

}  // namespace cleave::engine

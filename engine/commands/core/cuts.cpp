// find_cuts: the one loop and a split's rules, over records as they are stored.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "commands/core/reading.h"
#include "loop/loop.h"
#include "loop/parts/cutter.h"

namespace cleave {
namespace engine {
namespace {

void require_offsets(const Table& table) {
  const auto refuse = [&](const char* cause) {
    throw Error(Code::usage, table.path(0), cause, "read it in chunks instead");
  };
  if (table.inputs().entries.size() > 1) refuse("is one of several inputs, and offsets belong to one");
  if (table.inputs().has_pipe()) refuse("is a pipe, which cannot be read again at an offset");
  if (table.is_decoded()) refuse("is compressed or in another encoding, so its records have no offsets");
}

// The cutter takes it for granted that every record fits a part.
void require_records_fit(const Table& table, const Block& block, uint64_t most_bytes) {
  for (Records rest = block.batch.records; rest.size_bytes() > most_bytes;) {
    const size_t boundary = rest.boundary_up_to(rest.begin + most_bytes);
    if (std::exchange(rest.begin, boundary) != boundary) continue;
    throw Error(Code::limit, table.path(0), fmt::format("does not fit a range of {} bytes", most_bytes),
                "raise --size", block.position(block.spans.front(), boundary));
  }
}

// `total` is what an earlier pass measured, if there was one. It is left with what this pass measures.
Cuts find_ranges(ReadOnlyRun& reading, std::optional<Amount>& total) {
  const Table& table = reading.table();
  const Rule& rule = reading.run().job().rule;
  const uint64_t size_bytes = table.inputs().entries.front().size_bytes;
  Cutter cutter(reading.run(), table, {.rule = rule, .stored_bytes = size_bytes, .total = total});
  Cuts cuts{.header_end = size_bytes};
  Range open;
  Amount measured;
  const auto cut = [&](Block& block) {
    if (block.spans.front().first) cuts.header_end = open.begin = open.end = block.spans.front().offset;
    require_records_fit(table, block, rule.size_bytes.value_or(UINT64_MAX));
    // Nothing will be cloned, so no cut need move for that.
    block.batch.input_offset.reset();
    Chunks chunks;
    cutter.cut(block, chunks);
    for (const Chunk& chunk : chunks.list) {
      // The loop gives the last record a line end, if it has none.
      open.end = std::min(open.end + chunk.records.size_bytes(), size_bytes);
      open.records += chunk.records.count;
      measured += amount_of(chunk.records);
      if (chunk.ends_part) cuts.ranges.push_back(std::exchange(open, {open.end, open.end}));
    }
  };
  Task task = whole_table(table);
  task.limits.as_stored = true;
  run_loop(reading.run(), std::span(&task, 1), [&](size_t) { return Consumer{{{{"cut", in_order}, cut}}}; });
  if (open.records != 0) cuts.ranges.push_back(open);
  cuts.report = reading.report();
  total = measured;
  return cuts;
}

}  // namespace

Cuts find_cuts(const Job& job, std::optional<std::string_view> bytes, const Harness& harness) {
  const Rule& rule = job.rule;
  if (!rule.rows && !rule.size_bytes && !rule.parts) {
    throw Error(Code::usage, "", "no rule says where to cut", "pass --rows, --size or --parts");
  }
  ReadOnlyRun reading(job, bytes, harness, {.details = true});
  require_offsets(reading.table());
  std::optional<Amount> total;
  Cuts cuts = find_ranges(reading, total);
  // Long records can leave too few for the later ranges. Knowing their number, a second pass cannot miss.
  if (rule.parts && total && cuts.ranges.size() != std::min(*rule.parts, total->rows))
    return find_ranges(reading, total);
  return cuts;
}

}  // namespace engine

Cuts find_cuts(const Job& job, std::optional<std::string_view> bytes) {
  return engine::find_cuts(job, bytes, {});
}

}  // namespace cleave

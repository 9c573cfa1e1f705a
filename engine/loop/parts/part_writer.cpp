#include "loop/parts/part_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "io/thread_pool.h"

namespace cleave::engine {
namespace {

// More would only wait, since a folder makes one file at a time.
constexpr unsigned most_writers_of_a_block = 4;

struct PartState final : StepState {
  Chunks chunks;
  std::vector<Write> writes;
};

PartState& state_of(Block& block) { return static_cast<PartState&>(*block.step_state); }

// An encoder takes its bytes in one run.
void gather(Chunk& chunk) {
  std::vector<Records> runs = std::exchange(chunk.more_records, {});
  runs.insert(runs.begin(), chunk.records);
  Amount total;
  for (const Records& run : runs) total += amount_of(run);
  chunk.gathered.resize(total.bytes);
  chunk.gathered_ends.resize(total.bytes / 64 + 1);
  size_t size = 0;
  for (const Records& run : runs) {
    std::ranges::copy(run.bytes(), &chunk.gathered[size]);
    for (size_t at = run.begin; at < run.end;) {
      at = run.boundary_after(at);
      simd::set_bit(chunk.gathered_ends.data(), size + (at - run.begin) - 1);
    }
    size += run.size_bytes();
  }
  chunk.records = {chunk.gathered.data(), chunk.gathered_ends.data(), 0, size, total.rows};
}

class PartWriter {
 public:
  PartWriter(Run& run, const PartTask& task, io::Destination& destination)
      : run_(run),
        task_(task),
        cutter_(run, *task.range.table, task.setting),
        placer_(destination, *task.form, task.namer),
        most_writers_(destination.sequential() ? 1 : std::min(run.threads(), most_writers_of_a_block)) {}

  void cut(Block& block) {
    block.step_state = std::make_unique<PartState>();
    cutter_.cut(block, state_of(block).chunks);
  }

  void encode(Block& block) const {
    if (task_.form->encoder == nullptr) return;
    std::vector<Chunk>& chunks = state_of(block).chunks.list;
    // Under --by, one block may release the rows of many.
    run_.io().cpu_pool().for_each("encode", chunks.size(),
                                  state_of(block).chunks.texts.empty() ? 1 : run_.threads(), [&](size_t at) {
                                    Chunk& chunk = chunks[at];
                                    if (!chunk.more_records.empty()) gather(chunk);
                                    if (!chunk.records.empty())
                                      chunk.encoded = task_.form->encoder->encode(chunk.records.bytes());
                                  });
  }

  void place(Block& block) {
    PartState& step_state = state_of(block);
    const Placer::Refusal refusal = [&](const Records& record) { return fits_no_part(block, record); };
    for (Chunk& chunk : step_state.chunks.list) placer_.place(chunk, step_state.writes, refusal);
  }

  void write(Block& block) { write_all(state_of(block).writes); }

  std::vector<WrittenPart> finish() {
    while (true) {
      Block block{.step_state = std::make_unique<PartState>()};
      if (!cutter_.drain(state_of(block).chunks)) break;
      encode(block);
      place(block);
      write(block);
    }
    while (placer_.parts().size() < task_.least_parts) {
      std::vector<Write> writes;
      placer_.place_empty_part(writes);
      write_all(writes);
    }
    return std::move(placer_.parts());
  }

 private:
  // A block may hold thousands of small parts, and each file costs more than all the work so far.
  void write_all(std::vector<Write>& writes) {
    constexpr size_t least_shared_writes = 32;
    run_.io().cpu_pool().for_each("write", writes.size(),
                                  writes.size() < least_shared_writes ? 1 : most_writers_, [&](size_t at) {
                                    run_.io().check_cancelled();
                                    engine::write(writes[at]);
                                  });
  }

  Error fits_no_part(const Block& block, const Records& record) const {
    const std::string cause = fmt::format("a record of {} bytes does not fit a part of {}, even compressed",
                                          record.size_bytes(), task_.form->most_bytes);
    const Table& table = *task_.range.table;
    const Records& batch = block.batch.records;
    // Rows that waited in a lane no longer know where they came from.
    if (record.data != batch.data) {
      return {Code::limit, table.inputs().entries.size() == 1 ? table.path(0) : "", cause, "raise --size"};
    }
    const Origin origin = block.origin_of(batch.before(record.begin).count);
    return {Code::limit, table.path(origin.input), cause, "raise --size", origin.position};
  }

  Run& run_;
  const PartTask& task_;
  Cutter cutter_;
  Placer placer_;
  const unsigned most_writers_;
};

}  // namespace

Consumer make_part_writer(Run& run, const PartTask& task, io::Destination& destination,
                          std::vector<WrittenPart>& written) {
  const auto writer = std::make_shared<PartWriter>(run, task, destination);
  return {{
              {{"cut", in_order}, [writer](Block& block) { writer->cut(block); }},
              {{"encode"}, [writer](Block& block) { writer->encode(block); }},
              {{"place", in_order}, [writer](Block& block) { writer->place(block); }},
              {{"write", destination.sequential()}, [writer](Block& block) { writer->write(block); }},
          },
          [writer, &written] { written = writer->finish(); }};
}

}  // namespace cleave::engine

// read_chunks: the one loop, with the caller's function as its last step.
#include "commands/core/reading.h"
#include "loop/loop.h"

namespace cleave {
namespace engine {
namespace {

struct Numbered final : StepState {
  explicit Numbered(const RowChunk& numbered) : chunk(numbered) {}
  RowChunk chunk;
};

}  // namespace

Report read_chunks(const Job& job, const std::function<void(const RowChunk&)>& take,
                   std::optional<std::string_view> bytes, const Harness& harness) {
  if (!take) throw Error(Code::usage, "", "no function takes the chunks");
  ReadOnlyRun reading(job, bytes, harness);
  const Report table = reading.report();
  uint64_t chunks = 0;
  uint64_t rows = 0;
  const auto number = [&](Block& block) {
    const Records& records = block.batch.records;
    if (records.empty()) return;
    block.step_state =
        std::make_unique<Numbered>(RowChunk{records.bytes(), records.count, chunks++, rows, &table});
    rows += records.count;
  };
  const auto hand_over = [&](Block& block) {
    if (block.step_state) take(static_cast<Numbered&>(*block.step_state).chunk);
  };
  const Task task = whole_table(reading.table());
  run_loop(reading.run(), std::span(&task, 1), [&](size_t) {
    return Consumer{{{{"number", in_order}, number}, {{"callback"}, hand_over}}};
  });
  return reading.report();
}

}  // namespace engine

Report read_chunks(const Job& job, const std::function<void(const RowChunk&)>& take,
                   std::optional<std::string_view> bytes) {
  return engine::read_chunks(job, take, bytes, {});
}

}  // namespace cleave

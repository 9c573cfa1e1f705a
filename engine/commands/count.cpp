// count: the loop with no parts.
#include <atomic>

#include "commands/commands.h"
#include "job/bad_inputs.h"

namespace cleave::engine {

Report count(Run& run) {
  return with_table(run, list_inputs(run), [&](const Table& table) {
    std::atomic<uint64_t> rows = 0;
    const auto add = [&](Block& block) { rows += block.batch.records.count; };
    Task task = whole_table(table);
    task.limits.counts_only = true;
    run_loop(run, std::span(&task, 1), [&](size_t) { return Consumer{{{{"count"}, add}}}; });
    Report report{.rows = rows};
    table.describe(report);
    return report;
  });
}

}  // namespace cleave::engine

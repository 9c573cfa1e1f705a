#include "loop/loop.h"

#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "loop/reader.h"
#include "loop/shape/shaper.h"
#include "loop/stitcher.h"

namespace cleave::engine {
namespace {

// Each open task holds descriptors, a decoder and buffers.
size_t most_open_tasks(Run& run) {
  constexpr size_t descriptors_per_task = 16;
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  const size_t wanted = std::clamp<size_t>(descriptors.rlim_cur / descriptors_per_task, 1, run.threads());
  return run.io().memory().count(io::memory_for::decoding_ahead, 2 * io::MiB, wanted);
}

size_t most_blocks(Run& run) {
  // A block may be there three times: as it was read, rewritten, and encoded.
  return run.io().memory().count(io::memory_for::blocks, 3 * run.harness().block_bytes,
                                 size_t{2} * run.threads());
}

// Trims each batch to the rows that the task takes, and stops reading after the last of them.
void keep_to_rows(const Task& task, Flow& flow) {
  const auto has_all = std::make_shared<std::atomic<bool>>(false);
  flow.claim = [has_all, claim = std::move(flow.claim)](Block& block) { return !*has_all && claim(block); };
  auto trim = [has_all, skip = task.skip_rows, take = task.take_rows](Block& block) mutable {
    Records& records = block.batch.records;
    const Records skipped = records.before(records.after_records(skip));
    records.drop(skipped);
    records = records.before(records.after_records(take));
    if (block.batch.input_offset) *block.batch.input_offset += skipped.size_bytes();
    skip -= skipped.count;
    take -= records.count;
    *has_all = take == 0;
  };
  flow.steps.push_back({{"trim", in_order}, std::move(trim)});
}

Flow start(Run& run, const Task& task, unsigned threads_ahead, Consumer consumer,
           const std::stop_token& abandoned) {
  const auto reader = std::make_shared<BlockReader>(run, task, threads_ahead, abandoned);
  const auto stitcher = std::make_shared<Stitcher>(run, task);
  Flow flow{[reader](Block& block) { return reader->claim(block); },
            {
                {{"read"}, [&run, &task](Block& block) { read(run, *task.table, block); }},
                {{"scan"}, [&run, &task](Block& block) { scan(run, *task.table, block); }},
                {{"stitch", in_order}, [stitcher](Block& block) { stitcher->stitch(block); }},
            },
            std::move(consumer.finish)};
  if (!task.surveys)
    flow.steps.push_back({{"shape"}, [&run, &task](Block& block) { shape(run, task, block); }});
  if (task.skip_rows != 0 || task.take_rows != UINT64_MAX) keep_to_rows(task, flow);
  std::ranges::move(consumer.steps, std::back_inserter(flow.steps));
  return flow;
}

// Progress goes by stored bytes where all are known, and else by files.
double weight_of(const Task& task) {
  if (task.size_bytes() != io::unknown_size) return static_cast<double>(task.size_bytes());
  return task.table->inputs().entries[task.first_input].pipe
             ? 0
             : static_cast<double>(task.end_input - task.first_input);
}

}  // namespace

uint64_t Task::size_bytes() const {
  const auto entries = std::span(table->inputs().entries).subspan(first_input, end_input - first_input);
  const uint64_t left_bytes = last_end == io::unknown_size ? 0 : entries.back().size_bytes - last_end;
  return total_size(entries) - first_offset - left_bytes;
}

void run_loop(Run& run, std::span<const Task> tasks, const std::function<Consumer(size_t task)>& consumer_for,
              const std::stop_token& abandoned) {
  double weight = 0;
  for (const Task& task : tasks) weight += weight_of(task);
  run.tally().start_pass(weight);
  const size_t most_open = most_open_tasks(run);
  // Slices of one file need no decoder each, and a task for every thread would only multiply the read-ahead.
  const size_t wanted_open =
      std::ranges::all_of(tasks, &Task::has_whole_inputs) ? run.threads() : (run.threads() + 1) / 2;
  // The tasks that are open at once divide the threads. With one each, they need none to decode ahead.
  const auto threads_each =
      static_cast<unsigned>(run.threads() / std::clamp<size_t>(tasks.size(), 1, most_open));
  run_schedule(run.io(), {
                             .tasks = tasks.size(),
                             .most_open_tasks = std::min(wanted_open, most_open),
                             .most_blocks = most_blocks(run),
                             .start =
                                 [&](size_t task, const std::stop_token& token) {
                                   return start(run, tasks[task], threads_each > 1 ? threads_each : 0,
                                                consumer_for(task), token);
                                 },
                             .abandoned = abandoned,
                         });
  const Table* compared = nullptr;
  for (const Task& task : tasks) {
    if (!task.limits.compares_encodings || task.table == compared) continue;
    compared = task.table;
    compared->require_one_encoding();
  }
}

}  // namespace cleave::engine

// cleave task: scans one slice, or stages its parts.
#include <fmt/core.h>

#include <unordered_map>

#include "commands/commands.h"
#include "io/text.h"
#include "job/choice.h"
#include "job/division/survey.h"
#include "job/division/tasks.h"
#include "job/plan/documents.h"
#include "job/plan/planned_split.h"
#include "plural.h"

namespace cleave::engine {
namespace {

size_t task_number(const Plan& plan, const std::string& text) {
  const size_t count = plan.first_writer() + plan.slices();
  if (const size_t number = io::parse_number(text).value_or(count); number < count) return number;
  throw Error(Code::usage, "", "the plan has no such task",
              fmt::format("give a number from 0 to {}", count - 1));
}

// Returns whether it was this attempt that finished the task.
bool scan(PlannedSplit& split, size_t task) {
  const Point from = split.plan().bounds[task];
  const Point to = split.plan().bounds[task + 1];
  split.require_unchanged(from.input, to.input + (to.offset == 0 ? 0 : 1));
  return split.work().store(task, to_text(survey_slice(split.run(), split.table(), split.plan(), task)));
}

Cutting cutting_for(PlannedSplit& split, const WriteTask& writer) {
  const Plan& plan = split.plan();
  Cutting cutting = choose_cutting(split.run(), split.table());
  cutting.rule = writer.rule;
  cutting.range = writer.range;
  cutting.namer = [names = split.names(cutting), first = plan.first_number + writer.first_part,
                   most = plan.numbers_per_task](std::string_view folder, uint64_t index) {
    if (most != 0 && index >= most) {
      throw Error(Code::limit, "",
                  fmt::format("this task makes more parts than the {} it has numbers for", most),
                  "plan again with wider numbers, as in --name '{stem}_{n:9}{ext}'");
    }
    return io::join_path(folder, names.name(first + index));
  };
  return cutting;
}

// A task that starts inside an input counts lines from there, so for an error it must read what came before.
uint64_t lines_before(Run& run, const io::Entry& input, uint64_t byte) {
  Cursor cursor(io::open_source(run.io(), std::span(&input, 1), {.last_end = byte}));
  uint64_t lines = 0;
  std::string bytes;
  for (cursor.next_input(); !cursor.at_input_end(); run.io().check_cancelled()) {
    const io::Extent extent = cursor.take(io::MiB);
    bytes.resize(extent.size_bytes);
    copy_bytes(extent, bytes);
    lines += simd::count_byte(bytes, '\n');
  }
  return lines;
}

void note_encodings(Run& run, const Table& table) {
  for (const bool utf8 : {true, false}) {
    if (const std::optional<size_t> input = table.encodings().first_input(utf8))
      run.tally().remark(utf8 ? Remark::utf8_input : Remark::non_utf8_input, 1, *input, table.path(*input));
  }
}

std::vector<WrittenPart> stage_parts(PlannedSplit& split, const WriteTask& writer,
                                     io::Destination& destination) {
  const Task range = writer.range.value_or(Task{});
  const Cutting cutting = cutting_for(split, writer);
  split.require_unchanged(range.first_input, range.end_input);
  try {
    return std::move(write_parts(split.run(), std::span(&cutting, 1), destination).front());
  } catch (const Error& error) {
    const std::optional<uint64_t> byte = error.position().byte;
    if (range.first_offset == 0 || error.position().line == 0 ||
        error.path() != split.table().path(range.first_input))
      throw;
    // With no scan, nobody has counted the records before this task's.
    throw io::located(
        error, error.path(),
        {split.plan().scans ? error.position().record : 0, byte,
         lines_before(split.run(), split.table().inputs().entries[range.first_input], range.first_offset) +
             error.position().line});
  }
}

TaskReceipt receipt_for(Run& run, std::vector<WrittenPart> parts, io::Destination& destination) {
  std::unordered_map<std::string, std::string> tokens;
  for (io::Receipt& staged : destination.finish()) tokens.emplace(staged.name, std::move(staged.token));
  TaskReceipt receipt{.bytes_read = run.tally().progress().bytes, .emit = std::string(destination.emit())};
  for (WrittenPart& part : parts) {
    std::string token = tokens.at(part.name);
    receipt.parts.push_back({std::move(part), std::move(token)});
  }
  for (size_t kind = 0; kind < static_cast<size_t>(Remark::kinds); ++kind)
    receipt.remarks.push_back(run.tally().remarks(static_cast<Remark>(kind)));
  return receipt;
}

bool write(PlannedSplit& split, size_t task, Report& report) {
  const Plan& plan = split.plan();
  const std::vector<Mark> marks = compose(plan, split.work().summaries());
  const WriteTask writer = task_of_slice(split.table(), plan, marks, task - plan.first_writer());
  if (!writer.range) return split.work().store(task, to_text(TaskReceipt{}));

  const std::string& output = plan.job.output;
  const auto staging =
      split.run().io().volume(output).stage(output, {.sync = plan.job.sync, .plan = plan.id});
  io::Destination& destination = *staging;
  std::vector<WrittenPart> parts = stage_parts(split, writer, destination);
  note_encodings(split.run(), split.table());
  TaskReceipt receipt = receipt_for(split.run(), std::move(parts), destination);
  receipt.overlaps = writer.range->skip_rows != 0;
  if (!split.work().store(task, to_text(receipt))) {
    destination.discard();
    return false;
  }
  report.emit = receipt.emit;
  for (const StagedPart& part : receipt.parts) report.rows += part.written.amount.rows;
  split.run().tally().note("staged " + counted(receipt.parts.size(), "part") + " for the commit");
  return true;
}

bool attempt(PlannedSplit& split, size_t task, Report& report) {
  if (split.work().is_done(task)) return false;
  try {
    return task < split.plan().first_writer() ? scan(split, task) : write(split, task, report);
  } catch (const Error& error) {
    // A slow attempt may have had its staging folder taken away by the commit.
    if (error.code() == Code::cancelled || !split.work().is_done(task)) throw;
    return false;
  }
}

}  // namespace

Report task(Run& run) {
  PlannedSplit split(run, run.job().inputs[0]);
  const size_t number = task_number(split.plan(), run.job().inputs[1]);
  Report report;
  if (attempt(split, number, report)) {
    split.describe(report);
  } else {
    run.tally().note("another attempt has already finished this task");
  }
  return report;
}

}  // namespace cleave::engine

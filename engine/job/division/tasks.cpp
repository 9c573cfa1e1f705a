#include "job/division/tasks.h"

#include <algorithm>
#include <cmath>

#include "job/balance.h"
#include "job/division/slices.h"

namespace cleave::engine {
namespace {

using Marks = std::span<const Mark>;

const Mark* first_mark_from(Marks marks, Point point) {
  return &*std::ranges::lower_bound(marks, point, {}, &Mark::at);
}

std::optional<Task> range_between(const Table& table, const Mark& from, const Mark& to) {
  if (from.at == to.at) return std::nullopt;
  const bool ends_inside = to.at.offset != 0;
  return Task{.table = &table,
              .first_input = from.at.input,
              .end_input = to.at.input + (ends_inside ? 1 : 0),
              .first_offset = from.at.offset,
              .records_before = from.records_before,
              .last_end = ends_inside ? to.at.offset : io::unknown_size};
}

// A task writes the parts that begin in its slice, so it reads on into the next.
WriteTask task_by_rows(const Table& table, const Plan& plan, Marks marks, size_t slice, uint64_t rows) {
  const uint64_t total = marks.back().before.rows;
  const auto first_row_of = [&](size_t some_slice) {
    const uint64_t row = first_mark_from(marks, plan.bounds[some_slice])->before.rows;
    return row + std::min((rows - row % rows) % rows, total - row);
  };
  const auto last_mark_up_to = [&](uint64_t row) {
    return &*std::prev(
        std::ranges::upper_bound(marks, row, {}, [](const Mark& mark) { return mark.before.rows; }));
  };
  const uint64_t begin = first_row_of(slice);
  const uint64_t end = first_row_of(slice + 1);
  if (begin == end)
    return {total == 0 && slice == 0 ? std::optional(whole_table(table)) : std::nullopt, plan.rule};

  // What lies between two marks of one row is read too, since it may hold a fault to report.
  const Mark* from = begin == 0 ? marks.data() : last_mark_up_to(begin);
  const Mark* to = last_mark_up_to(end);
  const bool ends_at_mark = to->before.rows == end;
  Task range = range_between(table, *from, ends_at_mark ? *to : to[1]).value_or(Task{});
  range.skip_rows = begin - from->before.rows;
  if (!ends_at_mark) range.take_rows = end - begin;
  return {range, plan.rule, begin / rows};
}

// One task for each slice. It starts at the slice's first mark that keeps the parts even on both sides; a
// slice with no such mark is left to the task before it.
std::vector<WriteTask> tasks_by_parts(const Table& table, std::span<const Point> bounds, Marks marks,
                                      uint64_t parts, Leeway leeway) {
  struct Cut {
    const Mark* mark;
    uint64_t parts_before;
  };
  const Cut end{&marks.back(), std::clamp<uint64_t>(marks.back().before.rows, 1, parts)};
  const double mean = static_cast<double>(end.mark->before.bytes) / static_cast<double>(end.parts_before);
  const auto is_even = [&](const Cut& from, const Cut& to) {
    if (to.parts_before <= from.parts_before) return false;
    const auto count = static_cast<double>(to.parts_before - from.parts_before);
    const auto rows = static_cast<double>(to.mark->before.rows - from.mark->before.rows);
    const auto bytes = static_cast<double>(to.mark->before.bytes - from.mark->before.bytes);
    return rows >= count &&
           std::abs(bytes / count - mean) <= leeway.fraction * mean + leeway.records * bytes / rows;
  };
  std::vector<WriteTask> tasks(bounds.size() - 1);
  Cut from{marks.data(), 0};
  size_t open_task = 0;
  const auto end_task = [&](const Cut& to) {
    tasks[open_task] = {range_between(table, *from.mark, *to.mark),
                        {.parts = to.parts_before - from.parts_before},
                        from.parts_before};
    from = to;
  };
  for (size_t slice = 1; slice < tasks.size() && mean > 0; ++slice) {
    for (const Mark* mark = first_mark_from(marks, bounds[slice]); mark->at < bounds[slice + 1]; ++mark) {
      const Cut cut{mark,
                    static_cast<uint64_t>(std::llround(static_cast<double>(mark->before.bytes) / mean))};
      if (!is_even(from, cut) || !is_even(cut, end)) continue;
      end_task(cut);
      open_task = slice;
      break;
    }
  }
  end_task(end);
  return tasks;
}

}  // namespace

WriteTask task_of_slice(const Table& table, const Plan& plan, std::span<const Mark> marks, size_t slice) {
  if (plan.rule.parts) {
    return tasks_by_parts(table, plan.bounds, marks, *plan.rule.parts,
                          table.is_decoded() ? promised_leeway : leeway_between_tasks)[slice];
  }
  if (plan.rule.rows && plan.scans) return task_by_rows(table, plan, marks, slice, *plan.rule.rows);
  return {range_between(table, *first_mark_from(marks, plan.bounds[slice]),
                        *first_mark_from(marks, plan.bounds[slice + 1])),
          plan.rule, slice * plan.numbers_per_task};
}

std::vector<WriteTask> tasks_for_parts(const Table& table, std::span<const Point> bounds, uint64_t parts) {
  return tasks_by_parts(table, bounds, marks_by_stored_bytes(table.inputs().entries, bounds), parts,
                        promised_leeway);
}

}  // namespace cleave::engine

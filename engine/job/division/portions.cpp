#include "job/division/portions.h"

#include <algorithm>
#include <cmath>

#include "job/balance.h"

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
Portion portion_by_rows(const Table& table, const Plan& plan, Marks marks, size_t slice, uint64_t rows) {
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

// Finds where tasks can meet so that the parts come out even.
class PartCuts {
 public:
  struct Cut {
    const Mark* mark;
    uint64_t parts_before;
  };

  PartCuts(const Table& table, const Plan& plan, Marks marks, uint64_t parts)
      : plan_(plan),
        marks_(marks),
        leeway_(table.is_decoded() ? promised_leeway : leeway_between_tasks),
        end_{&marks.back(), std::clamp<uint64_t>(marks.back().before.rows, 1, parts)},
        mean_bytes_(static_cast<double>(end_.mark->before.bytes) / static_cast<double>(end_.parts_before)) {}

  Cut start() const { return {marks_.data(), 0}; }

  // The first cut in the slice that will do after `last`.
  std::optional<Cut> find(size_t slice, const Cut& last) const {
    const Mark* end = first_mark_from(marks_, plan_.bounds[slice + 1]);
    for (const Mark* mark = first_mark_from(marks_, plan_.bounds[slice]); mark < end && mean_bytes_ > 0;
         ++mark) {
      const Cut cut{
          mark, static_cast<uint64_t>(std::llround(static_cast<double>(mark->before.bytes) / mean_bytes_))};
      if (is_even(last, cut) && is_even(cut, end_)) return cut;
    }
    return std::nullopt;
  }

  // The first cut of a later slice, or the table's end.
  Cut after(size_t slice, const Cut& last) const {
    while (++slice < plan_.slices()) {
      if (const std::optional<Cut> cut = find(slice, last)) return *cut;
    }
    return end_;
  }

 private:
  bool is_even(const Cut& from, const Cut& to) const {
    if (to.parts_before <= from.parts_before) return false;
    const auto parts = static_cast<double>(to.parts_before - from.parts_before);
    const auto rows = static_cast<double>(to.mark->before.rows - from.mark->before.rows);
    const auto bytes = static_cast<double>(to.mark->before.bytes - from.mark->before.bytes);
    return rows >= parts && std::abs(bytes / parts - mean_bytes_) <=
                                leeway_.fraction * mean_bytes_ + leeway_.records * bytes / rows;
  }

  const Plan& plan_;
  const Marks marks_;
  const Leeway leeway_;
  const Cut end_;
  const double mean_bytes_;
};

// A slice with no such cut is left to the task before it.
Portion portion_by_parts(const Table& table, const Plan& plan, Marks marks, size_t slice, uint64_t parts) {
  const PartCuts cuts(table, plan, marks, parts);
  PartCuts::Cut from = cuts.start();
  for (size_t later = 1; later <= slice; ++later) {
    const std::optional<PartCuts::Cut> cut = cuts.find(later, from);
    if (!cut && later == slice) return {};
    from = cut.value_or(from);
  }
  const PartCuts::Cut to = cuts.after(slice, from);
  return {range_between(table, *from.mark, *to.mark),
          {.parts = to.parts_before - from.parts_before},
          from.parts_before};
}

}  // namespace

Portion portion_of(const Table& table, const Plan& plan, std::span<const Mark> marks, size_t slice) {
  if (plan.rule.parts) return portion_by_parts(table, plan, marks, slice, *plan.rule.parts);
  if (plan.rule.rows && plan.scans) return portion_by_rows(table, plan, marks, slice, *plan.rule.rows);
  return {range_between(table, *first_mark_from(marks, plan.bounds[slice]),
                        *first_mark_from(marks, plan.bounds[slice + 1])),
          plan.rule, slice * plan.numbers_per_task};
}

}  // namespace cleave::engine

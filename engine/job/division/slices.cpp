#include "job/division/slices.h"

#include <algorithm>
#include <cmath>

#include "io/text.h"
#include "io/thread_pool.h"
#include "loop/reader.h"

namespace cleave::engine {
namespace {

// Just after the first line end from `offset` on that no escape can protect. There the scanner is at a
// record's start or inside quotes, and in no other state. The line that starts there is neither blank nor a
// trailer, so that one task sees all that may be left out at the input's end.
std::optional<uint64_t> next_line_start(Run& run, const Table& table, const io::Entry& entry,
                                        const simd::Dialect& dialect, uint64_t offset) {
  constexpr size_t step_bytes = 64 * io::KiB;
  const uint64_t end = offset + std::min(entry.size_bytes - offset, run.job().format.max_record_bytes);
  // Steps overlap by a byte, so that each line end is seen with the byte before it.
  for (; offset + 1 < end; offset += step_bytes - 1) {
    const io::ReadRange range{offset, std::min(offset + step_bytes, end)};
    Cursor cursor(io::open_source(run.io(), std::span(&entry, 1), range));
    cursor.next_input();
    const std::string_view bytes = cursor.peek(step_bytes).bytes;
    for (size_t at = 0; (at = bytes.find('\n', at + 1)) != std::string_view::npos;) {
      const std::string_view line = io::trimmed(bytes.substr(at + 1, bytes.find('\n', at + 1) - at - 1));
      if (bytes[at - 1] != dialect.escape && !line.empty() && !table.is_trailer(line)) return offset + at + 1;
    }
  }
  return std::nullopt;
}

class Slicer {
 public:
  Slicer(Run& run, const Table& table, const Rule& rule, size_t slices)
      : run_(run),
        table_(table),
        rule_(rule),
        slices_(slices),
        starts_(input_starts(table.inputs().entries)) {}

  Point bound(size_t slice) const {
    const uint64_t target = target_of(slice);
    const auto input = static_cast<size_t>(std::ranges::upper_bound(starts_, target) - starts_.begin() - 1);
    if (target == starts_[input]) return {target == 0 ? 0 : input};
    const uint64_t offset = target - starts_[input];
    const uint64_t left_bytes = starts_[input + 1] - target;
    const Point nearest_edge{offset <= left_bytes ? input : input + 1};
    // A bound between two inputs needs no scan, so it is worth a less even slice.
    const uint64_t near_bytes = starts_.back() / slices_ / (rule_.parts ? 2000 : 10);
    if (std::min(offset, left_bytes) <= near_bytes) return nearest_edge;

    const std::shared_ptr<const Layout> layout = enterable_layout(run_, table_, input);
    const io::Entry& entry = table_.inputs().entries[input];
    if (!layout || layout->preamble.size_bytes >= entry.size_bytes) return nearest_edge;
    const uint64_t from = std::max<uint64_t>(offset - 1, layout->preamble.size_bytes);
    const uint64_t line =
        next_line_start(run_, table_, entry, layout->dialect, from).value_or(entry.size_bytes);
    return line == entry.size_bytes ? Point{input + 1} : Point{input, line};
  }

 private:
  // Under --parts, a slice holds a whole number of them.
  uint64_t target_of(size_t slice) const {
    double fraction = static_cast<double>(slice) / static_cast<double>(slices_);
    if (rule_.parts) {
      const auto parts = static_cast<double>(*rule_.parts);
      fraction = std::round(fraction * parts) / parts;
    }
    return std::min(static_cast<uint64_t>(fraction * static_cast<double>(starts_.back())), starts_.back());
  }

  Run& run_;
  const Table& table_;
  const Rule& rule_;
  const size_t slices_;
  const std::vector<uint64_t> starts_;
};

bool needs_scan(const Job& job, const Table& table, const Plan& plan) {
  const Point end = plan.bounds.back();
  const bool has_one_slice =
      std::ranges::all_of(plan.bounds, [&](Point bound) { return bound == Point{} || bound == end; });
  // --parts may also cut between any two inputs of a slice.
  if (plan.slices() == 1 || (has_one_slice && (!plan.rule.parts || plan.inputs.size() == 1))) return false;
  if (plan.rule.rows) return true;
  const bool cuts_an_input = std::ranges::any_of(plan.bounds, [](Point bound) { return bound.offset != 0; });
  if (cuts_an_input && (table.dialect().quote || job.format.skip_last_records != 0)) return true;
  if (!plan.rule.parts) return false;
  // Stored sizes will do where no part can lack a row, and where headers are too small to upset the balance.
  constexpr uint64_t least_part_bytes = 16 * io::KiB;
  constexpr uint64_t least_input_bytes = 16 * io::MiB;
  const uint64_t bytes = total_size(plan.inputs);
  return bytes / *plan.rule.parts < least_part_bytes ||
         (!table.is_decoded() && bytes / plan.inputs.size() < least_input_bytes);
}

}  // namespace

std::vector<uint64_t> input_starts(std::span<const io::Entry> inputs) {
  std::vector<uint64_t> starts = {0};
  for (const io::Entry& input : inputs) starts.push_back(starts.back() + input.size_bytes);
  return starts;
}

void slice_table(Run& run, const Table& table, size_t slices, Plan& plan) {
  const Slicer slicer(run, table, plan.rule, slices);
  plan.bounds.assign(slices, {});
  run.io()
      .pool_for(table.path(0))
      .for_each("slice", slices - 1, run.io().calls_at_once(table.path(0)),
                [&](size_t at) { plan.bounds[at + 1] = slicer.bound(at + 1); });
  for (size_t slice = 1; slice < slices; ++slice)
    plan.bounds[slice] = std::max(plan.bounds[slice], plan.bounds[slice - 1]);
  plan.bounds.push_back({plan.inputs.size()});
  plan.scans = needs_scan(run.job(), table, plan);
}

}  // namespace cleave::engine

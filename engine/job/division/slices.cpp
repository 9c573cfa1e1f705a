#include "job/division/slices.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "io/text.h"
#include "io/thread_pool.h"
#include "loop/reader.h"

namespace cleave::engine {
namespace {

// How many stored bytes come before each input, and then how many there are in all.
std::vector<uint64_t> input_starts(std::span<const io::Entry> inputs) {
  std::vector<uint64_t> starts = {0};
  for (const io::Entry& input : inputs) starts.push_back(starts.back() + input.size_bytes);
  return starts;
}

class BoundFinder {
 public:
  // With `prefix_bytes`, bounds are moved on from line starts to record starts.
  BoundFinder(Run& run, const Table& table, std::optional<uint64_t> parts, size_t slices,
              std::optional<uint64_t> prefix_bytes = {})
      : run_(run),
        table_(table),
        parts_(parts),
        slices_(slices),
        prefix_bytes_(prefix_bytes),
        starts_(input_starts(table.inputs().entries)) {}

  std::vector<Point> find() const {
    std::vector<Point> bounds(slices_);
    const std::string& path = table_.path(0);
    run_.io().pool_for(path).for_each("slice", slices_ - 1, run_.io().calls_at_once(path),
                                      [&](size_t at) { bounds[at + 1] = bound(at + 1); });
    for (size_t slice = 1; slice < slices_; ++slice)
      bounds[slice] = std::max(bounds[slice], bounds[slice - 1]);
    bounds.push_back({table_.inputs().entries.size()});
    return bounds;
  }

 private:
  static constexpr size_t step_bytes = 64 * io::KiB;

  Point bound(size_t slice) const {
    run_.io().check_cancelled();
    const uint64_t target = target_of(slice);
    const auto input = static_cast<size_t>(std::ranges::upper_bound(starts_, target) - starts_.begin() - 1);
    if (target == starts_[input]) return {target == 0 ? 0 : input};
    const uint64_t offset = target - starts_[input];
    const uint64_t left_bytes = starts_[input + 1] - target;
    const Point nearest_edge{offset <= left_bytes ? input : input + 1};
    // A bound between two inputs needs no scan, so it is worth a less even slice.
    const uint64_t near_bytes = starts_.back() / slices_ / (parts_ ? 2000 : 10);
    if (std::min(offset, left_bytes) <= near_bytes) return nearest_edge;

    const std::shared_ptr<const Layout> layout = enterable_layout(run_, table_, input);
    const io::Entry& entry = table_.inputs().entries[input];
    if (!layout || layout->preamble.size_bytes >= entry.size_bytes) return nearest_edge;
    std::optional<uint64_t> start =
        next_line_start(entry, layout->dialect, std::max<uint64_t>(offset - 1, layout->preamble.size_bytes));
    if (start && prefix_bytes_) start = next_record_start(entry, layout->dialect, *start, *prefix_bytes_);
    return start ? Point{input, *start} : Point{input + 1};
  }

  // Under --parts, a slice holds a whole number of them.
  uint64_t target_of(size_t slice) const {
    double fraction = static_cast<double>(slice) / static_cast<double>(slices_);
    if (parts_) fraction = std::round(fraction * static_cast<double>(*parts_)) / static_cast<double>(*parts_);
    return std::min(static_cast<uint64_t>(fraction * static_cast<double>(starts_.back())), starts_.back());
  }

  // A search of several steps mostly ends early, so it asks for no read-ahead.
  Cursor open(const io::Entry& entry, uint64_t begin, uint64_t size_bytes) const {
    const io::ReadRange range{.first_offset = begin,
                              .last_end = std::min(begin + size_bytes, entry.size_bytes),
                              .peek = size_bytes > step_bytes};
    Cursor cursor(io::open_source(run_.io(), std::span(&entry, 1), range));
    cursor.next_input();
    return cursor;
  }

  // No slice starts at a blank line or a trailer, so that one task sees all that an input's end may leave
  // out.
  bool may_start_slice(std::string_view rest) const {
    const std::string_view line = io::trimmed(rest.substr(0, rest.find('\n')));
    return !line.empty() && !table_.is_trailer(line);
  }

  // Just after the first line end from `offset` on that no escape can protect. There the scanner is at a
  // record's start or inside quotes, and in no other state.
  std::optional<uint64_t> next_line_start(const io::Entry& entry, const simd::Dialect& dialect,
                                          uint64_t offset) const {
    const uint64_t end = offset + std::min(entry.size_bytes - offset, run_.job().format.max_record_bytes);
    // Steps overlap by a byte, so that each line end is seen with the byte before it.
    for (; offset + 1 < end; offset += step_bytes - 1) {
      Cursor cursor = open(entry, offset, std::min<uint64_t>(step_bytes, end - offset));
      const std::string_view bytes = cursor.peek(step_bytes).bytes;
      for (size_t at = 0; (at = bytes.find('\n', at + 1)) != std::string_view::npos;) {
        if (bytes[at - 1] != dialect.escape && may_start_slice(bytes.substr(at + 1))) return offset + at + 1;
      }
    }
    return std::nullopt;
  }

  // Scans on from a line's start in both states, to a record end on which they agree. If no quote closes, the
  // line is taken to be outside quotes. A start from which the part can be cloned is preferred.
  std::optional<uint64_t> next_record_start(const io::Entry& entry, const simd::Dialect& dialect,
                                            uint64_t line, uint64_t prefix_bytes) const {
    const uint64_t slack =
        clone_slack_bytes(static_cast<double>(starts_.back()) / static_cast<double>(slices_));
    std::array states = {simd::State{}, dialect.quote ? simd::State::inside_quotes() : simd::State{}};
    std::array<std::array<uint64_t, step_bytes / 64>, 2> ends;
    std::optional<uint64_t> first;
    bool quote_closed = false;
    const uint64_t end = std::min(entry.size_bytes, line + std::max<uint64_t>(slack, step_bytes));
    // The bytes past a step show the line that starts at its end.
    Cursor cursor = open(entry, line, end - line + io::page_bytes);
    for (uint64_t offset = line; offset < end; offset += step_bytes) {
      if (offset != line) cursor.skip(step_bytes);
      const std::string_view bytes = cursor.peek(step_bytes + io::page_bytes).bytes;
      const std::string_view step = bytes.substr(0, std::min<uint64_t>(step_bytes, end - offset));
      const bool differ = states[0] != states[1];
      run_.scan()(dialect, states[0], step, ends[0].data(), nullptr);
      if (differ) quote_closed |= run_.scan()(dialect, states[1], step, ends[1].data(), nullptr).records != 0;
      if (!differ) states[1] = states[0];
      for (size_t at = 0; (at = simd::first_bit(ends[0].data(), at, step.size())) != simd::nowhere;) {
        const bool is_disputed = differ && quote_closed && !simd::test_bit(ends[1].data(), at);
        const uint64_t start = offset + ++at;
        const bool is_best = slack == 0 || start % io::page_bytes == prefix_bytes % io::page_bytes;
        if (is_disputed || (first && !is_best) || !may_start_slice(bytes.substr(at))) continue;
        if (is_best) return start;
        first = start;
      }
    }
    return first;
  }

  Run& run_;
  const Table& table_;
  const std::optional<uint64_t> parts_;
  const size_t slices_;
  const std::optional<uint64_t> prefix_bytes_;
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

void slice_table(Run& run, const Table& table, size_t slices, Plan& plan) {
  plan.bounds = BoundFinder(run, table, plan.rule.parts, slices).find();
  plan.scans = needs_scan(run.job(), table, plan);
}

std::vector<Point> slice_at_records(Run& run, const Table& table, uint64_t parts, uint64_t prefix_bytes) {
  return BoundFinder(run, table, parts, parts, prefix_bytes).find();
}

std::vector<Mark> marks_by_stored_bytes(std::span<const io::Entry> inputs, std::span<const Point> bounds) {
  std::vector<Point> points(bounds.begin(), bounds.end());
  const size_t first = bounds.front().input;
  for (size_t input = first; input < bounds.back().input; ++input) points.push_back({input});
  std::ranges::sort(points);
  const std::vector<uint64_t> starts = input_starts(inputs);
  std::vector<Mark> marks;
  for (const Point& point : points) {
    const uint64_t bytes = starts[point.input] - starts[first] + point.offset;
    if (marks.empty() || marks.back().at != point) marks.push_back({point, 0, {bytes, bytes}});
  }
  return marks;
}

}  // namespace cleave::engine

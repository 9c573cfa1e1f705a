// find_cuts: the one loop and a split's rules, over records as they are stored.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "commands/core/reading.h"
#include "loop/loop.h"
#include "loop/parts/rules.h"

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

class RangeFinder {
 public:
  RangeFinder(ReadOnlyRun& reading, const std::optional<Amount>& total)
      : reading_(reading),
        size_bytes_(reading.table().inputs().entries.front().size_bytes),
        rule_(
            make_cut_rule({.rule = reading.run().job().rule, .stored_bytes = size_bytes_, .total = total})) {}

  Cuts find() {
    Task task = whole_table(reading_.table());
    task.limits.as_stored = true;
    run_loop(reading_.run(), std::span(&task, 1), [&](size_t) {
      return Consumer{{{{"cut", in_order}, [this](Block& block) { cut(block); }}}};
    });
    if (open_.records != 0) ranges_.push_back(open_);
    return {header_end_.value_or(size_bytes_), std::move(ranges_), reading_.report()};
  }

  const Amount& total() const { return total_; }

 private:
  void cut(Block& block) {
    const Span& span = block.spans.front();
    if (span.first) header_end_ = open_.begin = open_.end = span.offset;
    // Nothing will be cloned, so no cut need move for that.
    block.batch.input_offset.reset();
    for (Records rest = block.batch.records; !rest.empty();) {
      const std::optional<size_t> cut =
          rule_->find_cut(block.batch, rest, {open_.records, open_.end - open_.begin});
      const Records taken = rest.before(cut.value_or(rest.end));
      if (taken.empty() && open_.records == 0) throw too_long(block.position(span, rest.begin));
      // The loop gives the last record a line end, if it has none.
      open_.end = std::min(open_.end + taken.size_bytes(), size_bytes_);
      open_.records += taken.count;
      total_ += amount_of(taken);
      if (cut) ranges_.push_back(std::exchange(open_, {open_.end, open_.end}));
      rest.drop(taken);
    }
  }

  Error too_long(const Position& position) const {
    return {Code::limit, reading_.table().path(0),
            fmt::format("does not fit a range of {} bytes", reading_.run().job().rule.size_bytes.value_or(0)),
            "raise --size", position};
  }

  ReadOnlyRun& reading_;
  const uint64_t size_bytes_;
  std::unique_ptr<CutRule> rule_;
  std::optional<uint64_t> header_end_;
  std::vector<Range> ranges_;
  Range open_;
  Amount total_;
};

}  // namespace

Cuts find_cuts(const Job& job, std::optional<std::string_view> bytes, const Harness& harness) {
  const Rule& rule = job.rule;
  if (!rule.rows && !rule.size_bytes && !rule.parts) {
    throw Error(Code::usage, "", "no rule says where to cut", "pass --rows, --size or --parts");
  }
  ReadOnlyRun reading(job, bytes, harness, {.details = true});
  require_offsets(reading.table());
  RangeFinder finder(reading, std::nullopt);
  Cuts cuts = finder.find();
  // Long records can leave too few for the later ranges. Knowing their number, a second pass cannot miss.
  if (rule.parts && cuts.ranges.size() != std::min(*rule.parts, finder.total().rows)) {
    return RangeFinder(reading, finder.total()).find();
  }
  return cuts;
}

}  // namespace engine

Cuts find_cuts(const Job& job, std::optional<std::string_view> bytes) {
  return engine::find_cuts(job, bytes, {});
}

}  // namespace cleave

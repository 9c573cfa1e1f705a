#include "job/cutting.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include "io/text.h"
#include "io/volume.h"
#include "job/balance.h"
#include "job/division/slices.h"
#include "job/division/tasks.h"
#include "job/dry_run.h"

namespace cleave::engine {
namespace {

uint64_t most_parts(const Job& job) { return job.max_parts.value_or(1'000'000); }

using Parts = std::vector<std::vector<WrittenPart>>;

// Thrown when the parts so far suggest too many in all. A dry run then finds out without making the files.
struct LikelyTooManyParts {};

PartForm make_form(const Cutting& cutting, io::Encoder* encoder) {
  const Table& table = *cutting.table;
  PartForm form{.encoder = encoder, .checksums = cutting.checksums, .many_open = !table.key_names().empty()};
  form.opening = form.prefix = cutting.prefix();
  if (encoder != nullptr) {
    if (!form.prefix.empty()) form.encoded_prefix = encoder->encode(form.prefix);
    const std::unique_ptr<io::Envelope> envelope = encoder->envelope();
    form.opening = envelope->opening().append(form.encoded_prefix.bytes());
    form.closing_bytes = envelope->closing().size();
  }
  form.most_bytes = cutting.rule.size_bytes.value_or(UINT64_MAX);
  if (const uint64_t least = form.opening.size() + form.closing_bytes; form.most_bytes < least) {
    throw Error(Code::limit, table.path(0), fmt::format("a part takes {} bytes before it has any row", least),
                "raise --size");
  }
  return form;
}

bool has_recount(const Cutting& cutting) { return cutting.recount != nullptr; }
Task range_of(const Cutting& cutting) { return cutting.range.value_or(whole_table(*cutting.table)); }

// ext4 serialises buffered writes to one file, so large plain parts are written side by side. Smaller ones
// overlap anyway, through the blocks in flight and the background splices.
bool is_worth_slicing(Run& run, const Cutting& cutting, uint64_t parts) {
  const std::vector<io::Entry>& inputs = cutting.table->inputs().entries;
  const uint64_t least_part_bytes = 512 * run.harness().block_bytes;
  const uint64_t bytes = total_size(inputs);
  // An observer would keep what it saw before a wrong bound was found, and --skip-last may cross a bound.
  return run.job().command == Command::split && !cutting.range && !cutting.observer && !run.wrap_sources &&
         run.job().format.skip_last_records == 0 && cutting.codec() == io::Codec::none &&
         !io::is_url(inputs.front().path) && bytes / parts >= least_part_bytes &&
         bytes / inputs.size() >= least_part_bytes / 16;
}

// The bounds of a table's slices. Only --parts has more than one, since the other rules cannot tell where a
// part begins without reading all that comes before it.
std::vector<Point> slice(Run& run, const Cutting& cutting, bool may_cut_inputs) {
  const Task range = range_of(cutting);
  const uint64_t parts = cutting.rule.parts.value_or(1);
  std::vector<Point> bounds;
  if (parts == 1 || !range.has_whole_inputs() || range.size_bytes() == io::unknown_size) return bounds;
  if (cutting.table->is_decoded()) {
    // A compressed stream has one decoder, so tasks are what lets several work at once.
    for (size_t input = range.first_input; input <= range.end_input; ++input) bounds.push_back({input});
  } else if (may_cut_inputs && is_worth_slicing(run, cutting, parts)) {
    bounds = slice_at_records(run, *cutting.table, parts, cutting.prefix().size());
  }
  return bounds;
}

// Each task opens a cut input for itself, and so cannot tell if another task has read a different file.
void require_unchanged(Run& run, const io::Entry& input) {
  const std::optional<io::Entry> now = run.io().volume(input.path).stat(input.path);
  if (!now || !now->same_content(input))
    throw Error(Code::changed, input.path, "changed while it was read", "run again once it is complete");
}

class Writing {
 public:
  Writing(Run& run, std::span<const Cutting> cuttings)
      : run_(run),
        cuttings_(cuttings.begin(), cuttings.end()),
        totals_(cuttings.size()),
        most_parts_(most_parts(run.job())) {
    for (const Cutting& cutting : cuttings) {
      can_repeat_ = can_repeat_ && !cutting.table->inputs().has_pipe();
      forms_.push_back(make_form(cutting, encoder_for(cutting)));
      require_few_enough(run.job(), cutting.rule.parts.value_or(0));
      if (cutting.rule.parts && cutting.table->inputs().has_pipe()) {
        throw Error(Code::usage, "", "--parts needs to know the size beforehand, and a pipe has none",
                    "use --rows or --size");
      }
    }
  }

  Parts write(io::Destination& destination) {
    // What has gone down a pipe cannot be done over, so there the table is measured first.
    if (destination.sequential()) {
      measure();
      for (bool rehearses = std::ranges::any_of(cuttings_, has_recount); rehearses;)
        rehearses = recount(pass(*open_dry_run(), false));
      return pass(destination, false);
    }
    Parts parts;
    try {
      parts = pass(destination, can_repeat_ && !run_.job().dry_run);
    } catch (const LikelyTooManyParts&) {
      pass(*open_dry_run(), false);
      destination.discard();
      parts = pass(destination, false);
    }
    for (bool again = note_uneven(parts); again || recount(parts); again = false) {
      destination.discard();
      parts = pass(destination, false);
    }
    return parts;
  }

 private:
  io::Encoder* encoder_for(const Cutting& cutting) {
    std::unique_ptr<io::Encoder>& encoder = encoders_[{cutting.codec(), cutting.compression.level}];
    if (!encoder) encoder = io::make_encoder(run_.io(), cutting.codec(), cutting.compression.level);
    return encoder.get();
  }

  void measure() {
    for (size_t table = 0; table < cuttings_.size(); ++table) {
      if (cuttings_[table].rule.parts) totals_[table] = measure_table(run_, *cuttings_[table].table);
    }
  }

  // --parts aims by stored sizes. If the parts came out uneven, their totals let a second pass aim exactly.
  bool note_uneven(const Parts& parts) {
    bool any = false;
    for (size_t table = 0; table < cuttings_.size(); ++table) {
      const Cutting& cutting = cuttings_[table];
      if (!cutting.rule.parts || is_even(parts[table], *cutting.rule.parts, cutting.table->is_decoded(),
                                         cutting.range ? leeway_within_task : promised_leeway))
        continue;
      totals_[table] = total_of(parts[table]);
      any = true;
    }
    return any;
  }

  bool recount(const Parts& parts) {
    bool any = false;
    for (size_t table = 0; table < cuttings_.size(); ++table) {
      Cutting& cutting = cuttings_[table];
      const std::optional<uint64_t> count =
          has_recount(cutting) ? cutting.recount(parts[table]) : std::nullopt;
      if (!count) continue;
      cutting.rule.parts = count;
      totals_[table] = total_of(parts[table]);
      any = true;
    }
    return any;
  }

  void count_part(bool may_give_up) {
    constexpr uint64_t enough_to_tell = 4096;
    const uint64_t made = ++parts_made_;
    require_few_enough(run_.job(), made);
    if (may_give_up && made % enough_to_tell == 0 &&
        static_cast<double>(made) >
            run_.tally().progress().fraction.value_or(1) * static_cast<double>(most_parts_)) {
      throw LikelyTooManyParts();
    }
  }

  PartTask make_task(size_t table, const WriteTask& writer, const Task& range, bool may_give_up) {
    const Cutting& cutting = cuttings_[table];
    const PartForm& form = forms_[table];
    PartTask task{.range = range, .form = &form};
    task.range.limits = record_limits(cutting);
    task.setting = {writer.rule, form.prefix.size(), range.size_bytes(), form.encoder != nullptr,
                    totals_[table]};
    const bool starts_table =
        task.range.first_input == 0 && task.range.first_offset == 0 && task.range.skip_rows == 0;
    task.least_parts = starts_table && run_.job().by.empty() ? 1 : 0;
    task.namer = [this, &cutting, first = writer.first_part, may_give_up](std::string_view folder,
                                                                          uint64_t index) {
      count_part(may_give_up);
      return cutting.namer(folder, first + index);
    };
    return task;
  }

  // A bound inside an input may lie in a quoted field, and a task that starts there cannot number its
  // records. So after a fault in the data, one task reads it all again, and either succeeds or says where the
  // fault is.
  Parts pass(io::Destination& destination, bool may_give_up) {
    try {
      return run_tasks(destination, may_give_up);
    } catch (const Error& error) {
      if (cut_inputs_.empty() || (error.code() != Code::bad_data && error.code() != Code::limit)) throw;
    }
    may_cut_inputs_ = false;
    destination.discard();
    return run_tasks(destination, may_give_up);
  }

  std::vector<WriteTask> divide(size_t table) {
    const Cutting& cutting = cuttings_[table];
    // Measured totals are those of the whole range.
    const std::vector<Point> bounds =
        totals_[table] ? std::vector<Point>() : slice(run_, cutting, may_cut_inputs_);
    if (bounds.empty()) return {{range_of(cutting), cutting.rule}};
    for (const Point& bound : bounds) {
      if (bound.offset != 0) cut_inputs_.insert(&cutting.table->inputs().entries[bound.input]);
    }
    return tasks_for_parts(*cutting.table, bounds, cutting.rule.parts.value_or(1));
  }

  Parts run_tasks(io::Destination& destination, bool may_give_up) {
    parts_made_ = 0;
    cut_inputs_.clear();
    std::vector<PartTask> tasks;
    std::vector<Task> ranges;
    std::vector<size_t> table_of_task;
    for (size_t table = 0; table < cuttings_.size(); ++table) {
      for (const WriteTask& writer : divide(table)) {
        if (!writer.range) continue;
        ranges.push_back(tasks.emplace_back(make_task(table, writer, *writer.range, may_give_up)).range);
        table_of_task.push_back(table);
      }
    }
    Parts of_task(tasks.size());
    run_loop(run_, ranges, [&](size_t task) {
      Consumer consumer = make_part_writer(run_, tasks[task], destination, of_task[task]);
      if (const auto& observer = cuttings_[table_of_task[task]].observer)
        consumer.steps.insert(consumer.steps.begin(), {{"survey"}, observer});
      return consumer;
    });
    for (const io::Entry* input : cut_inputs_) require_unchanged(run_, *input);
    Parts of_table(cuttings_.size());
    for (size_t task = 0; task < tasks.size(); ++task) {
      std::ranges::move(std::exchange(of_task[task], {}), std::back_inserter(of_table[table_of_task[task]]));
    }
    return of_table;
  }

  Run& run_;
  std::vector<Cutting> cuttings_;
  std::map<std::pair<io::Codec, std::optional<int>>, std::unique_ptr<io::Encoder>> encoders_;
  std::deque<PartForm> forms_;
  std::vector<std::optional<Amount>> totals_;
  bool can_repeat_ = true;
  bool may_cut_inputs_ = true;
  std::set<const io::Entry*> cut_inputs_;  // by the last pass
  const uint64_t most_parts_;
  std::atomic<uint64_t> parts_made_ = 0;
};

}  // namespace

RecordLimits record_limits(const Cutting& cutting) {
  RecordLimits limits = cutting.limits;
  if (!cutting.rule.size_bytes || cutting.codec() != io::Codec::none) return limits;
  const uint64_t prefix_bytes = cutting.prefix().size();
  const uint64_t room_bytes = *cutting.rule.size_bytes - std::min(prefix_bytes, *cutting.rule.size_bytes);
  if (room_bytes < limits.most_bytes) {
    limits.most_bytes = room_bytes;
    limits.too_long_cause = fmt::format("does not fit a part of {} bytes{}", *cutting.rule.size_bytes,
                                        prefix_bytes == 0 ? "" : " beside the header");
    limits.too_long_advice = "raise --size";
  }
  return limits;
}

void require_few_enough(const Job& job, uint64_t parts) {
  if (parts <= most_parts(job)) return;
  throw Error(Code::limit, "", fmt::format("this would make more than {} parts", most_parts(job)),
              "make them larger, or raise --max-parts");
}

Parts write_parts(Run& run, std::span<const Cutting> cuttings, io::Destination& destination) {
  return Writing(run, cuttings).write(destination);
}

}  // namespace cleave::engine

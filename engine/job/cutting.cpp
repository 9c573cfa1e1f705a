#include "job/cutting.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <map>
#include <utility>

#include "job/balance.h"
#include "job/dry_run.h"

namespace cleave::engine {
namespace {

uint64_t most_parts(const Job& job) { return job.max_parts.value_or(1'000'000); }

using Parts = std::vector<std::vector<WrittenPart>>;

// Thrown to find out by a dry run, rather than by making a million files.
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

  // --parts goes by an estimate. Where that has missed, the pass has measured what a second one needs.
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

  PartTask make_task(size_t table, const Share& share, bool may_give_up) {
    const Cutting& cutting = cuttings_[table];
    const PartForm& form = forms_[table];
    PartTask task{.range = range_of(cutting), .form = &form};
    task.range.end_input = task.range.first_input + share.end_input;
    task.range.first_input += share.first_input;
    task.range.limits = record_limits(cutting);
    task.setting = {cutting.rule, form.prefix.size(), task.range.size_bytes(), form.encoder != nullptr,
                    totals_[table]};
    if (cutting.rule.parts) task.setting.rule.parts = share.parts;
    const bool starts_table =
        task.range.first_input == 0 && task.range.first_offset == 0 && task.range.skip_rows == 0;
    task.least_parts = starts_table && run_.job().by.empty() ? 1 : 0;
    task.namer = [this, &cutting, share, may_give_up](std::string_view folder, uint64_t index) {
      count_part(may_give_up);
      return cutting.namer(folder, share.first_part + index);
    };
    return task;
  }

  Parts pass(io::Destination& destination, bool may_give_up) {
    parts_made_ = 0;
    std::vector<PartTask> tasks;
    std::vector<Task> ranges;
    std::vector<size_t> table_of_task;
    for (size_t table = 0; table < cuttings_.size(); ++table) {
      const Table& source = *cuttings_[table].table;
      const uint64_t parts = cuttings_[table].rule.parts.value_or(0);
      const Task range = range_of(cuttings_[table]);
      const bool shares_out =
          parts != 0 && source.is_decoded() && !totals_[table] && range.has_whole_inputs();
      const auto inputs =
          std::span(source.inputs().entries).subspan(range.first_input, range.end_input - range.first_input);
      for (const Share& share :
           shares_out ? share_out(inputs, parts) : std::vector<Share>{{0, inputs.size(), 0, parts}}) {
        ranges.push_back(tasks.emplace_back(make_task(table, share, may_give_up)).range);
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

// cleave commit: checks what the tasks staged against the rule's promise, and publishes it.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "commands/commands.h"
#include "io/text.h"
#include "job/balance.h"
#include "job/division/survey.h"
#include "job/plan/documents.h"
#include "job/plan/planned_split.h"
#include "paths.h"

namespace cleave::engine {
namespace {

// In order, under their final names. Those depend on the receipts alone, so a rerun comes to the same.
struct Gathered {
  std::vector<WrittenPart> parts;
  std::vector<io::Receipt> receipts;
};

Gathered gather(const Plan& plan, std::span<const TaskReceipt> receipts, const PartNames& names) {
  std::vector<StagedPart> staged;
  for (const TaskReceipt& receipt : receipts)
    staged.insert(staged.end(), receipt.parts.begin(), receipt.parts.end());
  // The first task makes a part even of no rows, since it cannot know whether the others have any.
  if (staged.size() > 1 && staged.front().written.amount.rows == 0) staged.erase(staged.begin());

  Gathered gathered;
  std::unordered_map<std::string, uint64_t> parts_in_folder;
  for (auto& [part, token] : staged) {
    if (!plan.fixes_numbers() && plan.numbers_per_task == 0) {
      const std::string folder(io::folder_of(part.name));
      part.name = io::join_path(folder, names.name(plan.first_number + parts_in_folder[folder]++));
    }
    gathered.receipts.push_back({part.name, part.stored_bytes, token});
    gathered.parts.push_back(part);
  }
  return gathered;
}

void refuse_if(bool broken, const std::string& cause) {
  if (broken) throw Error(Code::mismatch, "", cause, "nothing was published; plan again with fewer --tasks");
}

// Whether the records came to the size of the inputs, but for a header or so.
bool is_as_stored(PlannedSplit& split, uint64_t written_bytes) {
  const auto stored_bytes = static_cast<double>(total_size(split.plan().inputs));
  const double difference_bytes = std::abs(static_cast<double>(written_bytes) - stored_bytes);
  return !split.table().is_decoded() && difference_bytes <= stored_bytes / 100'000;
}

void require_even(PlannedSplit& split, std::vector<WrittenPart> parts, uint64_t wanted) {
  const Amount total = total_of(parts);
  refuse_if(parts.size() != std::clamp<uint64_t>(total.rows, 1, wanted),
            fmt::format("the tasks made {} parts, not {}", parts.size(), wanted));
  // The longest record is at least as long as the mean of any part.
  for (WrittenPart& part : parts)
    part.last_record_bytes =
        std::max(part.last_record_bytes, part.amount.bytes / std::max<uint64_t>(part.amount.rows, 1) + 1);
  const bool size_was_known = is_as_stored(split, total.bytes);
  if (is_even(parts, wanted, !size_was_known, promised_leeway)) return;
  refuse_if(size_was_known, "the parts are not of even size");
  split.run().tally().note("the parts are uneven, since the inputs' sizes were a poor guide to their rows");
}

void require_promise(PlannedSplit& split, const std::vector<WrittenPart>& parts) {
  const Plan& plan = split.plan();
  const Rule& rule = plan.rule;
  require_few_enough(plan.job, parts.size());
  if (plan.scans && plan.fixes_numbers()) {
    const uint64_t scanned = compose(plan, split.work().summaries()).back().before.rows;
    refuse_if(scanned != total_of(parts).rows,
              fmt::format("the scans found {} rows, but the parts hold {}", scanned, total_of(parts).rows));
  }
  for (const WrittenPart& part : parts) {
    const uint64_t rows = rule.rows.value_or(part.amount.rows);
    refuse_if(&part == &parts.back() ? part.amount.rows > rows : part.amount.rows != rows,
              fmt::format("{} has {} rows, not {}", part.name, part.amount.rows, rows));
    refuse_if(part.stored_bytes > rule.size_bytes.value_or(UINT64_MAX), part.name + " is larger than --size");
  }
  if (rule.parts) require_even(split, parts, *rule.parts);
}

// Each task has compared its own inputs.
void require_one_encoding(std::span<const TaskReceipt> receipts) {
  const auto first_path = [&](Remark kind) {
    const auto at = static_cast<size_t>(kind);
    const auto found = std::ranges::find_if(receipts, [&](const TaskReceipt& receipt) {
      return at < receipt.remarks.size() && receipt.remarks[at].count != 0;
    });
    return found == receipts.end() ? "" : found->remarks[at].first_path;
  };
  const std::string utf8 = first_path(Remark::utf8_input);
  const std::string other = first_path(Remark::non_utf8_input);
  if (!utf8.empty() && !other.empty() && utf8 != other) throw mixed_encodings(other, utf8);
}

void sum_up(Run& run, std::span<const TaskReceipt> receipts, Report& report) {
  bool overlaps = false;
  bool has_remarks = false;
  for (const TaskReceipt& receipt : receipts) {
    run.tally().advance(0, receipt.bytes_read, 0);
    overlaps = overlaps || receipt.overlaps;
    if (!receipt.emit.empty()) report.emit = receipt.emit;
    for (size_t kind = 0; kind < std::min(receipt.remarks.size(), static_cast<size_t>(Remark::kinds));
         ++kind) {
      const Tally::Remarks& remarks = receipt.remarks[kind];
      run.tally().remark(static_cast<Remark>(kind), remarks.count, remarks.first_input, remarks.first_path);
      has_remarks = has_remarks || remarks.count != 0;
    }
  }
  if (overlaps && has_remarks)
    run.tally().note("tasks read past each other's ends, so those counts may be high");
}

io::Commit commit_of(Run& run, const Plan& plan) {
  return io::Commit::with_id(run.io(), plan.job.output, plan.id);
}

// The release that made plans of version 1 published no record, so only sizes and times tell what it did.
bool was_published_without_record(Run& run, const Plan& plan, std::span<const WrittenPart> parts) {
  const std::string plan_path = adopted(run, run.job().inputs[0]);
  const std::optional<io::Entry> plan_file = run.io().volume(plan_path).stat(plan_path);
  if (!plan_file || !is_of_version_1(read_whole(run, *plan_file))) return false;
  return std::ranges::all_of(parts, [&](const WrittenPart& part) {
    const auto found = run.io().volume(plan.job.output).stat(io::join_path(plan.job.output, part.name));
    return found && found->modified_ns >= plan_file->modified_ns && found->size_bytes == part.stored_bytes;
  });
}

// Finishes a commit that was stopped before it could tell the work folder. False if there was none.
bool finish_earlier_commit(PlannedSplit& split, Output& output, bool is_published) {
  if (!commit_of(split.run(), split.plan()).settle() && !is_published)
    return split.work().is_committed();  // by another process, just now
  output.destination().publish({}, {});  // clears what other stopped commits have staged
  output.publish_manifest_alone();
  return true;
}

// False where there was nothing left to publish.
bool publish(Run& run, PlannedSplit& split, Report& report) {
  const Plan& plan = split.plan();
  const std::vector<TaskReceipt> receipts = split.work().receipts();
  split.require_unchanged(0, plan.inputs.size());
  Output output(split.run(), Output::folder, plan.id);
  output.set_earlier([&](const Table&) { return plan.earlier; });
  const Gathered gathered = gather(plan, receipts, split.names(output.prepare(split.table())));
  require_promise(split, gathered.parts);
  require_one_encoding(receipts);
  split.table().describe(report);
  // A store's record comes last of all, and a rerun that finds it only has stale parts left to remove.
  if (const io::Commit commit = commit_of(split.run(), plan); !commit.find_record())
    output.add_record(commit, plan.id + '\n');
  try {
    output.commit(gathered.parts, report, [&](std::vector<io::Receipt>& own) {
      own.insert(own.begin(), gathered.receipts.begin(), gathered.receipts.end());
    });
  } catch (const Error& error) {
    if (error.code() != Code::not_found && error.code() != Code::exists) throw;
    // No later commit may come to clear away what this one has staged, such as a manifest.
    output.destination().discard();
    const bool is_published =
        error.code() == Code::not_found && was_published_without_record(run, plan, gathered.parts);
    if (finish_earlier_commit(split, output, is_published)) return false;
    if (error.code() == Code::exists) throw;
    throw io::reworded(error, error.path(), error.cause(),
                       fmt::format("remove {} and run the tasks again", plan.work_folder));
  }
  sum_up(split.run(), receipts, report);
  split.describe(report);
  return true;
}

bool publish_unless_taken(Run& run, PlannedSplit& split, Report& report) {
  try {
    return publish(run, split, report);
  } catch (const Error& error) {
    if (error.code() != Code::exists) throw;
    // The usual advice names flags that only the making of a plan takes.
    throw Error(Code::exists, error.path(), error.cause(),
                "it has appeared since the plan was made, so plan again");
  }
}

}  // namespace

Report commit(Run& run) {
  PlannedSplit split(run, run.job().inputs[0]);
  Report report;
  const bool was_committed = split.work().is_committed();
  if (was_committed || !publish_unless_taken(run, split, report)) {
    report = {};
    run.tally().note("this plan has already been committed; no part was changed");
  }
  if (!was_committed) split.work().note_committed();
  commit_of(split.run(), split.plan()).forget();
  return report;
}

}  // namespace cleave::engine

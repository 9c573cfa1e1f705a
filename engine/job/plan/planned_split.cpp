#include "job/plan/planned_split.h"

#include <future>

#include "io/text.h"
#include "io/thread_pool.h"

namespace cleave::engine {
namespace {

Job job_for(const Plan& plan, const Job& caller) {
  Job job = plan.job;
  job.rule = plan.rule;
  job.tuning = caller.tuning;
  job.on_progress = caller.on_progress;
  job.cancelled = caller.cancelled;
  // Existing output was refused when the plan was made. What is there now may be from an interrupted commit,
  // which only the destination can tell.
  job.append = !job.overwrite;
  return job;
}

}  // namespace

std::string from_anywhere(const std::string& folder, const std::string& path) {
  return path.empty() || path.starts_with('/') || io::is_url(path) ? path : io::join_path(folder, path);
}

PlannedSplit::PlannedSplit(Run& caller, const std::string& plan_path)
    : caller_(caller),
      plan_(load_plan(caller, plan_path)),
      work_(caller, plan_),
      run_(job_for(plan_, caller.job()), caller.harness()) {
  run_.io().volume(plan_path).adopt(plan_path);  // its SAS may be for the inputs and the output too
}

void PlannedSplit::require_unchanged(size_t first, size_t end) {
  const auto check = [this](const io::Entry& planned) {
    run_.io().check_cancelled();
    const std::string path = from_anywhere(plan_.made_in, planned.path);
    const std::optional<io::Entry> now = run_.io().volume(path).stat(path);
    if (now && now->same_content(planned)) return;
    throw Error(Code::changed, path,
                now ? "has changed since the plan was made" : "is gone since the plan was made",
                "plan again");
  };
  if (first == end) return;
  const std::string& path = plan_.inputs[first].path;
  io::Context& context = run().io();
  context.pool_for(path).for_each("list", end - first, context.calls_at_once(path),
                                  [&](size_t at) { check(plan_.inputs[first + at]); });
}

Table& PlannedSplit::table() {
  if (table_) return *table_;
  require_unchanged(0, 1);
  Inputs inputs{.entries = plan_.inputs, .one_named_file = plan_.one_named_file};
  for (io::Entry& entry : inputs.entries) {
    inputs.given_paths.push_back(entry.path);
    entry.path = from_anywhere(plan_.made_in, entry.path);
  }
  table_.emplace(run_, std::move(inputs));
  if (plan_.earlier) table_->conform(plan_.earlier->form, plan_.earlier->where);
  return *table_;
}

PartNames PlannedSplit::names(const Cutting& cutting) {
  return {plan_.job.name_template, table().inputs(), cutting.codec(),
          plan_.earlier ? plan_.earlier->extension : std::nullopt};
}

void PlannedSplit::describe(Report& report) {
  run_.describe(report);
  caller_.tally().advance(0, report.bytes_read, 0);
}

}  // namespace cleave::engine

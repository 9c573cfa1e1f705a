#include "plan/planned_split.h"

#include <future>

#include "io/crew.h"
#include "io/text.h"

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
  constexpr unsigned round_trips_at_once = 32;
  io::Crew crew(end - first > 1 && io::is_url(plan_.inputs[first].path) ? round_trips_at_once : 0);
  for (size_t input = first; input < end;) {
    std::vector<std::future<void>> checks;
    for (; input < end && checks.size() < size_t{32} * round_trips_at_once; ++input)
      checks.push_back(crew.submit([&check, &planned = plan_.inputs[input]] { check(planned); }));
    for (std::future<void>& done : checks) done.get();
  }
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

// split --plan: decides what the tasks are, and reads next to nothing.
#include <fmt/core.h>

#include <algorithm>

#include "commands/commands.h"
#include "io/random_name.h"
#include "io/text.h"
#include "job/division/slices.h"
#include "job/plan/planned_split.h"
#include "paths.h"

namespace cleave::engine {
namespace {

std::string new_id() { return io::random_name(16); }

Inputs list_planned_inputs(Run& run, const Output& output, const std::string& plan_path) {
  Expansion expansion = output.expansion();
  expansion.details = true;
  expansion.is_output = [is_part = expansion.is_output, plan = canonical_of(run, plan_path)](
                            std::string_view path) { return path == plan || is_part(path); };
  Inputs inputs = list_inputs(run, expansion);
  if (inputs.has_pipe()) {
    throw Error(Code::usage, "--plan", "a pipe can be read only once, and by one process",
                "store it in a file first");
  }
  return inputs;
}

// 3456 gives 3000.
uint64_t round_down_to_one_digit(uint64_t number) {
  uint64_t unit = 1;
  while (number / unit >= 10) unit *= 10;
  return number - number % unit;
}

// All the ranges lie within the template's width, where a gap does not hide a part from --overwrite.
uint64_t reserve_numbers(const Plan& plan, const PartNames& names, bool compressed) {
  const uint64_t free = names.first_wide_number() - std::min(plan.first_number, names.first_wide_number());
  const uint64_t each = round_down_to_one_digit(free / plan.slices());
  const uint64_t likely_parts =
      compressed ? 0 : total_size(plan.inputs) / plan.slices() / plan.rule.size_bytes.value_or(UINT64_MAX);
  if (each <= likely_parts) {
    throw Error(Code::limit, "--name",
                fmt::format("on a store each task needs numbers of its own, and {} are too few", each),
                "make the numbers wider, as in --name '{stem}_{n:9}{ext}'");
  }
  return each;
}

void number_parts(Run& run, const Cutting& cutting, Output& output, Plan& plan) {
  const PartNames names = part_names(run.job(), cutting);
  plan.first_number = names.number_in(cutting.namer("", 0)).value_or(0);
  if (!plan.fixes_numbers() && !output.destination().can_rename())
    plan.numbers_per_task = reserve_numbers(plan, names, cutting.codec() != io::Codec::none);
}

Plan describe_job(Run& run, const Table& table, const std::string& plan_path) {
  Plan plan{.id = new_id(),
            .job = run.job(),
            .made_in = canonical_of(run, "."),
            .inputs = table.inputs().entries,
            .one_named_file = table.inputs().one_named_file};
  plan.job.output = from_anywhere(plan.made_in, adopted(run, plan.job.output));
  plan.job.manifest = from_anywhere(plan.made_in, adopted(run, plan.job.manifest));
  // With the underscore, no loader and no later job takes its files for data.
  const std::string name = fmt::format("_{}.{}", io::base_name(plan_path), plan.id);
  plan.work_folder = from_anywhere(plan.made_in, io::join_path(io::folder_of(plan_path), name));
  return plan;
}

size_t count_empty_slices(const Plan& plan) {
  size_t count = 0;
  for (size_t slice = 0; slice < plan.slices(); ++slice) {
    if (plan.bounds[slice] == plan.bounds[slice + 1]) ++count;
  }
  return count;
}

}  // namespace

Report make_plan(Run& run) {
  const Job& job = run.job();
  const std::string path = adopted(run, job.plan);
  Output output(run, Output::folder, new_id());
  Table table(run, list_planned_inputs(run, output, path));
  require_bytes(table);
  const Cutting cutting = output.prepare(table);
  require_few_enough(job, cutting.rule.parts.value_or(0));

  Plan plan = describe_job(run, table, path);
  plan.rule = cutting.rule;
  plan.earlier = cutting.earlier;
  slice_table(run, table, job.tasks.value_or(1), plan);
  number_parts(run, cutting, output, plan);
  store_plan(run, path, plan);

  Report report;
  table.describe(report);
  if (plan.scans) report.rounds.push_back({"scan", 0, plan.slices()});
  report.rounds.push_back({"write", plan.first_writer(), plan.slices()});
  const size_t empty_slices = count_empty_slices(plan);
  if (empty_slices != 0) {
    run.tally().note(fmt::format("the inputs can be divided among only {} of the {} tasks",
                                 plan.slices() - empty_slices, plan.slices()));
  }
  return report;
}

}  // namespace cleave::engine

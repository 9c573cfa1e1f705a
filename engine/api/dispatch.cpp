#include <chrono>

#include "cleave/cleave.hpp"
#include "commands/commands.h"
#include "job/validate.h"

namespace cleave {
namespace engine {
namespace {

Report dispatch(Run& run) {
  const io::Timed timed(run.io().profile(), {"set up and commit", true});
  switch (run.job().command) {
    case Command::split:
      return run.job().plan.empty() ? split(run) : make_plan(run);
    case Command::task:
      return task(run);
    case Command::commit:
      return commit(run);
    case Command::merge:
      return merge(run);
    case Command::compact:
      return compact(run);
    case Command::watch:
      return watch(run);
    case Command::count:
      return count(run);
    case Command::inspect:
      return inspect(run);
    case Command::verify:
      return run.job().manifest.empty() ? verify_against(run) : verify_manifest(run);
    case Command::gen:
      return gen(run);
    default:
      throw Error(Code::usage, "", "there is no such command");
  }
}

}  // namespace

Report run_job(const Job& job, const Harness& harness) {
  const auto started = std::chrono::steady_clock::now();
  validate(job);
  Run run(job, harness);
  Report report = dispatch(run);
  run.describe(report);
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  return report;
}

}  // namespace engine

Report run(const Job& job) { return engine::run_job(job, {}); }

std::string_view version() { return CLEAVE_VERSION; }

}  // namespace cleave

#include "run.h"

#include <strings.h>

#include <utility>

#include "machine.h"

namespace cleave::engine {
namespace {

simd::Kernel kernel_named(const std::string& name) {
  if (name == "auto") return simd::kernels().front();
  std::string known = "auto";
  for (const simd::Kernel& kernel : simd::kernels()) {
    if (strcasecmp(name.c_str(), std::string(kernel.name).c_str()) == 0) return kernel;
    known.append(", ").append(kernel.name);
  }
  throw Error(Code::usage, "--simd", "this CPU has no kernel '" + name + "'", "choose from " + known);
}

io::Settings io_settings(const Job& job, const Harness& harness) {
  return {.threads = job.tuning.threads != 0 ? job.tuning.threads : usable_cpus(),
          .backend = static_cast<io::Backend>(job.tuning.io),
          .emit = static_cast<io::Emit>(job.tuning.emit),
          .cancelled = job.cancelled,
          .faults = harness.faults,
          .profile = job.tuning.profile,
          .memory = io::MemoryBudget(job.tuning.memory_bytes != 0 ? job.tuning.memory_bytes
                                                                  : usable_memory_bytes() / 4)};
}

}  // namespace

Run::Run(Job job, const Harness& harness)
    : job_(std::move(job)),
      harness_(harness),
      kernel_(kernel_named(job_.tuning.simd)),
      io_(io_settings(job_, harness)),
      tally_(job_.on_progress) {
  if (job_.tuning.io == Tuning::Io::uring) io::uses_uring(io_.settings());
}

void Run::describe(Report& report) const {
  report.io = io::uses_uring(io_.settings()) ? "uring" : "posix";
  report.simd = kernel_.name;
  report.threads = threads();
  tally_.describe(report);
  if (io_.profile() == nullptr) return;
  for (const auto& [step, cpu_seconds] : io_.profile()->totals())
    report.profile.push_back({std::string(step.text), step.ordered, cpu_seconds});
}

}  // namespace cleave::engine

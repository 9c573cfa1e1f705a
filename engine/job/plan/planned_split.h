// A stored plan taken up again, by a task or by the commit.
#pragma once

#include "job/output/output.h"
#include "job/plan/files.h"

namespace cleave::engine {

// A local path as it reads from any folder. Links are left as they are.
std::string from_anywhere(const std::string& folder, const std::string& path);

class PlannedSplit {
 public:
  // `caller` is the task's or the commit's own run, which gives the tuning and the callbacks.
  PlannedSplit(Run& caller, const std::string& plan_path);

  const Plan& plan() const { return plan_; }
  const WorkFolder& work() const { return work_; }
  Run& run() { return run_; }

  // Throws Code::changed unless inputs [first, end) are as the plan found them.
  void require_unchanged(size_t first, size_t end);

  // Reads the start of the first input, as one machine would.
  Table& table();
  PartNames names(const Cutting& cutting);

  // Adds what run() has read and left out.
  void describe(Report& report);

 private:
  Run& caller_;
  const Plan plan_;
  const WorkFolder work_;
  Run run_;
  std::optional<Table> table_;
};

}  // namespace cleave::engine

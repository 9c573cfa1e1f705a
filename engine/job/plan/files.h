// The small files through which the processes of a plan pass on their results, on any volume.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "job/plan/plan.h"

namespace cleave::engine {

// Refuses to replace anything but an earlier plan.
void store_plan(Run& run, const std::string& path, const Plan& plan);
Plan load_plan(Run& run, const std::string& path);

// Each file here appears whole and never changes: of two attempts at a task, the first to finish counts.
class WorkFolder {
 public:
  WorkFolder(Run& run, const Plan& plan) : run_(run), plan_(plan) {}

  bool is_done(size_t task) const;
  // False if another attempt came first.
  bool store(size_t task, const std::string& result) const;

  // Each throws Code::not_found, naming the tasks, while its round is unfinished.
  std::vector<SliceSummary> summaries() const;
  std::vector<TaskReceipt> receipts() const;

  bool is_committed() const;
  void note_committed() const;

 private:
  std::string path_of(std::string_view name) const;
  bool holds(std::string_view name) const;
  template <class Document>
  std::vector<Document> results(size_t first_task, const char* advice) const;

  Run& run_;
  const Plan& plan_;
};

}  // namespace cleave::engine

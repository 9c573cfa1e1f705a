// --delete-source. The commit's record is a journal of the sources. It goes after the last of them, so the
// next run can finish one that was stopped anywhere.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "commands/compact/removal/checksums.h"
#include "commands/compact/removal/leftovers.h"
#include "io/commit.h"
#include "job/output/output.h"

namespace cleave::engine {

class SourceRemoval {
 public:
  // Comes before the output is taken, and locks the folder until it is destroyed. In a dry run it changes
  // nothing, and only reports.
  SourceRemoval(Run& run, const SourceTree& tree, const std::string& folder);

  // Finishes or undoes an earlier run. The output must have been taken, and the sources not yet listed.
  void recover();

  // Keeps those of the listed files that have rows to give now. One whose start an earlier run published
  // gets a resume_offset; if that was all of it, it is removed here.
  void choose(std::vector<io::Entry>& files);

  // Commits the parts, and then removes the sources, which are named as SourceTree::named has it.
  void commit(Output& output, std::span<const WrittenPart> parts, std::vector<io::Entry> sources,
              Report& report);

  // Adds the files that were removed or set aside. Once, at the end.
  void describe(Report& report);

 private:
  std::string source_name() const { return tree_.is_in_place() ? "" : tree_.canonical(); }
  bool take_back_if_partial(const CompactJournal& journal);
  void resume_leftovers(std::vector<io::Entry>& files);
  void drop_hard_links(std::vector<io::Entry>& files);
  CompactJournal journal_for(std::vector<io::Entry> sources);
  void finish(const CompactJournal& journal, std::string_view which);

  Run& run_;
  const SourceTree& tree_;
  std::string folder_;
  bool is_dry_;
  std::shared_ptr<void> lock_;
  io::Commit commit_;
  bool was_committed_;  // by an earlier run, whose journal is still there
  StateFile journal_;
  StateFile undo_mark_;
  Leftovers leftovers_;
  SourceChecksums checksums_;
  std::unordered_multimap<std::string, io::Entry> hard_links_;  // by the name that is read
  std::vector<std::string> removed_;
  std::vector<Error> set_aside_;
};

// For a run that does not remove sources, and so would copy some rows a second time.
void require_no_journal(Run& run, const std::string& folder);

}  // namespace cleave::engine

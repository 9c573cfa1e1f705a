// The durable record of sources whose rows were published, and which could not be removed.
#pragma once

#include <map>
#include <string>

#include "commands/compact/source_tree.h"
#include "commands/compact/state_file.h"

namespace cleave::engine {

class Leftovers {
 public:
  // Those of one source folder, as a journal names it, in one output folder.
  Leftovers(Run& run, const std::string& folder, const std::string& source);

  // False where there is no record.
  bool load();
  // Looks for each in the tree, and forgets those that are not there. True if that changed anything.
  bool find_again(const SourceTree& tree);

  const Leftover* find(std::string_view name) const;
  // Does nothing if a leftover already has that name.
  void add(Leftover leftover);
  bool forget(const std::string& name) { return by_name_.erase(name) != 0; }

  // The latest job that got as far as removing sources.
  const std::string& job() const { return job_; }
  void save(const std::string& job);
  void remove_if_empty();
  void clear_up() const { file_.clear_up(); }

 private:
  std::vector<Leftover> all() const;

  Run& run_;
  std::string source_;
  StateFile file_;
  std::string job_;
  std::map<std::string, Leftover, std::less<>> by_name_;
};

}  // namespace cleave::engine

// Which files in the watched folder are new, and which of those have landed.
#pragma once

#include <chrono>
#include <string>
#include <unordered_map>
#include <vector>

#include "commands/compact/source_tree.h"
#include "commands/watch/ledger.h"

namespace cleave::engine {

struct Arrivals {
  std::vector<io::Entry> fresh;    // never taken, in natural order
  std::vector<io::Entry> changed;  // since they were taken
};

// Lists the tree, and tells the ledger of taken files that have gone or come back.
Arrivals find_arrivals(const SourceTree& tree, Ledger& ledger);

// Remembers, from one look to the next, the files that are still waiting.
class Landing {
 public:
  // Keeps those of the fresh files that can be split now.
  std::vector<io::Entry> choose(Run& run, const SourceTree& tree, std::vector<io::Entry> fresh);

  // Leaves a chosen file out until it changes. False for any other path.
  bool set_aside(const std::string& path);

 private:
  struct Sighting {
    io::Entry entry;
    std::chrono::steady_clock::time_point steady_since;
    // How long it must be seen unchanged, even if its own time is old: copiers set that as they like.
    uint64_t trial_seconds = 0;
    bool is_set_aside = false;
  };

  Sighting sight(const Job& job, const io::Entry& file) const;

  std::unordered_map<std::string, Sighting> waiting_;
  bool has_looked_ = false;
};

}  // namespace cleave::engine

// What watch has done. Each change is durable before its call returns.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "commands/compact/state_file.h"

namespace cleave::engine {

class Ledger {
 public:
  // Reads the state in the output folder, which must be that of the same canonical source.
  Ledger(Run& run, const std::string& folder, const std::string& source);

  const WatchState& state() const { return state_; }
  void require_untouched() const { file_.require_untouched(); }

  // A round is about to be published.
  void begin_round(uint64_t number, const std::string& commit, Lineage lineage,
                   const std::optional<TableSchema>& table);
  void begin_undo();
  // Its files count as taken from here on.
  void record_published(bool owes_command);
  void end_round();

  // Files without a row, which make no round.
  void take(const std::vector<io::Entry>& files);
  // Sorts the taken files anew into those that are there and those that are not.
  void record_presence(std::vector<io::Entry> taken, std::vector<io::Entry> gone);

 private:
  OpenRound& round();
  void add_taken(const std::vector<io::Entry>& files);
  void save() { file_.write(to_text(state_)); }

  StateFile file_;
  WatchState state_;
};

}  // namespace cleave::engine

#include "commands/watch/ledger.h"

#include <utility>

#include "io/text.h"

namespace cleave::engine {

Ledger::Ledger(Run& run, const std::string& folder, const std::string& source)
    : file_(run, io::join_path(folder, ".cleave-watch-state")), state_{.source = source} {
  file_.clear_up();
  if (const std::optional<std::string> text = file_.read()) state_ = parse_watch_state(*text, file_.path());
  if (state_.source != source) {
    throw Error(Code::exists, file_.path(), "is the record of another folder, " + state_.source,
                "write somewhere else; or, if that folder has moved, correct \"source\" in this file");
  }
}

OpenRound& Ledger::round() {
  if (!state_.round) throw Error(Code::internal, file_.path(), "no round is under way");
  return *state_.round;
}

void Ledger::begin_round(uint64_t number, const std::string& commit, Lineage lineage,
                         const std::optional<TableSchema>& table) {
  if (table) state_.table = table;
  state_.commit = commit;
  state_.round = {number, RoundPhase::publish, std::move(lineage)};
  save();
}

void Ledger::begin_undo() {
  round().phase = RoundPhase::undo;
  save();
}

void Ledger::record_published(bool owes_command) {
  add_taken(std::exchange(round().lineage, {}).sources);
  state_.next_round = round().number + 1;
  round().phase = RoundPhase::then;
  if (!owes_command) state_.round.reset();
  save();
}

void Ledger::end_round() {
  state_.round.reset();
  save();
}

void Ledger::take(const std::vector<io::Entry>& files) {
  add_taken(files);
  save();
}

void Ledger::add_taken(const std::vector<io::Entry>& files) {
  state_.taken.insert(state_.taken.end(), files.begin(), files.end());
  // An unmounted folder looks empty. New files show that it is there, so what is missing has been removed.
  state_.gone.clear();
}

void Ledger::record_presence(std::vector<io::Entry> taken, std::vector<io::Entry> gone) {
  state_.taken = std::move(taken);
  state_.gone = std::move(gone);
  save();
}

}  // namespace cleave::engine

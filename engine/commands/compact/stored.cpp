#include "commands/compact/stored.h"

#include <algorithm>
#include <array>

#include "io/document.h"

// Each list of members is in its type's namespace, where the serialiser will look.
namespace cleave::io {

void cells(Entry& file, auto cell) {
  cell(file.path);
  cell(file.size_bytes);
  cell(file.modified_ns);
  cell(file.version);
}

}  // namespace cleave::io

namespace cleave::engine {

void cells(PublishedPart& part, auto cell) {
  cell(part.name);
  cell(part.size_bytes);
}

void fields(Lineage& lineage, auto field) {
  field("parts", lineage.parts);
  field("sources", lineage.sources);
}

void fields(CompactJournal& journal, auto field) {
  field("source", journal.source);
  field("job", journal.job);
  fields(journal.lineage, field);
  field("checksums", journal.checksums);
}

void fields(Leftover& leftover, auto field) {
  field("file", leftover.file);
  field("checksum", leftover.checksum);
  field("doubtful", leftover.is_doubtful);
  field("found", leftover.was_found);
}

void fields(LeftoverRecord& record, auto field) {
  field("source", record.source);
  field("job", record.job);
  field("leftovers", record.leftovers);
}

void fields(OpenRound& round, auto field) {
  constexpr std::array<std::string_view, 3> names = {"publish", "undo", "then"};
  std::string name(names.at(static_cast<size_t>(round.phase)));
  field("number", round.number);
  field("step", name);
  const auto* found = std::ranges::find(names, name);
  io::expect_stored(found != names.end());
  round.phase = static_cast<RoundPhase>(found - names.begin());
  fields(round.lineage, field);
}

void fields(WatchState& state, auto field) {
  field("source", state.source);
  field("next_round", state.next_round);
  field("table", state.table);
  field("commit", state.commit);
  field("round", state.round);
  field("taken", state.taken);
  field("gone", state.gone);
}

namespace {

constexpr io::DocumentFormat journal_format{
    "cleave-compact-journal", 2,
    "remove the sources whose rows are in the parts already, and then this file"};
constexpr io::DocumentFormat leftovers_format{
    "cleave-compact-leftovers", 1,
    "take the rows that are in the parts already out of the sources, and then remove this file"};
constexpr io::DocumentFormat state_format{"cleave-watch-state", 2,
                                          "restore it, or remove it to have every source split again"};

bool has_safe_names(const Lineage& lineage) {
  return std::ranges::all_of(lineage.sources, io::is_stored_name, &io::Entry::path) &&
         std::ranges::all_of(lineage.parts, io::is_stored_name, &PublishedPart::name);
}

}  // namespace

std::string to_text(const CompactJournal& journal) { return io::document_text(journal_format, journal); }
std::string to_text(const LeftoverRecord& record) { return io::document_text(leftovers_format, record); }
std::string to_text(const WatchState& state) { return io::document_text(state_format, state); }

CompactJournal parse_compact_journal(std::string_view text, const std::string& path) {
  return io::parse_document<CompactJournal>(journal_format, text, path, [](auto& journal, uint64_t version) {
    return has_safe_names(journal.lineage) &&
           (journal.checksums ? journal.checksums->size() == journal.lineage.sources.size() : version == 1);
  });
}

LeftoverRecord parse_leftover_record(std::string_view text, const std::string& path) {
  return io::parse_document<LeftoverRecord>(leftovers_format, text, path, [](auto& record, uint64_t) {
    return std::ranges::all_of(record.leftovers,
                               [](const Leftover& each) { return io::is_stored_name(each.file.path); });
  });
}

WatchState parse_watch_state(std::string_view text, const std::string& path) {
  return io::parse_document<WatchState>(state_format, text, path, [](auto& state, uint64_t) {
    return (!state.round || has_safe_names(state.round->lineage)) &&
           (!state.commit || io::is_stored_name(*state.commit));
  });
}

}  // namespace cleave::engine

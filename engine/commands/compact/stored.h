// What outlives a job: compact's journal and leftovers, and watch's state. docs/compact-and-watch.md gives
// their formats.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/source.h"
#include "table/schema.h"

namespace cleave::engine {

struct PublishedPart {
  std::string name;  // below the folder that was written
  uint64_t size_bytes = 0;
};

// The rows of these sources are in these parts.
struct Lineage {
  std::vector<io::Entry> sources;  // their paths below the source folder
  std::vector<PublishedPart> parts;
};

// The record of a commit that removes sources.
struct CompactJournal {
  std::string source;  // the canonical source folder; empty in place
  std::string job;     // tells this journal from any other
  Lineage lineage;
  std::optional<std::vector<uint64_t>> checksums;  // of each source's stored bytes; none in version 1
};

// A source that was not removed, though its first `file.size_bytes` are published.
struct Leftover {
  io::Entry file;
  std::optional<uint64_t> checksum;  // of those bytes
  bool is_doubtful = false;          // a file that matches may still be a new one
  bool was_found = false;            // a later run has matched a file to it
};

struct LeftoverRecord {
  std::string source;  // as in a journal
  std::string job;     // the latest that got as far as removing sources
  std::vector<Leftover> leftovers;
};

// What a round is about to do. Only a round from a state of version 1 reaches `undo`.
enum class RoundPhase { publish, undo, then };

// The latest round of a watch, until it is done.
struct OpenRound {
  uint64_t number = 0;
  RoundPhase phase = RoundPhase::publish;
  Lineage lineage;  // only version 1 lists the parts
};

struct WatchState {
  std::string source;  // the canonical source folder
  uint64_t next_round = 0;
  std::vector<io::Entry> taken;
  std::vector<io::Entry> gone;  // taken, and missed since the latest round
  std::optional<OpenRound> round;
  std::optional<std::string> commit;  // the id of the latest round's
  std::optional<TableSchema> table;   // of all the rounds
};

std::string to_text(const CompactJournal& journal);
std::string to_text(const LeftoverRecord& record);
std::string to_text(const WatchState& state);

// These throw Code::bad_data, naming `path`, for text that is damaged or of a later version.
CompactJournal parse_compact_journal(std::string_view text, const std::string& path);
LeftoverRecord parse_leftover_record(std::string_view text, const std::string& path);
WatchState parse_watch_state(std::string_view text, const std::string& path);

}  // namespace cleave::engine

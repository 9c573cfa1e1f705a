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

// The rows of these sources are in these parts.
struct Transfer {
  struct Part {
    std::string name;  // below the folder that was written
    uint64_t size_bytes = 0;
  };

  std::vector<io::Entry> sources;  // their paths below the source folder
  std::vector<Part> parts;
};

struct CompactJournal {
  std::string source;  // the canonical source folder; empty in place
  std::string job;     // tells this journal from any other
  Transfer transfer;
  std::vector<uint64_t> checksums;  // of each source's stored bytes; none in version 1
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

struct WatchState {
  // The latest round, until it is done.
  struct Round {
    enum class Step { publish, undo, then };  // what it is about to do

    uint64_t number = 0;
    Step step = Step::publish;
    Transfer transfer;
  };

  std::string source;  // the canonical source folder
  uint64_t next_round = 0;
  std::vector<io::Entry> taken;
  std::vector<io::Entry> gone;  // taken, and missed since the latest round
  std::optional<Round> round;
  std::optional<TableSchema> table;  // of all the rounds
};

std::string to_text(const CompactJournal& journal);
std::string to_text(const LeftoverRecord& record);
std::string to_text(const WatchState& state);

// These throw Code::bad_data, naming `path`, for text that is damaged or of a later version.
CompactJournal parse_compact_journal(std::string_view text, const std::string& path);
LeftoverRecord parse_leftover_record(std::string_view text, const std::string& path);
WatchState parse_watch_state(std::string_view text, const std::string& path);

}  // namespace cleave::engine

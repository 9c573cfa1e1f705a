#include "commands/compact/stored.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "cleave/error.hpp"
#include "job/json_fields.h"

namespace cleave::engine {
namespace {

struct StoredFormat {
  std::string_view name;
  uint64_t version;  // the one that is written; all earlier ones are read
};

constexpr StoredFormat journal_format{"cleave-compact-journal", 2};
constexpr StoredFormat leftovers_format{"cleave-compact-leftovers", 1};
constexpr StoredFormat state_format{"cleave-watch-state", 1};
constexpr size_t checksum_digits = 16;
constexpr std::array<std::string_view, 3> step_names = {"publish", "undo", "then"};

// JSON holds only UTF-8, so other bytes become %XX, and with them all that JSON would have to escape.
std::string quote(std::string_view bytes) {
  const auto needs_escape = [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; };
  return '"' + io::percent_encode(bytes, needs_escape) + '"';
}

std::string item_text(const io::Entry& file) {
  return fmt::format("[{}, {}, {}, {}]", quote(file.path), file.size_bytes, file.modified_ns,
                     quote(file.version));
}

std::string item_text(const Transfer::Part& part) {
  return fmt::format("[{}, {}]", quote(part.name), part.size_bytes);
}

std::string item_text(uint64_t checksum) { return fmt::format("\"{:0{}x}\"", checksum, checksum_digits); }

std::string item_text(const Leftover& leftover) {
  return fmt::format(R"({{"file": {}, "checksum": {}, "doubtful": {}, "found": {}}})",
                     item_text(leftover.file), leftover.checksum ? item_text(*leftover.checksum) : "null",
                     leftover.is_doubtful, leftover.was_found);
}

// Straight to text: a tree of a million files would take many times the memory.
template <class Item>
std::string list_text(const std::vector<Item>& items) {
  std::string text = "[";
  for (const Item& item : items) text.append(text.size() == 1 ? "\n  " : ",\n  ").append(item_text(item));
  return text + ']';
}

std::string transfer_text(const Transfer& transfer) {
  return fmt::format("\"parts\": {},\n \"sources\": {}", list_text(transfer.parts),
                     list_text(transfer.sources));
}

std::string document_text(const StoredFormat& format, const std::string& source, const std::string& fields) {
  return fmt::format("{{\"format\": \"{}\", \"version\": {},\n \"source\": {},\n {}}}\n", format.name,
                     format.version, quote(source), fields);
}

void expect(bool holds) {
  if (!holds) throw std::invalid_argument("unexpected value");
}

std::string read_bytes(const Json& value) {
  const auto& text = value.get_ref<const std::string&>();
  std::string bytes = io::percent_decode(text);
  const auto escapes = static_cast<size_t>(std::ranges::count(text, '%'));
  expect(bytes.size() + 2 * escapes == text.size());
  return bytes;
}

// Files are removed by these names, so none may lead out of its folder.
std::string read_name(const Json& value) {
  std::string name = read_bytes(value);
  expect(!name.empty() && ('/' + name + '/').find("/../") == std::string::npos &&
         name.find('\0') == std::string::npos);
  return name;
}

const Json& as_list(const Json& value) {
  expect(value.is_array());
  return value;
}

io::Entry read_file(const Json& file) {
  return {read_name(file.at(0)), file.at(1).get<uint64_t>(), file.at(2).get<int64_t>(),
          read_bytes(file.at(3))};
}

std::vector<io::Entry> read_files(const Json& list) {
  std::vector<io::Entry> files;
  for (const Json& file : as_list(list)) files.push_back(read_file(file));
  return files;
}

uint64_t read_checksum(const Json& value) {
  const std::string digits = read_bytes(value);
  expect(digits.size() == checksum_digits &&
         digits.find_first_not_of("0123456789abcdef") == std::string::npos);
  return std::stoull(digits, nullptr, 16);
}

Transfer read_transfer(const Json& fields) {
  Transfer transfer{.sources = read_files(fields.at("sources"))};
  for (const Json& part : as_list(fields.at("parts"))) {
    transfer.parts.push_back({read_name(part.at(0)), part.at(1).get<uint64_t>()});
  }
  return transfer;
}

CompactJournal read_journal(const Json& fields) {
  CompactJournal journal{read_bytes(fields.at("source")), read_bytes(fields.at("job")),
                         read_transfer(fields)};
  if (fields.at("version").get<uint64_t>() == 1) return journal;
  for (const Json& value : as_list(fields.at("checksums"))) journal.checksums.push_back(read_checksum(value));
  expect(journal.checksums.size() == journal.transfer.sources.size());
  return journal;
}

LeftoverRecord read_leftovers(const Json& fields) {
  LeftoverRecord record{read_bytes(fields.at("source")), read_bytes(fields.at("job"))};
  for (const Json& item : as_list(fields.at("leftovers"))) {
    const Json& checksum = item.at("checksum");
    record.leftovers.push_back({read_file(item.at("file")),
                                checksum.is_null() ? std::nullopt : std::optional(read_checksum(checksum)),
                                item.at("doubtful").get<bool>(), item.at("found").get<bool>()});
  }
  return record;
}

WatchState read_state(const Json& fields) {
  WatchState state{read_bytes(fields.at("source")), fields.at("next_round").get<uint64_t>(),
                   read_files(fields.at("taken")), read_files(fields.at("gone"))};
  if (fields.contains("table")) from_stored(fields.at("table"), state.table);
  if (const Json& round = fields.at("round"); !round.is_null()) {
    const auto* step = std::ranges::find(step_names, read_bytes(round.at("step")));
    expect(step != step_names.end());
    state.round = {round.at("number").get<uint64_t>(),
                   static_cast<WatchState::Round::Step>(step - step_names.begin()), read_transfer(round)};
  }
  return state;
}

template <class Stored>
Stored parse(std::string_view text, const std::string& path, const StoredFormat& format,
             Stored (*read)(const Json&), const char* advice) {
  try {
    const Json fields = Json::parse(text);
    expect(read_bytes(fields.at("format")) == format.name);
    if (const auto version = fields.at("version").get<uint64_t>(); version == 0 || version > format.version) {
      throw Error(
          Code::bad_data, path,
          fmt::format("has format version {}, and this cleave reads up to {}", version, format.version),
          "use the cleave that wrote it");
    }
    return read(fields);
  } catch (const Json::exception&) {
    throw Error(Code::bad_data, path, "is damaged", advice);
  } catch (const std::invalid_argument&) {
    throw Error(Code::bad_data, path, "is damaged", advice);
  }
}

}  // namespace

std::string to_text(const CompactJournal& journal) {
  return document_text(journal_format, journal.source,
                       fmt::format("\"job\": {},\n {},\n \"checksums\": {}", quote(journal.job),
                                   transfer_text(journal.transfer), list_text(journal.checksums)));
}

std::string to_text(const LeftoverRecord& record) {
  return document_text(
      leftovers_format, record.source,
      fmt::format("\"job\": {},\n \"leftovers\": {}", quote(record.job), list_text(record.leftovers)));
}

std::string to_text(const WatchState& state) {
  std::optional<TableSchema> table = state.table;
  const std::string round =
      state.round ? fmt::format("{{\"number\": {}, \"step\": \"{}\",\n {}}}", state.round->number,
                                step_names.at(static_cast<size_t>(state.round->step)),
                                transfer_text(state.round->transfer))
                  : "null";
  return document_text(
      state_format, state.source,
      fmt::format("\"next_round\": {},\n {}\"round\": {},\n \"taken\": {},\n \"gone\": {}", state.next_round,
                  table ? "\"table\": " + to_stored(table).dump() + ",\n " : "", round,
                  list_text(state.taken), list_text(state.gone)));
}

CompactJournal parse_compact_journal(std::string_view text, const std::string& path) {
  return parse(text, path, journal_format, read_journal,
               "remove the sources whose rows are in the parts already, and then this file");
}

LeftoverRecord parse_leftover_record(std::string_view text, const std::string& path) {
  return parse(text, path, leftovers_format, read_leftovers,
               "take the rows that are in the parts already out of the sources, and then remove this file");
}

WatchState parse_watch_state(std::string_view text, const std::string& path) {
  return parse(text, path, state_format, read_state,
               "restore it, or remove it to have every source split again");
}

}  // namespace cleave::engine

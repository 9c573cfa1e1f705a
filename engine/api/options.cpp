#include "cleave/options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <initializer_list>
#include <string>

#include "api/quantities.h"
#include "formats/separators.h"

namespace cleave {
namespace {

using enum Command;
using engine::parse_count;
using engine::parse_size;

constexpr uint32_t any_of(std::initializer_list<Command> list) {
  uint32_t bits = 0;
  for (const Command command : list) bits |= 1U << static_cast<unsigned>(command);
  return bits;
}

constexpr uint32_t cutting = any_of({split, compact, watch});
constexpr uint32_t copying = cutting | any_of({merge});
constexpr uint32_t writing = copying | any_of({gen});
constexpr uint32_t listing = any_of({split, merge, count, inspect, verify});
constexpr uint32_t reading = copying | listing;
constexpr uint32_t all = UINT32_MAX;

// The position of `value` among the choices "a|b|c".
int choice(std::string_view value, std::string_view choices) {
  const std::vector<std::string_view> names = engine::split_at(choices, '|');
  const auto found = std::ranges::find(names, value);
  if (found != names.end()) return static_cast<int>(found - names.begin());
  throw Error(Code::usage, "", fmt::format("'{}' is not one of {}", value, choices));
}

// A shell leaves \t and \x01 as they are typed.
std::string unescaped(std::string_view value) {
  if (value == "tab") return "\t";
  std::string bytes;
  while (!value.empty()) {
    unsigned char byte = 0;
    const bool is_hex = value.size() >= 4 && value.starts_with("\\x") &&
                        std::from_chars(value.data() + 2, value.data() + 4, byte, 16).ptr == value.data() + 4;
    const bool is_tab = value.starts_with("\\t");
    bytes += is_hex ? static_cast<char>(byte) : is_tab ? '\t' : value[0];
    value.remove_prefix(is_hex ? 4 : is_tab ? 2 : 1);
  }
  if (bytes.find('\0') != std::string::npos) throw Error(Code::usage, "", "cannot hold NUL");
  return bytes;
}

char character(std::string_view value) {
  if (value == "none") return Format::none;
  if (const std::string bytes = unescaped(value); bytes.size() == 1) return bytes[0];
  throw Error(Code::usage, "", fmt::format("'{}' is not one byte", value),
              R"(give one character, \xNN or none)");
}

void set_delimiter(Job& job, std::string_view value) {
  const std::string bytes = unescaped(value);
  const bool is_long = bytes.size() > 1 && value != "none";
  job.format.long_delimiter = is_long ? bytes : "";
  job.format.delimiter = is_long ? std::nullopt : std::optional(character(value));
}

void set_escape(Job& job, std::string_view value) {
  job.format.escapes_only_in_quotes = value == "spark";
  job.format.escape = value == "spark" ? '\\' : character(value);
}

int small_count(std::string_view value) {
  return static_cast<int>(std::min<uint64_t>(parse_count(value), INT32_MAX));
}

Compression compression(std::string_view value) {
  const size_t colon = value.find(':');
  Compression chosen{static_cast<Compression::Codec>(choice(value.substr(0, colon), "none|gzip|zstd"))};
  if (colon != std::string_view::npos) chosen.level = small_count(value.substr(colon + 1));
  return chosen;
}

void add_columns(Job& job, std::string_view value) {
  for (const std::string_view column : engine::split_at(value, ',')) job.by.emplace_back(column);
}

// clang-format off
constexpr CommandInfo command_table[] = {
  {split, "split", "INPUT... -o DIR --rows N | --size S | --parts N | --by COLUMNS | --for TARGET",
   "Cut one table, from one file or many, into parts"},
  {merge, "merge", "INPUT... [-o FILE]", "Join many files into one, with one header"},
  {compact, "compact", "DIR -o DIR [--size S | --for TARGET] [--delete-source]",
   "Rewrite the small files in each folder of a tree as large parts"},
  {watch, "watch", "DIR -o DIR --rows N | --size S | --parts N | --by COLUMNS | --for TARGET [--then COMMAND]",
   "Split the files that land in a folder, round after round"},
  {count, "count", "INPUT...", "Print the number of data rows"},
  {inspect, "inspect", "INPUT...", "Show the dialect, the header, the rows, and what would trip a loader"},
  {verify, "verify", "INPUT... --against INPUT... | --manifest FILE",
   "Check that two tables have the same columns and records, or that parts match their manifest"},
  {task, "task", "PLAN NUMBER", "Run one task of a plan that split --plan has made"},
  {commit, "commit", "PLAN", "Publish the parts that a plan's tasks have staged"},
  {gen, "gen", "--rows N [-o FILE]", "Write seeded sample data"},
};

constexpr Option option_table[] = {
  {"Cuts", "rows", "N", cutting | any_of({gen}), "Data rows in each part: 2000000, 2_000_000 or 2M",
   [](Job& j, std::string_view v) { j.rule.rows = parse_count(v); }},
  {"Cuts", "size", "SIZE", cutting, "Most bytes in a part as stored: 250MB, 256MiB",
   [](Job& j, std::string_view v) { j.rule.size_bytes = parse_size(v); }},
  {"Cuts", "parts", "N", cutting, "This many parts of about equal size",
   [](Job& j, std::string_view v) { j.rule.parts = parse_count(v); }},
  {"Cuts", "by", "COLUMNS", any_of({split, watch}),
   "A folder column=value/ for each value; names or positions from 1, with commas between", add_columns},
  {"Cuts", "drop-key", "", any_of({split, watch}), "Leave the --by columns out of the parts",
   [](Job& j, std::string_view) { j.drop_key = true; }},
  {"Cuts", "for", "TARGET", copying,
   "Suit snowflake, synapse:DW6000c, redshift:SLICES, bigquery, spark or athena, and show the load statement",
   [](Job& j, std::string_view v) { j.target = v; }},
  {"Cuts", "max-parts", "N", cutting, "Raise the limits of 1,000,000 parts and 100,000 --by folders",
   [](Job& j, std::string_view v) { j.max_parts = parse_count(v); }},

  {"Output", "output", "PATH", writing, "The folder for parts; for merge and gen the one file, by default standard output",
   [](Job& j, std::string_view v) { j.output = v; }, 'o'},
  {"Output", "name", "TEMPLATE", cutting, "Names of the parts; {stem}_{n}{ext} by default, and {n:3} sets the width",
   [](Job& j, std::string_view v) { j.name_template = v; }},
  {"Output", "compress", "CODEC", writing, "gzip[:LEVEL], zstd[:LEVEL] or none; by default, as the output's suffix says",
   [](Job& j, std::string_view v) { j.compression = compression(v); }},
  {"Output", "overwrite", "", any_of({split, merge, compact, gen}), "Replace existing output, stale parts included",
   [](Job& j, std::string_view) { j.overwrite = true; }},
  {"Output", "append", "", any_of({split, compact}), "Number on from the existing parts",
   [](Job& j, std::string_view) { j.append = true; }},
  {"Output", "no-sync", "", any_of({split, merge, compact, gen}), "Do not wait for stable storage",
   [](Job& j, std::string_view) { j.sync = false; }},
  {"Output", "dry-run", "", any_of({split, merge, compact}), "List the parts and write nothing",
   [](Job& j, std::string_view) { j.dry_run = true; }},
  {"Output", "manifest", "FILE", copying | any_of({verify}),
   "The list of parts, with their rows, sizes and checksums; written last, and checked by verify",
   [](Job& j, std::string_view v) { j.manifest = v; }},
  {"Output", "filter", "COMMAND", any_of({split}), "Pipe each part to a shell command, with its name in $FILE",
   [](Job& j, std::string_view v) { j.filter = v; }},
  {"Output", "drop-header", "", copying | any_of({verify}), "Take the first record for a header, and leave it out of the output",
   [](Job& j, std::string_view) { j.drop_header = true; }},
  {"Output", "keep-title", "", copying, "Repeat the first input's title and comment lines in each part",
   [](Job& j, std::string_view) { j.format.keep_title = true; }},
  {"Output", "line-end", "lf|crlf", copying, "The line end to write; by default that of the first record",
   [](Job& j, std::string_view v) { j.format.line_end = static_cast<Format::LineEnd>(choice(v, "lf|crlf")); }},
  {"Output", "source-column", "NAME", copying | any_of({verify}), "Add a last column with each row's file",
   [](Job& j, std::string_view v) { j.source_column = v; }},
  {"Output", "seed", "N", any_of({gen}), "Choose other sample data",
   [](Job& j, std::string_view v) { j.seed = parse_count(v); }},

  {"Clusters", "plan", "FILE", any_of({split}), "Write only a plan, for cleave task and cleave commit to carry out",
   [](Job& j, std::string_view v) { j.plan = v; }},
  {"Clusters", "tasks", "N", any_of({split}), "The tasks in each round of the plan",
   [](Job& j, std::string_view v) { j.tasks = parse_count(v); }},

  {"Inputs", "against", "INPUT", any_of({verify}), "The other table: this input, and all that follow",
   [](Job& j, std::string_view v) { j.against.emplace_back(v); }},
  {"Inputs", "files-from", "FILE", listing, "Read more inputs from FILE (- is standard input), one a line",
   [](Job& j, std::string_view v) { j.files_from = v; }},
  {"Inputs", "from", "COMMAND", listing, "Read the output of a shell command instead of inputs, and fail unless it exits 0",
   [](Job& j, std::string_view v) { j.from = v; }},
  {"Inputs", "include", "GLOB", reading, "From folders and globs, take only matching files; may be repeated",
   [](Job& j, std::string_view v) { j.include.emplace_back(v); }},
  {"Inputs", "exclude", "GLOB", reading, "From folders and globs, leave out matching files; may be repeated",
   [](Job& j, std::string_view v) { j.exclude.emplace_back(v); }},
  {"Inputs", "union", "", reading, "Take all columns of all inputs, leaving missing cells empty",
   [](Job& j, std::string_view) { j.union_columns = true; }},
  {"Inputs", "no-folder-columns", "", listing | any_of({watch}), "Add no columns for the key=value folders that inputs lie in",
   [](Job& j, std::string_view) { j.format.folder_columns = false; }},

  {"Landing", "delete-source", "", any_of({compact}), "Remove each source once its rows are published; implies --append",
   [](Job& j, std::string_view) { j.delete_source = true; }},
  {"Landing", "settle", "SECONDS", any_of({compact, watch}), "For watch and --delete-source, pass over files changed this recently; 60 by default",
   [](Job& j, std::string_view v) { j.settle_seconds = parse_count(v); }},
  {"Landing", "ready", "NAME", any_of({watch}), "Wait instead for a marker file of this name, such as _SUCCESS",
   [](Job& j, std::string_view v) { j.ready_marker = v; }},
  {"Landing", "then", "COMMAND", any_of({watch}), "Run a shell command after each round, with its folder in $DIR",
   [](Job& j, std::string_view v) { j.then_command = v; }},
  {"Landing", "once", "", any_of({watch}), "Do one round and exit, as from cron",
   [](Job& j, std::string_view) { j.once = true; }},
  {"Landing", "poll", "SECONDS", any_of({watch}), "The pause between looks at the folder; 5 by default",
   [](Job& j, std::string_view v) { j.poll_seconds = parse_count(v); }},

  {"Format", "format", "csv|lines|jsonl", reading, "lines and jsonl have no quotes and no header",
   [](Job& j, std::string_view v) { j.format.kind = static_cast<Format::Kind>(choice(v, "csv|lines|jsonl")); }},
  {"Format", "delimiter", "TEXT", reading, "Up to 8 bytes, such as ~|~ or \\x01, or tab or none; by default found in the file",
   set_delimiter, 'd'},
  {"Format", "quote", "CHAR", reading, "A character or none; \" by default",
   [](Job& j, std::string_view v) { j.format.quote = character(v); }},
  {"Format", "escape", "CHAR", reading, "A character that protects the next byte; spark is a backslash that does so only inside quotes",
   set_escape},
  {"Format", "header", "", reading, "The first record is a header",
   [](Job& j, std::string_view) { j.format.header = true; }},
  {"Format", "no-header", "", reading, "The first record is data",
   [](Job& j, std::string_view) { j.format.header = false; }},
  {"Format", "header-rows", "N", reading, "The header is N records, such as names and then units",
   [](Job& j, std::string_view v) { j.format.header_rows = parse_count(v); }},
  {"Format", "skip", "N", reading, "Leave out the first N lines of each input",
   [](Job& j, std::string_view v) { j.format.skip_lines = parse_count(v); }},
  {"Format", "skip-last", "N", reading, "Leave out the last N records of each input",
   [](Job& j, std::string_view v) { j.format.skip_last_records = parse_count(v); }},
  {"Format", "drop-empty", "", reading, "Leave out rows of nothing but delimiters",
   [](Job& j, std::string_view) { j.format.drop_empty = true; }},
  {"Format", "ragged", "", reading, "Accept rows with another number of cells than the table",
   [](Job& j, std::string_view) { j.format.ragged = true; }},
  {"Format", "encoding", "NAME", reading, "Convert from this encoding (see iconv -l) to UTF-8; none passes any mix of encodings",
   [](Job& j, std::string_view v) { j.format.encoding = v; }},
  {"Format", "max-record", "SIZE", reading, "The longest record to accept; 128MiB by default",
   [](Job& j, std::string_view v) { j.format.max_record_bytes = parse_size(v); }},

  {"Tuning", "threads", "N", all, "By default, the CPUs that affinity and the cgroup allow",
   [](Job& j, std::string_view v) { j.tuning.threads = static_cast<unsigned>(small_count(v)); }},
  {"Tuning", "memory", "SIZE", all, "The budget for buffers; by default a quarter of what the machine and the cgroup have",
   [](Job& j, std::string_view v) { j.tuning.memory_bytes = parse_size(v); }},
  {"Tuning", "profile", "", all, "Say where the CPU time went, and which steps run in order",
   [](Job& j, std::string_view) { j.tuning.profile = true; }},
  {"Tuning", "io", "auto|uring|posix", all, "How to read local files",
   [](Job& j, std::string_view v) { j.tuning.io = static_cast<Tuning::Io>(choice(v, "auto|uring|posix")); }},
  {"Tuning", "emit", "auto|splice|write|clone", all, "How to fill local parts",
   [](Job& j, std::string_view v) { j.tuning.emit = static_cast<Tuning::Emit>(choice(v, "auto|splice|write|clone")); }},
  {"Tuning", "simd", "KERNEL", all, "auto, scalar, or a target that this CPU has, such as AVX2",
   [](Job& j, std::string_view v) { j.tuning.simd = v; }},
};
// clang-format on

}  // namespace

std::span<const CommandInfo> commands() { return command_table; }
std::span<const Option> options() { return option_table; }

Command command_named(std::string_view name) {
  const auto* found = std::ranges::find(command_table, name, &CommandInfo::name);
  if (found != std::end(command_table)) return found->command;
  throw Error(Code::usage, "", fmt::format("there is no command '{}'", name), "see cleave --help");
}

void set_option(Job& job, std::string_view name, std::string_view value) {
  const std::string flag = fmt::format("--{}", name);
  const auto* option = std::ranges::find(option_table, name, &Option::name);
  if (option == std::end(option_table)) throw Error(Code::usage, flag, "there is no such flag");
  if (!option->is_for(job.command)) throw Error(Code::usage, flag, "this command does not take it");
  if (option->value.empty() != value.empty()) {
    throw Error(Code::usage, flag, value.empty() ? "needs a value" : "takes no value");
  }
  try {
    option->apply(job, value);
  } catch (const Error& error) {
    throw Error(Code::usage, flag, error.cause(), error.advice());
  }
}

}  // namespace cleave

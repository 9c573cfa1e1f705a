// What to do. Each field is one of the command's flags, which `cleave help COMMAND` describes.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace cleave {

enum class Command { split, merge, compact, count, inspect, verify, watch, gen, task, commit };

// How inputs are read. What is left unset is decided from each file.
struct Format {
  enum class Kind { csv, lines, jsonl };
  enum class LineEnd { lf, crlf };
  static constexpr char none = '\0';  // as a delimiter or a quote

  std::optional<Kind> kind;
  std::optional<char> delimiter;
  std::optional<char> quote;
  std::optional<char> escape;
  std::optional<bool> header;
  std::optional<uint64_t> skip_lines;
  uint64_t skip_last_records = 0;
  std::string encoding;             // "none": the bytes pass, whatever they are
  std::optional<LineEnd> line_end;  // of the output
  uint64_t max_record_bytes = uint64_t{128} << 20;

  std::string long_delimiter;  // of 2 to 8 bytes, instead of `delimiter`
  bool escapes_only_in_quotes = false;
  std::optional<uint64_t> header_rows;
  bool keep_title = false;
  bool drop_empty = false;
  bool ragged = false;
  bool folder_columns = true;
};

// Where to cut: at most one of the three.
struct Rule {
  std::optional<uint64_t> rows;
  std::optional<uint64_t> size_bytes;
  std::optional<uint64_t> parts;
};

struct Compression {
  enum class Codec { none, gzip, zstd };
  Codec codec = Codec::none;
  std::optional<int> level;
};

// None of these changes a byte of the output.
struct Tuning {
  enum class Io { automatic, uring, posix };
  enum class Emit { automatic, splice, write, clone };

  unsigned threads = 0;  // 0: the CPUs that affinity and the cgroup allow
  Io io = Io::automatic;
  Emit emit = Emit::automatic;
  std::string simd = "auto";
  uint64_t memory_bytes = 0;  // for buffers; 0: a quarter of what the machine and the cgroup have
  bool profile = false;       // fills in Report::profile
};

struct Progress {
  uint64_t rows = 0;
  uint64_t bytes = 0;              // read so far, after decoding
  std::optional<double> fraction;  // unknown for a pipe
};

class Error;
struct Report;

struct Job {
  Command command = Command::split;

  std::vector<std::string> inputs;
  std::string files_from;
  std::string from;  // a shell command whose output is the one input
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  Format format;

  bool union_columns = false;
  std::string source_column;
  bool drop_header = false;

  Rule rule;
  std::vector<std::string> by;
  bool drop_key = false;
  std::string target;  // --for
  std::optional<uint64_t> max_parts;

  std::string output;
  std::string name_template;
  std::optional<Compression> compression;
  std::string manifest;
  std::string filter;
  bool overwrite = false;
  bool append = false;
  bool sync = true;
  bool dry_run = false;

  std::vector<std::string> against;  // verify

  bool delete_source = false;  // compact
  uint64_t settle_seconds = 60;
  std::string ready_marker;  // watch
  std::string then_command;
  bool once = false;
  uint64_t poll_seconds = 5;

  std::string plan;  // split --plan
  std::optional<uint64_t> tasks;

  uint64_t seed = 1;  // gen

  Tuning tuning;

  // Both may be called on any of the job's threads; on_progress about ten times a second, one call at a time.
  std::function<void(const Progress&)> on_progress;
  std::function<bool()> cancelled;

  // watch calls these on the caller's thread: for each round that it has published, and for each error that
  // it carries on after. Without on_trouble, such an error ends the job.
  std::function<void(const Report&)> on_round;
  std::function<void(const Error&)> on_trouble;
};

}  // namespace cleave

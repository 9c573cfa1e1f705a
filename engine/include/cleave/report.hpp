// What a job did.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cleave/error.hpp"

namespace cleave {

struct PartReport {
  std::string path;
  uint64_t rows = 0;
  uint64_t bytes = 0;  // as stored
};

// Tasks of a plan that may run side by side, once those of the rounds before are done.
struct Round {
  std::string name;  // "scan" or "write"
  uint64_t first_task = 0;
  uint64_t tasks = 0;
};

struct ProfileStep {
  std::string name;
  bool ordered = false;  // it runs on one thread at a time
  double cpu_seconds = 0;
};

struct Report {
  uint64_t rows = 0;
  uint64_t inputs = 0;
  uint64_t bytes_read = 0;  // after decoding
  double seconds = 0;

  bool header = false;
  std::vector<std::string> columns;  // empty without a header
  std::optional<char> delimiter;     // if it is one byte
  std::string delimiter_text;        // of any length; empty for none
  std::optional<char> quote;
  bool crlf = false;

  std::vector<PartReport> parts;
  std::string load;           // the statement that loads the parts, under --for
  std::vector<Round> rounds;  // under --plan

  // Under --delete-source: the sources that were removed, or in a dry run would be.
  bool removes_sources = false;
  std::vector<std::string> removed;

  // Why each file was left where it is, with none of its rows in the parts. The command then exits with 3.
  std::vector<Error> set_aside;

  std::vector<ProfileStep> profile;  // under --profile, the busiest first

  // Each thing that was decided or left out, as a sentence. File names in them are as they are.
  std::vector<std::string> notes;

  std::string io;
  std::string simd;
  std::string emit;
  unsigned threads = 0;
};

// One line of JSON. Bytes that are not UTF-8 become U+FFFD.
CLEAVE_API std::string to_json(const Report& report);
CLEAVE_API std::string to_json(const Error& error);

}  // namespace cleave

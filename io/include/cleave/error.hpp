// The one error type of the library.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#define CLEAVE_API __attribute__((visibility("default")))

namespace cleave {

// The numbers are pinned: the C API returns them.
enum class Code {
  usage = 1,      // options that make no sense
  not_found = 2,  // an input that is missing or matches nothing
  io = 3,         // the file system or the store failed or refused
  bad_data = 4,   // input that cannot be read as it stands
  mismatch = 5,   // an input that does not fit the table, or a difference that verify found
  limit = 6,      // a record, a part or a number of parts past its limit
  exists = 7,     // output that is already there
  busy = 8,       // another job holds the output
  changed = 9,    // an input changed under the job
  command = 10,   // a --filter, --from or --then command failed
  cancelled = 11,
  internal = 12,  // out of memory, or a fault in cleave
};

struct Position {
  uint64_t record = 0;           // from 1, counting every record of the input, its header too
  std::optional<uint64_t> byte;  // from 0, in the decoded input
  uint64_t line = 0;             // on which the record starts, as an editor counts; 0 if not known
};

// what() reads "a.csv: record 41 (line 43, byte 3821): cause; advice", and is safe to show on a terminal.
class CLEAVE_API Error : public std::runtime_error {
 public:
  Error(Code code, std::string path, std::string cause, std::string advice = {}, Position position = {});

  Code code() const { return code_; }
  const std::string& path() const { return path_; }
  const std::string& cause() const { return cause_; }
  const std::string& advice() const { return advice_; }
  const Position& position() const { return position_; }

  // Code::command only: what a shell would show in $?, so 128 plus the number of a fatal signal.
  int exit_status() const { return exit_status_; }
  Error with_exit_status(int status) const {
    Error error = *this;
    error.exit_status_ = status;
    return error;
  }

  // Whether running the same job again, with nothing changed, may succeed.
  bool retry() const { return retry_; }
  Error permanent() const {
    Error error = *this;
    error.retry_ = false;
    return error;
  }

  // Where several inputs are bad: the errors of all but this one, in the order of the inputs.
  const std::vector<Error>& others() const { return others_; }
  Error with_others(std::vector<Error> others) const {
    Error error = *this;
    error.others_ = std::move(others);
    return error;
  }

 private:
  Code code_;
  std::string path_;
  std::string cause_;
  std::string advice_;
  Position position_;
  int exit_status_ = 0;
  bool retry_;
  std::vector<Error> others_;
};

// `text` with control characters and invalid UTF-8 spelled as \xNN, so that a terminal shows it as text.
CLEAVE_API std::string printable(std::string_view text);

}  // namespace cleave

#include "commands/compact/removal/resume.h"

#include <fmt/core.h>

#include "formats/cursor.h"
#include "table/inputs/inputs.h"

namespace cleave::engine {
namespace {

// The text in a file's first `stored_bytes`. It refers to `inputs`.
Cursor open_text(Run& run, const Inputs& inputs, uint64_t stored_bytes = io::unknown_size) {
  Cursor cursor(inputs.open(run, 0, 1, {.last_end = stored_bytes}));
  cursor.next_input();
  return cursor;
}

uint64_t text_size(Cursor cursor) {
  uint64_t size_bytes = 0;
  while (!cursor.at_input_end()) size_bytes += cursor.take(UINT64_MAX).size_bytes;
  return size_bytes;
}

Error overlap_error(const io::Entry& file, const Leftover& leftover, std::string_view cause) {
  const uint64_t size_bytes = leftover.file.size_bytes;
  return {Code::bad_data, file.path,
          fmt::format("grew after its first {} bytes were published, {}", size_bytes, cause),
          "check its last published row in the parts, put the header and the later rows in a new file, and "
          "remove this one"};
}

std::variant<uint64_t, NoNewRows, Error> find_row_after(Run& run, const io::Entry& file,
                                                        const Leftover& leftover) {
  const Inputs inputs{.entries = {file}};
  const uint64_t old_bytes = text_size(open_text(run, inputs, leftover.file.size_bytes));
  if (old_bytes == 0) return uint64_t{0};
  Cursor cursor = open_text(run, inputs);
  cursor.skip(old_bytes - 1);
  // The last old byte, a line end that may have come late, and one more.
  const std::string_view seam = cursor.peek(4).bytes;
  if (seam.size() <= 1) return NoNewRows{};
  const size_t line_end = seam.find_first_of("\r\n");
  if (line_end > 1) return overlap_error(file, leftover, "and the new bytes continue its last row");
  const size_t row = line_end + (seam.substr(line_end).starts_with("\r\n") ? 2 : 1);
  if (row == seam.size()) return NoNewRows{};
  if (run.job().format.skip_last_records != 0) {
    return overlap_error(file, leftover, "so what --skip-last left out was not its end");
  }
  return old_bytes - 1 + row;
}

}  // namespace

std::variant<uint64_t, NoNewRows, Error> find_new_rows(Run& run, const io::Entry& file,
                                                       const Leftover& leftover) {
  if (leftover.is_doubtful) {
    return Error(
        Code::bad_data, file.path,
        fmt::format("may be a source of an earlier run, which published its first {} bytes",
                    leftover.file.size_bytes),
        "if the parts hold those rows, take them out of this file or remove it; if they are new, rename it");
  }
  if (file.size_bytes == leftover.file.size_bytes) return NoNewRows{};
  try {
    return find_row_after(run, file, leftover);
  } catch (const Error& error) {
    if (error.code() != Code::bad_data) throw;
    return error;
  }
}

bool has_several_lines(Run& run, const io::Entry& file, uint64_t stored_bytes) {
  const Inputs inputs{.entries = {file}};
  Cursor cursor = open_text(run, inputs, stored_bytes);
  const Cursor::Head head = cursor.peek(io::MiB);
  return !head.whole || head.bytes.find('\n') < head.bytes.size() - 1;
}

}  // namespace cleave::engine

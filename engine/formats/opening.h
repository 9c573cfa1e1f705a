// Reads the start of one input: its dialect, its header, and whatever else stands before its rows.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cleave/job.hpp"
#include "formats/cursor.h"
#include "formats/delimited/header/header.h"

namespace cleave::engine {

// All that comes before an input's first row.
struct Preamble {
  uint64_t size_bytes = 0;
  uint64_t records = 0;
  uint64_t lines = 0;
  uint64_t skipped_lines = 0;
  uint64_t title_lines = 0;
  uint64_t blank_lines = 0;
  uint64_t underlines = 0;
};

struct Opening {
  simd::Dialect dialect;
  Preamble preamble;
  bool bom = false;
  bool crlf = false;      // of the first record
  bool has_text = false;  // false: nothing but blank lines follows what was skipped
  size_t width = 1;
  size_t row_width = 1;        // what the rows below a header usually have
  bool has_row_names = false;  // they all have one cell more than it, and not for a closing delimiter

  std::vector<std::string> titles;                    // without their line ends
  std::vector<std::vector<std::string>> header_rows;  // the cells as written; none without a header
  std::vector<std::string> names;

  std::string start;  // what the dialect was decided on
  bool start_is_whole = false;

  Evidence evidence = Evidence::none;
  std::string first_row;         // as written; empty if there is none
  std::vector<ValueKind> kinds;  // of the columns
};

// What the other inputs of the table have shown.
struct Expectation {
  const simd::Dialect* dialect = nullptr;  // is tried first
  size_t width_without_header = 0;         // with that dialect's delimiter, it settles the matter
  // Recognises a header by its names, where its rows would not show it.
  std::function<bool(const std::vector<std::string>& names)> is_known_header;
  bool is_earlier_part = false;  // any row may stand under its header, so dashes are no underline
};

// As the line does in which Excel names the delimiter.
bool starts_with_sep(std::string_view line);

// The file's dialect with the quoting of `other`, if nothing at its start speaks against that.
std::optional<simd::Dialect> requoted(const Opening& opening, const simd::Dialect& other,
                                      simd::ScanFunction scan);

// `format.kind` must be set. Takes nothing from the cursor. Unless a flag says otherwise, the first record is
// read as a header if it is not plainly data: the caller must see to the evidence.
Opening read_opening(Cursor& cursor, const std::string& path, const Format& format,
                     const Expectation& expectation, simd::ScanFunction scan);

}  // namespace cleave::engine

// Reads the start of one input: its dialect, its header, and whatever else stands before its rows.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cleave/job.hpp"
#include "inputs/cursor.h"
#include "sniff/header.h"

namespace cleave::engine {

// All that comes before an input's first row.
struct Preamble {
  uint64_t size_bytes = 0;
  uint64_t records = 0;
  uint64_t skipped_lines = 0;
  uint64_t title_lines = 0;
  uint64_t blank_lines = 0;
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

  Evidence evidence = Evidence::only_text;
  std::vector<std::string> header_cells;  // as written; empty without a header
  std::vector<std::string> names;
  std::vector<ValueKind> kinds;  // of the columns, without a header
};

struct Expectation {
  bool header =
      false;  // a flag or the table implies one, so it is taken for granted unless it looks like data
  // Without one: the table's delimiter and width, which settle it wherever they fit.
  std::pair<std::optional<char>, size_t> rows;
  // Recognises a header by its names, where its rows would not show it.
  std::function<bool(const std::vector<std::string>& names)> is_known_header;
};

// As the line does in which Excel names the delimiter.
bool starts_with_sep(std::string_view line);

// `format.kind` must be set. Takes nothing from the cursor.
Opening read_opening(Cursor& cursor, const std::string& path, const Format& format,
                     const Expectation& expectation, simd::ScanFunction scan);

}  // namespace cleave::engine

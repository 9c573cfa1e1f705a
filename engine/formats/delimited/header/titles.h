// What stands above a table.
#pragma once

#include <optional>
#include <string_view>

#include "formats/delimited/sample.h"

namespace cleave::engine {

// How many leading rows have nothing but a first cell, if that.
size_t count_title_like(Rows rows);

// Whether the first row is so plainly a header that the lines above it may be left out as titles.
bool starts_a_table(Rows rows, const simd::Dialect& dialect);

// A row further down that looks more like the header than the first does, where that is no plain title.
std::optional<size_t> find_rival_header(Rows rows, const simd::Dialect& dialect);

// The lines at the start of a text that begin with #, and the blank lines among them.
struct Comments {
  size_t count = 0;
  size_t last_begin = 0;
  size_t end = 0;
  // The first is written as only a comment would be, as in "# Note", "##key=value" or "#Version: 1".
  bool is_marked = false;
};

Comments find_comments(std::string_view text);

// Just past the line that `at` is in, or the end of the text. A lone CR ends a line too.
size_t end_of_line(std::string_view text, size_t at);

}  // namespace cleave::engine

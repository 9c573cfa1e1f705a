#include "formats/delimited/header/titles.h"

#include <algorithm>

#include "formats/characters.h"
#include "formats/delimited/cells.h"
#include "formats/delimited/header/header.h"
#include "io/text.h"

namespace cleave::engine {
namespace {

constexpr size_t rows_searched = 32;

size_t filled_cells(const Row& row) {
  const auto is_filled = [](std::string_view cell) { return !trimmed(cell).empty() && cell != "\"\""; };
  return static_cast<size_t>(std::ranges::count_if(row.cells, is_filled));
}

bool is_marked_comment(std::string_view line) {
  const std::string_view rest(std::find_if_not(line.begin() + 1, line.end(), is_letter), line.end());
  return line.size() == 1 || line[1] == ' ' || line[1] == '#' || line[1] == '!' || rest.starts_with(": ");
}

}  // namespace

size_t count_title_like(Rows rows) {
  const auto is_title_like = [](const Row& row) {
    return filled_cells(row) == 0 || (filled_cells(row) == 1 && !trimmed(row.cells[0]).empty());
  };
  return static_cast<size_t>(std::ranges::find_if_not(rows, is_title_like) - rows.begin());
}

bool starts_a_table(Rows rows, const simd::Dialect& dialect) {
  if (rows.empty() || weigh_header(rows, dialect) != Evidence::header) return false;
  // Names alone may be one line of a list that happens to hold a comma.
  const auto is_as_wide = [&](const Row& row) { return row.cells.size() >= rows[0].cells.size(); };
  const auto wide = static_cast<size_t>(std::ranges::count_if(rows.subspan(1), is_as_wide));
  return wide != 0 &&
         wide * 2 >= rows.size() - 1 - static_cast<size_t>(std::ranges::count_if(rows, &Row::is_blank));
}

std::optional<size_t> find_rival_header(Rows rows, const simd::Dialect& dialect) {
  const size_t width = usual_width(rows);
  // A header may well leave its first column unnamed.
  size_t most_filled = filled_cells(rows.front()) + (trimmed(rows.front().cells[0]).empty() ? 1 : 0);
  for (size_t at = 1; at + 1 < std::min(rows.size(), rows_searched); ++at) {
    const Row& row = rows[at];
    const size_t filled = filled_cells(row);
    const bool stands_out = filled > most_filled || filled_cells(rows[at - 1]) == 0;
    most_filled = std::max(most_filled, filled);
    if (stands_out && row.cells.size() == width && filled > 1 && row.cells != rows.front().cells &&
        starts_a_table(rows.subspan(at), dialect) && !counts_up(row, dialect)) {
      return at;
    }
  }
  return std::nullopt;
}

Comments find_comments(std::string_view text) {
  Comments comments;
  for (size_t at = 0, end = 0; at < text.size() && (text[at] == '#' || text[at] == '\r' || text[at] == '\n');
       at = end) {
    end = end_of_line(text, at);
    if (text[at] != '#') continue;
    if (comments.count++ == 0)
      comments.is_marked = is_marked_comment(io::trimmed(text.substr(at, end - at), "\r\n"));
    comments.last_begin = at;
    comments.end = end;
  }
  return comments;
}

size_t end_of_line(std::string_view text, size_t at) {
  while (at < text.size() && text[at] != '\n' && text[at] != '\r') ++at;
  return std::min(text.size(), at + (text.substr(at).starts_with("\r\n") ? 2 : 1));
}

}  // namespace cleave::engine

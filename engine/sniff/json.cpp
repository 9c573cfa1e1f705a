#include "sniff/json.h"

#include <algorithm>

#include "cleave/error.hpp"
#include "inputs/file_name.h"
#include "io/text.h"
#include "table/cells.h"

namespace cleave::engine {

bool is_named_json_lines(const std::string& path) {
  const std::string extension = folded_name(take_name_apart(path).extension);
  return extension == ".jsonl" || extension == ".ndjson";
}

Format::Kind sniff_kind(Cursor& cursor, const std::string& path) {
  if (is_named_json_lines(path)) return Format::Kind::jsonl;
  std::string_view start = cursor.peek(4096).bytes;
  if (start.starts_with(io::utf8_bom)) start.remove_prefix(io::utf8_bom.size());
  const size_t line_end = std::min(start.find('\r'), start.find('\n'));
  const std::string_view line = trimmed(start.substr(0, line_end));
  if (line == "{" || line == "[" || line.starts_with("[{\"")) {
    throw Error(Code::bad_data, path, "this looks like a JSON document, whose lines are not records",
                "leave it out with --exclude, or say what it is with --format");
  }
  const bool opens_object = line.starts_with("{\"") || line.starts_with("{ \"");
  return opens_object && (line.ends_with('}') || line_end == std::string_view::npos) ? Format::Kind::jsonl
                                                                                     : Format::Kind::csv;
}

}  // namespace cleave::engine

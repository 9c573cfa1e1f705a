#include "formats/json_lines/detect.h"

#include <algorithm>

#include "cleave/error.hpp"
#include "formats/delimited/cells.h"
#include "formats/file_name.h"
#include "formats/separators.h"
#include "io/text.h"

namespace cleave::engine {
namespace {

constexpr size_t npos = std::string_view::npos;

std::string_view without_lead(std::string_view start) {
  if (start.starts_with(io::utf8_bom)) start.remove_prefix(io::utf8_bom.size());
  return start.substr(std::min(start.find_first_not_of(" \t\r\n"), start.size()));
}

bool opens_document(std::string_view line) { return line == "{" || line == "[" || line.starts_with("[{\""); }

Error json_document(const std::string& path) {
  return {Code::bad_data, path, "this looks like a JSON document, whose lines are not records",
          "turn it into JSON Lines first, as jq -c '.[]' does for an array, or leave it out with --exclude"};
}

// Just past the object or array that starts the line, or npos if it does not end there.
size_t end_of_value(std::string_view line) {
  size_t depth = 0;
  bool in_string = false;
  for (size_t at = 0; at < line.size(); ++at) {
    const char byte = line[at];
    if (in_string && byte == '\\') ++at;
    if (byte == '"') in_string = !in_string;
    if (in_string) continue;
    if (byte == '{' || byte == '[') ++depth;
    if ((byte == '}' || byte == ']') && --depth == 0) return at + 1;
  }
  return npos;
}

bool opens_value(std::string_view text) { return text.starts_with('{') || text.starts_with('['); }

}  // namespace

bool is_named_json_lines(const std::string& path) {
  const std::string extension = folded_name(take_name_apart(path).extension);
  return extension == ".jsonl" || extension == ".ndjson";
}

Format::Kind sniff_kind(Cursor& cursor, const std::string& path) {
  if (is_named_json_lines(path)) return Format::Kind::jsonl;
  const std::string_view start = without_lead(cursor.peek(4096).bytes);
  const size_t line_end = std::min(start.find('\r'), start.find('\n'));
  const std::string_view line = trimmed(start.substr(0, line_end));
  if (opens_document(line)) throw json_document(path);
  const bool opens_object = line.starts_with("{\"") || line.starts_with("{ \"");
  return opens_object && (line.ends_with('}') || line_end == npos) ? Format::Kind::jsonl : Format::Kind::csv;
}

void refuse_other_json(Cursor::Head head, size_t most_lines, const std::string& path) {
  std::string_view rest = without_lead(head.bytes);
  for (size_t number = 0; number < most_lines && !rest.empty(); ++number) {
    const char* begin = rest.data();
    const std::string_view line = io::trimmed(take_until(rest, "\n"));
    const auto position = [&] {
      return Position{.line = 1 + static_cast<uint64_t>(std::count(head.bytes.data(), begin, '\n'))};
    };
    if (line.starts_with('#') || line.starts_with("//") || line.starts_with("```"))
      throw Error(Code::bad_data, path, "this line is a comment or markup, not a JSON value",
                  "take it out, or pass --skip for lines at the top; --format lines keeps every line",
                  position());
    if (!opens_value(line)) continue;
    const size_t end = end_of_value(line);
    // Each line may be an array of objects, but then there are several.
    const bool is_alone = end == npos || (head.whole && io::trimmed(rest).empty());
    if (number == 0 && is_alone && opens_document(line)) throw json_document(path);
    if (end == npos || !opens_value(io::trimmed(line.substr(end), " \t,"))) continue;
    throw Error(Code::bad_data, path, "JSON values follow each other with no line break between them",
                "put each on a line of its own, as jq -c . does", position());
  }
}

}  // namespace cleave::engine

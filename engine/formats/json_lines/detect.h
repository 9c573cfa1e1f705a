// Tells JSON Lines from delimited text, and from JSON whose lines are not records.
#pragma once

#include <string>
#include <string_view>

#include "cleave/job.hpp"
#include "formats/cursor.h"

namespace cleave::engine {

bool is_named_json_lines(const std::string& path);

// csv or jsonl, by the name or else the first line. Throws for a JSON document.
Format::Kind sniff_kind(Cursor& cursor, const std::string& path);

// Throws if this start of a file of JSON Lines is a document, or has two values on one of its first lines.
void refuse_other_json(Cursor::Head head, size_t most_lines, const std::string& path);

}  // namespace cleave::engine

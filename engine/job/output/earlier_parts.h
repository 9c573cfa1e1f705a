// What an output folder already holds of the table that a job adds to it.
#pragma once

#include <optional>
#include <string>

#include "table/table.h"

namespace cleave::engine {

// Under --drop-header, this file beside the parts holds the header that they lack.
inline constexpr std::string_view dropped_header_name = ".cleave-header";

struct EarlierParts {
  TableSchema form;
  std::string where;                     // for messages
  std::optional<std::string> extension;  // that new parts should have too
  bool has_dropped_header = false;
};

void fields(EarlierParts& earlier, auto field) {
  fields(earlier.form, field);
  field("where", earlier.where);
  field("extension", earlier.extension);
  field("has_dropped_header", earlier.has_dropped_header);
}

// Goes by the first part in `folder`, or under --by in one of its folders. Nothing, if there is none.
std::optional<EarlierParts> find_earlier_parts(Run& run, const Table& table, const std::string& folder);

// What goes into that file.
std::string dropped_header_text(const Table& table);

}  // namespace cleave::engine

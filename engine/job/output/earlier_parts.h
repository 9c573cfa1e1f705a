// What an output folder already holds of the table that a job adds to it.
#pragma once

#include <optional>
#include <string>

#include "table/table.h"

namespace cleave::engine {

// This file beside the parts holds their schema, where they may not show it themselves.
inline constexpr std::string_view stored_schema_name = ".cleave-table";

struct EarlierParts {
  TableSchema form;
  std::string where;                     // for messages
  std::optional<std::string> extension;  // that new parts should have too
  bool has_stored_schema = false;
};

void fields(EarlierParts& earlier, auto field) {
  fields(earlier.form, field);
  field("where", earlier.where);
  field("extension", earlier.extension);
  field("has_stored_schema", earlier.has_stored_schema);
}

// Goes by the first part in `folder`, or under --by in one of its folders. Nothing, if there is none.
std::optional<EarlierParts> find_earlier_parts(Run& run, const Table& table, const std::string& folder);

// What goes into that file.
std::string stored_schema_text(const Table& table);

}  // namespace cleave::engine

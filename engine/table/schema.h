// How the parts of a table are written: what later parts in the same folder must keep to.
#pragma once

#include <string>
#include <vector>

#include "cleave/job.hpp"
#include "simd/scan.h"

namespace cleave::engine {

struct TableSchema {
  Format::Kind kind = Format::Kind::csv;
  simd::Dialect dialect;
  bool crlf = false;
  bool bom = false;
  bool writes_header = false;
  size_t width = 1;
  std::optional<bool> is_utf8;            // not known while all is ASCII
  std::vector<std::string> header_cells;  // as written, or as they would be; empty where no names are known
  // For each column, what the header's later rows say. Nothing, for a header of one row.
  std::optional<std::vector<std::string>> units;
};

void fields(simd::Dialect& dialect, auto field) {
  std::string delimiter(dialect.delimiter ? dialect.delimiter->text() : "");
  field("delimiter", delimiter);
  if (!delimiter.empty()) dialect.delimiter = simd::Delimiter(delimiter);
  field("quote", dialect.quote);
  field("escape", dialect.escape);
  field("escapes_only_in_quotes", dialect.escapes_only_in_quotes);
}

void fields(TableSchema& form, auto field) {
  field("kind", form.kind);
  fields(form.dialect, field);
  field("crlf", form.crlf);
  field("bom", form.bom);
  field("writes_header", form.writes_header);
  field("width", form.width);
  field("is_utf8", form.is_utf8);
  field("header_cells", form.header_cells);
  field("units", form.units);
}

}  // namespace cleave::engine

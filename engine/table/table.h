// Many inputs as one table: one dialect, one header, and how each input is made to fit them.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "inputs/cursor.h"
#include "inputs/inputs.h"
#include "sniff/opening.h"

namespace cleave::engine {

// How one input is read.
struct Layout {
  simd::Dialect dialect;
  Preamble preamble;
  size_t width = 1;
  size_t row_width = 1;        // what its rows usually have
  bool other_columns = false;  // not the table's columns in the table's order
  // Whether its records must be taken apart and put together again.
  bool rewrites_cells = false;
  // For each column that is written, and each --by column: the input's cell, or no_column.
  std::vector<size_t> cell_of_column;
  std::vector<size_t> cell_of_key;
};

// One input taken as it is stored: nothing is sniffed, decoded, dropped or added. Its lines have no limit, so
// a batch may begin and end inside one.
struct Raw {
  std::optional<char> terminator;  // none: the bytes are not even scanned
  uint64_t most_held_bytes = 0;  // an unfinished line waits for its end only while it is no longer than this
};

class Table {
 public:
  // Reads the start of the first input that has any text; under --union, of every input.
  Table(Run& run, Inputs inputs);
  Table(Run& run, Inputs inputs, const Raw& raw);

  const std::optional<Raw>& raw() const { return raw_; }

  const Inputs& inputs() const { return inputs_; }
  const std::string& path(size_t input) const {
    return inputs_.given_paths.empty() ? inputs_.entries[input].path : inputs_.given_paths[input];
  }
  bool has_bytes() const { return has_bytes_; }
  bool is_decoded() const { return is_decoded_; }  // going by the first input

  // The rest describes what is written.
  Format::Kind kind() const { return format_.kind.value_or(Format::Kind::csv); }
  const simd::Dialect& dialect() const { return dialect_; }
  std::string_view line_end() const { return crlf_ ? "\r\n" : "\n"; }
  bool has_bom() const { return first_.bom; }
  bool has_header() const { return !names_.empty(); }
  const std::string& header() const { return header_; }  // with its line end; empty if none is written
  std::string bom_and_header() const;
  const std::vector<std::string>& columns() const { return columns_; }
  size_t width() const { return written_.size() + (run_.job().source_column.empty() ? 0 : 1); }
  const std::vector<std::string>& key_names() const { return key_names_; }
  bool blank_lines_are_rows() const { return first_.width == 1 && names_.size() <= 1; }

  // How to read the input at whose start the cursor stands. Throws if it does not fit. Safe on any thread.
  std::shared_ptr<const Layout> fit(Cursor& cursor, size_t input) const;

  void describe(Report& report) const;

 private:
  struct KnownStart {
    std::string preamble;
    std::shared_ptr<const Layout> layout;
  };

  void read_openings();
  void unite(const Opening& opening, size_t input);
  void choose_keys();
  size_t find_key(const std::string& name) const;
  void choose_columns();
  void compose_header(bool recasts_cells);
  const char* describe_header() const;
  Opening read(Cursor& cursor, size_t input) const;

  std::shared_ptr<const Layout> recall(Cursor& cursor) const;
  void require_same_kind(Cursor& cursor, size_t input) const;
  bool starts_like_a_row(Cursor& cursor) const;
  void require_fit(const Opening& opening, size_t input) const;
  std::shared_ptr<const Layout> lay_out(const Opening& opening) const;

  Run& run_;
  Inputs inputs_;
  std::optional<Raw> raw_;
  Format format_;
  Opening first_;
  size_t first_input_ = 0;
  bool has_bytes_ = false;
  bool is_decoded_ = false;

  std::vector<std::string> names_;  // of all the columns that are read
  std::vector<std::string> header_cells_;
  std::vector<size_t> written_;  // positions among those
  std::vector<size_t> keys_;
  std::vector<std::string> key_names_;

  simd::Dialect dialect_;
  bool crlf_ = false;
  std::string header_;
  std::vector<std::string> columns_;

  std::shared_ptr<const Layout> bare_layout_;  // of an input that starts right at a row
  mutable std::mutex mutex_;
  mutable std::deque<KnownStart> known_starts_;
};

// Refuses a table of no bytes at all.
void require_bytes(const Table& table);

}  // namespace cleave::engine

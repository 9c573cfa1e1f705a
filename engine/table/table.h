// Many inputs as one table: one dialect, one header, and how each input is made to fit them.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "formats/cursor.h"
#include "formats/opening.h"
#include "table/columns.h"
#include "table/encodings.h"
#include "table/inputs/inputs.h"
#include "table/schema.h"

namespace cleave::engine {

// Cells from this index on are not in a record: they are Table::constants of its input.
inline constexpr size_t first_constant = SIZE_MAX / 2;

// Where a written column comes from. Columns that an input lacks are only counted, as there may be thousands.
struct CellSource {
  size_t cell = no_column;  // the input's cell, a constant, or no_column
  size_t empty_before = 0;  // columns between the source before and this one
};

// How one input is read.
struct Layout {
  simd::Dialect dialect;
  Preamble preamble;
  size_t width = 1;
  size_t row_width = 1;        // what its rows usually have
  bool other_columns = false;  // not the table's columns in the table's order
  // Whether its records must be taken apart and put together again.
  bool rewrites_cells = false;
  std::vector<CellSource> sources;  // in the order of the written columns, up to the last of them
  std::vector<size_t> cell_of_key;  // for each --by column: the input's cell, a constant, or no_column
  // Its header, if a typed column shows that a row with the same text must be a repeated header.
  std::vector<std::string> header_to_detect;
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
  Table(Run& run, std::shared_ptr<const Inputs> inputs);
  Table(Run& run, Inputs inputs) : Table(run, std::make_shared<const Inputs>(std::move(inputs))) {}
  Table(Run& run, Inputs inputs, const Raw& raw);

  const std::optional<Raw>& raw() const { return raw_; }

  const Inputs& inputs() const { return *inputs_; }
  const std::string& path(size_t input) const { return inputs_->path(input); }
  size_t first_input() const { return first_input_; }  // the first that has any text
  bool has_bytes() const { return has_bytes_; }
  bool has_text() const { return first_.has_text; }
  bool is_decoded() const { return is_decoded_; }  // going by the first input

  // The form of a part that an earlier job wrote. Nothing, if it is empty.
  std::optional<TableSchema> read_schema(const io::Entry& part) const;
  // Takes on the columns, order and dialect of earlier parts, or throws. `where` names them in a message.
  void conform(const TableSchema& earlier, const std::string& where);

  // Whether its parts alone may not show its schema to a later job.
  bool needs_stored_schema() const {
    return (run_.job().drop_header && has_header()) || header_rows_.size() > 1 ||
           (kind() == Format::Kind::csv && states_quoting());
  }

  // The rest describes what is written.
  TableSchema schema() const;
  Format::Kind kind() const { return format_.kind.value_or(Format::Kind::csv); }
  const simd::Dialect& dialect() const { return dialect_; }
  std::string_view line_end() const { return crlf_ ? "\r\n" : "\n"; }
  bool has_bom() const { return bom_; }
  bool has_header() const { return !names_.empty(); }
  // With its line ends, and under --keep-title with the titles. Empty if none is written.
  const std::string& header() const { return header_; }
  std::string bom_and_header() const;
  const std::vector<std::string>& columns() const { return columns_; }
  size_t width() const { return written_.size(); }
  const std::vector<std::string>& key_names() const { return key_names_; }

  // How to read the input at whose start the cursor stands. Throws if it does not fit. Safe on any thread.
  std::shared_ptr<const Layout> fit(Cursor& cursor, size_t input) const;

  // The values of an input's key=value folders, and then its path under --source-column.
  std::vector<std::string> constants(size_t input) const;
  const std::vector<std::string>& folder_keys() const { return folder_keys_; }

  // Each of these takes a record without its line end.
  bool drops(std::string_view text, const simd::Dialect& dialect) const;  // wherever it stands
  bool is_trailer(std::string_view text) const;                           // dropped if no row follows it
  bool blank_lines_are_rows() const { return blank_lines_are_rows_; }

  Encodings& encodings() const { return encodings_; }
  // Of the inputs that have been read and that `counts`: one error for each whose encoding is not the
  // table's.
  std::vector<Error> find_other_encodings(const std::function<bool(size_t input)>& counts) const;
  void require_one_encoding() const;

  void describe(Report& report) const;

 private:
  struct CachedLayout {
    std::string preamble;
    std::shared_ptr<const Layout> layout;
  };

  struct KnownEncoding {
    bool is_utf8 = false;
    std::string path;  // of a file that shows it
  };

  // table.cpp
  void read_openings();
  void take_first(Cursor& cursor, size_t input);
  void unite(const Opening& opening, size_t input);
  void add_name(const std::string& name);
  std::vector<size_t> columns_of(const std::vector<std::string>& names) const;
  void add_folder_columns();
  void choose_keys();
  size_t find_key(const std::string& name) const;
  void choose_columns();
  void set_dialect(const simd::Dialect& dialect);
  void compose();
  std::optional<bool> is_utf8() const;
  bool states_quoting() const { return format_.quote || format_.escape; }
  size_t source_column() const { return column_count_; }

  // first_record.cpp
  Opening read(Cursor& cursor, size_t input, const Format& format) const;
  Opening read_first(Cursor& cursor, size_t input) const;
  Opening read_later(Cursor& cursor, size_t input) const;
  void settle_quoting(Opening& opening, size_t input) const;
  Evidence header_evidence_from_others(const Opening& opening, size_t input) const;
  bool is_known_header(const std::vector<std::string>& names) const;

  // fit.cpp
  std::shared_ptr<const Layout> find_cached_layout(Cursor& cursor) const;
  void cache_layout(Cursor& cursor, const Opening& opening,
                    const std::shared_ptr<const Layout>& layout) const;
  bool has_quoting(std::string_view start, const simd::Dialect& dialect) const;
  void require_same_kind(Cursor& cursor, size_t input) const;
  bool starts_like_a_row(Cursor& cursor) const;
  void require_nothing_lost(const Opening& opening, size_t input) const;
  void require_fit(const Opening& opening, size_t input) const;
  void require_same_columns(const Opening& opening, size_t input) const;
  std::shared_ptr<const Layout> lay_out(const Opening& opening) const;

  Run& run_;
  std::shared_ptr<const Inputs> inputs_;
  std::optional<Raw> raw_;
  Format format_;
  Opening first_;
  size_t first_input_ = 0;
  bool has_bytes_ = false;
  bool is_decoded_ = false;
  bool blank_lines_are_rows_ = true;

  // The columns that are read: those of the files, and then those that only folders have.
  size_t column_count_ = 0;
  std::vector<std::string> names_;  // empty without a header
  ColumnIndex name_index_;
  std::vector<std::vector<std::string>> header_rows_;  // their cells, in `dialect_`
  std::vector<std::string> folder_keys_;
  std::vector<std::string> added_keys_;  // those that the files do not have
  std::vector<size_t> column_of_folder_key_;
  std::vector<size_t> written_;  // positions among those, or source_column(), or no_column for an empty one
  std::vector<size_t> written_at_;  // the inverse of `written_`; no_column for a column that is left out
  std::vector<size_t> keys_;
  std::vector<std::string> key_names_;

  simd::Dialect dialect_;
  bool crlf_ = false;
  bool bom_ = false;
  std::vector<std::string> header_cells_;  // of the columns that are written
  std::vector<std::string> columns_;
  std::string header_;

  std::shared_ptr<const Layout> first_layout_;
  std::shared_ptr<const Layout> bare_layout_;  // of an input that starts right at a row
  mutable std::mutex mutex_;
  mutable std::deque<CachedLayout> cached_layouts_;
  mutable Encodings encodings_;
  std::optional<KnownEncoding> earlier_encoding_;  // of earlier parts
};

// As the flags give it, but with the kind that the first name implies where they give none.
Format resolve_format(const Job& job, const Inputs& inputs);

// Refuses a table of no bytes at all.
void require_bytes(const Table& table);

}  // namespace cleave::engine

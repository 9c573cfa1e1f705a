// What a load statement takes for granted of the rows, checked on each row as it is written.
#pragma once

#include <atomic>
#include <string>

#include "loaders/statements/load.h"
#include "loop/block.h"

namespace cleave::engine {

class RowSurvey {
 public:
  // Of tables of this form. It looks for a closing delimiter only if the form claims one.
  RowSurvey(const Run& run, const Target& target, const FileForm& form);

  // On any thread. Refuses a row that holds one of the statement's stand-ins.
  void add(const Table& table, const Block& block);

  // A row counts once for each pass that wrote it.
  uint64_t rows() const { return rows_; }
  bool all_end_in_delimiter() const { return all_end_in_delimiter_; }
  // Known only while all rows end in a delimiter.
  bool has_quote() const { return has_quote_; }

 private:
  void look_at(std::string_view rows);
  bool end_in_delimiter(std::string_view rows) const;
  void require_no_stand_in(const Table& table, const Block& block, std::string_view rows) const;

  const simd::ScanFunction scan_;
  const std::string_view title_;
  const simd::Dialect dialect_;
  const std::string stand_ins_;
  const std::string closing_;  // the delimiter and the line end
  std::atomic<uint64_t> rows_ = 0;
  std::atomic<bool> all_end_in_delimiter_;
  std::atomic<bool> has_quote_ = false;
};

}  // namespace cleave::engine

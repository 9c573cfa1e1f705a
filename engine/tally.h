// Counts what a job reads and leaves out, for its progress and its report. Safe on any thread.
#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "cleave/job.hpp"
#include "cleave/report.hpp"

namespace cleave::engine {

enum class Remark {
  hidden_name,
  own_output,
  excluded,  // of the listing
  empty_input,
  title_line,
  skipped_line,
  other_columns,
  other_delimiter,  // of each input's start
  skipped_last,
  blank_line,
  other_line_end,
  added_line_end,
  possible_trailer,  // of its records
  // Plans store these by number, so new ones go at the end.
  no_data,
  link,
  underline,
  row_count,
  ctrl_z,
  empty_row,
  dropped_empty_row,
  possible_total,
  other_quoting,
  requoted_row,
  utf8_input,  // these two are how the tasks of a plan compare their encodings
  non_utf8_input,
  kinds,
};

class Tally {
 public:
  struct Remarks {
    uint64_t count = 0;
    size_t first_input = SIZE_MAX;
    std::string first_path;
  };

  explicit Tally(std::function<void(const Progress&)> on_progress) : on_progress_(std::move(on_progress)) {}

  // The report names the earliest input that a remark was made of.
  void remark(Remark kind, uint64_t count, size_t input = SIZE_MAX, std::string_view path = {});
  Remarks remarks(Remark kind) const;
  void note(std::string sentence);

  // Starts a pass over inputs that weigh this much in all (0: not known), forgetting any earlier pass.
  void start_pass(double weight);
  void advance(uint64_t rows, uint64_t bytes, double weight);
  Progress progress() const;

  void describe(Report& report) const;

 private:
  mutable std::mutex mutex_;
  std::array<Remarks, static_cast<size_t>(Remark::kinds)> remarks_;
  std::vector<std::string> notes_;
  Progress progress_;
  double weight_ = 0;
  double weight_done_ = 0;
  std::function<void(const Progress&)> on_progress_;
  std::chrono::steady_clock::time_point next_report_;
};

}  // namespace cleave::engine

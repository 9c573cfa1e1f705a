#include "tally.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "plural.h"

namespace cleave::engine {
namespace {

// In the order of Remark. {0} is the count, {1} its plural s.
constexpr std::array<std::string_view, static_cast<size_t>(Remark::kinds)> sentences = {
    "left out {0} hidden name{1} (starting with _ or .)",
    "left out {0} file{1} of this job's own output",
    "left out {0} name{1} by --include or --exclude",
    "found {0} empty input{1}",
    "left out {0} title line{1} above the header",
    "left out {0} line{1} by --skip",
    "matched the columns of {0} input{1} by name",
    "changed the delimiter of {0} input{1}",
    "left out {0} record{1} by --skip-last",
    "left out {0} blank line{1}",
    "changed {0} line end{1}",
    "added a last line end to {0} input{1}",
    "kept {0} last record{1} with another number of fields: a possible trailer, which --skip-last 1 leaves "
    "out",
    "passed over {0} file{1} named like notes or scripts; --include takes them in",
    "left {0} symbolic link{1} alone",
    "left out {0} line{1} of dashes under the header",
    "left out {0} closing line{1} such as (2 rows affected)",
    "left out {0} Ctrl-Z mark{1} at the end",
    "kept {0} row{1} of nothing but delimiters, which --drop-empty leaves out",
    "left out {0} row{1} by --drop-empty",
    "kept {0} last row{1} that may be a total, which --skip-last 1 leaves out",
    "changed the quotes or escapes of {0} input{1}",
    "mended the quotes of {0} row{1}",
    "",
    "",
};

bool is_of_listing(Remark kind) {
  return kind < Remark::empty_input || kind == Remark::no_data || kind == Remark::link;
}

}  // namespace

void Tally::remark(Remark kind, uint64_t count, size_t input, std::string_view path) {
  if (count == 0) return;
  const std::lock_guard lock(mutex_);
  Remarks& remarks = remarks_[static_cast<size_t>(kind)];
  remarks.count += count;
  if (input < remarks.first_input || (input == remarks.first_input && path < remarks.first_path)) {
    remarks.first_input = input;
    remarks.first_path = path;
  }
}

Tally::Remarks Tally::remarks(Remark kind) const {
  const std::lock_guard lock(mutex_);
  return remarks_[static_cast<size_t>(kind)];
}

void Tally::note(std::string sentence) {
  const std::lock_guard lock(mutex_);
  notes_.push_back(std::move(sentence));
}

void Tally::start_pass(double weight) {
  const std::lock_guard lock(mutex_);
  for (size_t kind = 0; kind < remarks_.size(); ++kind) {
    if (!is_of_listing(static_cast<Remark>(kind))) remarks_[kind] = {};
  }
  progress_ = {};
  weight_ = weight;
  weight_done_ = 0;
}

void Tally::advance(uint64_t rows, uint64_t bytes, double weight) {
  std::unique_lock lock(mutex_);
  progress_.rows += rows;
  progress_.bytes += bytes;
  weight_done_ += weight;
  if (weight_ > 0) progress_.fraction = std::clamp(weight_done_ / weight_, 0.0, 1.0);
  if (!on_progress_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_report_) return;
  next_report_ = std::chrono::steady_clock::time_point::max();
  const Progress progress = progress_;
  lock.unlock();
  // Calls never overlap, and the other workers do not wait for a slow one.
  on_progress_(progress);
  lock.lock();
  next_report_ = now + std::chrono::milliseconds(100);
}

Progress Tally::progress() const {
  const std::lock_guard lock(mutex_);
  return progress_;
}

void Tally::describe(Report& report) const {
  const std::lock_guard lock(mutex_);
  report.bytes_read = progress_.bytes;
  for (size_t kind = 0; kind < remarks_.size(); ++kind) {
    const Remarks& remarks = remarks_[kind];
    if (remarks.count == 0 || sentences[kind].empty()) continue;
    std::string sentence = fmt::format(fmt::runtime(sentences[kind]), remarks.count, plural_s(remarks.count));
    const bool is_of_several = report.inputs > 1 || is_of_listing(static_cast<Remark>(kind));
    if (is_of_several && !remarks.first_path.empty()) sentence += " (first: " + remarks.first_path + ")";
    report.notes.push_back(std::move(sentence));
  }
  report.notes.insert(report.notes.end(), notes_.begin(), notes_.end());
}

}  // namespace cleave::engine

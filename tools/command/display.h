// What a person sees while a job runs, and after it.
#pragma once

#include <chrono>
#include <string>

#include "cleave/cleave.hpp"

namespace cleave::command {

// One line on standard error, redrawn in place and wiped at the end.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { wipe(); }

  void draw(const Progress& progress);
  void wipe();

 private:
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  bool drawn_ = false;
};

// What the command prints on standard output, where that is not JSON.
std::string result_text(const Job& job, const Report& report);

std::string summary_text(const Job& job, const Report& report);

// Empty without --profile.
std::string profile_text(const Report& report);

}  // namespace cleave::command

// Runs jobs in a scratch folder, written as their command lines are.
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "cleave/cleave.hpp"
#include "commands/commands.h"
#include "support/scratch.h"

namespace cleave::test {

using Texts = std::vector<std::string>;

// Words are separated by spaces, and flags take their value after =: "split t.csv --output=out --rows=2".
Job job_of(const std::string& command_line);

// While it lives, the scratch folder is the current one.
class Jobs : public Scratch {
 public:
  Jobs() : Jobs(std::filesystem::temp_directory_path()) {}
  explicit Jobs(const std::filesystem::path& parent);
  ~Jobs();

  Report run(const std::string& command_line) const { return engine::run_job(job_of(command_line), harness); }
  std::optional<Error> error_of(const std::string& command_line) const;

  // The job fails with that code, says all those words, and leaves every file as it was.
  testing::AssertionResult refuses(const std::string& command_line, Code code, const Texts& words = {}) const;

  // Saves the texts as in0.csv, in1.csv..., and returns those names with spaces between.
  std::string put_inputs(const Texts& texts) const;
  std::string merged(const Texts& texts, const std::string& flags = "") const;
  Texts parts(const std::string& folder = "out") const;

  engine::Harness harness;

 private:
  std::filesystem::path outside_ = std::filesystem::current_path();
};

// What the gzip or zstd command makes of the bytes: `through("gzip -dc", part)`.
std::string through(const std::string& command, const std::string& bytes);

bool has_note(const Report& report, std::string_view words);

}  // namespace cleave::test

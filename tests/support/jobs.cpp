#include "support/jobs.h"

#include <algorithm>
#include <cstdlib>

namespace cleave::test {

Job job_of(const std::string& command_line) {
  std::istringstream words(command_line);
  std::string word;
  words >> word;
  Job job{.command = command_named(word)};
  while (words >> word) {
    const size_t equals = std::min(word.find('='), word.size());
    if (word.starts_with("--")) {
      set_option(job, word.substr(2, equals - 2), word.substr(std::min(equals + 1, word.size())));
    } else {
      job.inputs.push_back(word);
    }
  }
  return job;
}

Jobs::Jobs(const std::filesystem::path& parent) : Scratch(parent) { std::filesystem::current_path(path()); }

Jobs::~Jobs() {
  std::error_code ignored;
  std::filesystem::current_path(outside_, ignored);
}

std::optional<Error> Jobs::error_of(const std::string& command_line) const {
  try {
    run(command_line);
  } catch (const Error& error) {
    return error;
  }
  return std::nullopt;
}

testing::AssertionResult Jobs::refuses(const std::string& command_line, Code code, const Texts& words) const {
  const Files before = files();
  const std::optional<Error> error = error_of(command_line);
  if (!error) return testing::AssertionFailure() << command_line << " succeeded";
  const std::string message = error->what();
  const auto is_said = [&](const std::string& word) { return message.find(word) != std::string::npos; };
  if (error->code() != code || !std::ranges::all_of(words, is_said)) {
    return testing::AssertionFailure() << "code " << static_cast<int>(error->code()) << ": " << message;
  }
  if (files() != before) return testing::AssertionFailure() << command_line << " changed files";
  return testing::AssertionSuccess();
}

std::string Jobs::put_inputs(const Texts& texts) const {
  std::string names;
  for (size_t at = 0; at < texts.size(); ++at) {
    const std::string name = "in" + std::to_string(at) + ".csv";
    put(name, texts[at]);
    names += (at == 0 ? "" : " ") + name;
  }
  return names;
}

std::string Jobs::merged(const Texts& texts, const std::string& flags) const {
  run("merge " + put_inputs(texts) + " --output=merged --overwrite --no-sync " + flags);
  return get("merged");
}

Texts Jobs::parts(const std::string& folder) const {
  Texts texts;
  for (const auto& [name, bytes] : files(folder)) texts.push_back(bytes);
  return texts;
}

std::string through(const std::string& command, const std::string& bytes) {
  const Scratch scratch;
  const std::string line = command + " <'" + scratch.put("in", bytes) + "' >'" + scratch.path("out") + "'";
  if (std::system(line.c_str()) != 0) throw std::runtime_error(command + " failed");
  return scratch.get("out");
}

bool has_note(const Report& report, std::string_view words) {
  return std::ranges::any_of(report.notes,
                             [&](const std::string& note) { return note.find(words) != std::string::npos; });
}

}  // namespace cleave::test

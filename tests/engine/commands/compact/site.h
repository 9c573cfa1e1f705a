// A scratch folder in which compact and watch are run.
#pragma once

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/faults.h"
#include "support/jobs.h"

namespace cleave::test {

class Site : public Scratch {
 public:
  using Flags = std::vector<std::pair<std::string, std::string>>;

  // A file that was last changed long ago.
  void land(const std::string& name, std::string_view bytes, time_t seconds = 1000) const {
    const timespec times[2] = {{seconds, 0}, {seconds, 0}};
    ASSERT_EQ(::utimensat(AT_FDCWD, put(name, bytes).c_str(), times, 0), 0);
  }

  Job job(Command command, const std::string& source, const std::string& output, const Flags& flags) const {
    Job made{.command = command, .inputs = {path(source)}, .output = path(output)};
    for (const auto& [name, value] : flags) set_option(made, name, value);
    return made;
  }

  // The files below a folder, without empty folders.
  Files contents(const std::string& folder = "") const {
    Files found = files(folder);
    std::erase_if(found, [](const auto& file) { return file.first.ends_with('/'); });
    return found;
  }
};

inline Report run_with(const Job& job, io::Faults* faults = nullptr) {
  return engine::run_job(job, {.faults = faults});
}

inline std::optional<Code> failure_of(const Job& job, io::Faults* faults = nullptr) {
  try {
    run_with(job, faults);
    return std::nullopt;
  } catch (const Error& error) {
    return error.code();
  }
}

// Kills the job at the first call that `is_time` picks.
inline void kill_when(const Job& job, const std::function<bool(const io::Call&)>& is_time) {
  ASSERT_TRUE(crash_at(SIZE_MAX, [&](io::Faults&) {
    Intercept killer([&](const io::Call& call) {
      if (is_time(call)) ::kill(::getpid(), SIGKILL);
      return io::Verdict{};
    });
    run_with(job, &killer);
  }));
}

}  // namespace cleave::test

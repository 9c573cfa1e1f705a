#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <string>

#include "broken_pipe.h"
#include "command/arguments.h"
#include "command/display.h"
#include "command/help.h"

namespace cleave::command {
namespace {

std::atomic<int> signal_received = 0;

// The job stops at its next block and takes back what it staged. A second signal ends it at once.
void stop_on_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    // nohup, and a shell's &, have asked for the signal to be ignored.
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) continue;
    action.sa_handler = [](int received) { signal_received = received; };
    action.sa_flags = static_cast<int>(SA_RESETHAND);
    sigaction(number, &action, nullptr);
  }
  // Past ulimit -f a write then fails like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  // If it was left ignored, the status of a --filter command would be lost.
  std::signal(SIGCHLD, SIG_DFL);
}

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error(Code::io, "standard output", std::string("cannot write: ") + std::strerror(errno));
  }
}

bool writes_standard_output(const Job& job) {
  return (job.command == Command::merge || job.command == Command::gen) && !job.dry_run &&
         (job.output.empty() || job.output == "-");
}

void print_error(const std::string& message) { std::fputs(("cleave: " + message + '\n').c_str(), stderr); }

void print_error(const Error& error) {
  print_error(std::string(error.what()));
  for (const Error& other : error.others()) print_error(std::string(other.what()));
}

void print_report(const Invocation& invocation, const Report& report) {
  const Job& job = invocation.job;
  print(invocation.json ? to_json(report) + '\n' : result_text(job, report));
  if (!invocation.quiet) std::fputs(summary_text(job, report).c_str(), stderr);
  if (!invocation.json) std::fputs(profile_text(report).c_str(), stderr);
  for (const Error& error : report.set_aside) print_error(std::string("set aside ") + error.what());
}

// Each round is reported as a job would be, until a signal comes.
void watch_until_stopped(Invocation& invocation) {
  Job& job = invocation.job;
  job.on_progress = nullptr;
  job.on_round = [&invocation](const Report& round) { print_report(invocation, round); };
  job.on_trouble = [](const Error& error) { print_error(error); };
  const Report total = run(job);
  if (!invocation.quiet) std::fputs(summary_text(job, total).c_str(), stderr);
}

// Returns the exit status.
int run_and_report(Invocation& invocation) {
  Job& job = invocation.job;
  if (invocation.json && writes_standard_output(job)) {
    throw Error(Code::usage, "--json", "standard output is taken by the rows", "pass -o FILE");
  }
  ProgressBar bar;
  const bool shares_terminal = writes_standard_output(job) && isatty(STDOUT_FILENO) != 0;
  if (!invocation.quiet && isatty(STDERR_FILENO) != 0 && !shares_terminal) {
    job.on_progress = [&bar](const Progress& progress) { bar.draw(progress); };
  }
  job.cancelled = [] { return signal_received != 0; };
  stop_on_signals();

  if (job.command == Command::watch && !job.once) {
    watch_until_stopped(invocation);
    return 0;
  }
  const Report report = run(job);
  bar.wipe();
  print_report(invocation, report);
  constexpr int exit_files_set_aside = 3;
  return report.set_aside.empty() ? 0 : exit_files_set_aside;
}

int run_command_line(std::span<char*> words) {
  const std::string_view first = words.empty() ? "" : words[0];
  if (words.empty()) {
    std::fputs(overview().c_str(), stderr);
    return 2;
  }
  if (first == "--version" || first == "version") {
    print("cleave " + std::string(version()) + '\n');
  } else if (first == "--help" || first == "-h" || first == "help") {
    print(words.size() > 1 ? help_for(command_named(words[1])) : overview());
  } else if (Invocation invocation = parse_arguments(words); invocation.help) {
    print(help_for(invocation.job.command));
  } else {
    return run_and_report(invocation);
  }
  return 0;
}

// Goes by the words, since the failure may be in reading them.
bool wants_json(std::span<char*> words) {
  const auto end = std::ranges::find(words, std::string_view("--"));
  return std::find(words.begin(), end, std::string_view("--json")) != end;
}

int fail(const Error& error, std::span<char*> words) {
  print_error(error);
  if (wants_json(words)) std::puts(to_json(error).c_str());
  return error.code() == Code::usage ? 2 : 1;
}

}  // namespace
}  // namespace cleave::command

int main(int count, char** arguments) {
  using namespace cleave;
  const std::span<char*> words(arguments + 1, arguments + count);
  try {
    return command::run_command_line(words);
  } catch (const Error& error) {
    if (error.code() == Code::io && error.path() == "standard output") die_if_reader_is_gone();
    if (error.code() != Code::cancelled || command::signal_received == 0) return command::fail(error, words);
    const std::string name = sigabbrev_np(command::signal_received);
    return command::fail({Code::cancelled, "", "stopped by SIG" + name + " before the job was done"}, words);
  } catch (const std::bad_alloc&) {
    return command::fail({Code::internal, "", "out of memory", "lower --threads or --max-record"}, words);
  } catch (const std::exception& error) {
    return command::fail({Code::internal, "", error.what()}, words);
  }
}

#include "write/stream/command.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <utility>
#include <vector>

#include "io/sink.h"
#include "io/text.h"
#include "io/waiting.h"
#include "write/stream/process_tree.h"

namespace cleave::io {
namespace {

// The child starts with no signal blocked or ignored, whatever this process and thread have set.
struct SpawnOptions {
  SpawnOptions(const Descriptor& pipe, int stream) {
    sigset_t signals;
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    sigdelset(&signals, SIGHUP);  // except under nohup, which is meant for the whole job
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&actions);
    if (pipe) error = posix_spawn_file_actions_adddup2(&actions, pipe.get(), stream);
  }
  SpawnOptions(const SpawnOptions&) = delete;
  SpawnOptions& operator=(const SpawnOptions&) = delete;
  ~SpawnOptions() {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  }

  posix_spawnattr_t attributes;
  posix_spawn_file_actions_t actions;
  int error = 0;
};

std::string users_shell() {
  const char* shell = std::getenv("SHELL");
  return shell != nullptr && *shell != '\0' ? shell : "/bin/sh";
}

std::vector<char*> environment_with(std::string& setting) {
  const std::string_view name_and_sign(setting.data(), setting.find('=') + 1);
  std::vector<char*> settings;
  for (char** each = environ; each != nullptr && *each != nullptr; ++each) {
    if (setting.empty() || !std::string_view(*each).starts_with(name_and_sign)) settings.push_back(*each);
  }
  if (!setting.empty()) settings.push_back(setting.data());
  settings.push_back(nullptr);
  return settings;
}

// With no process in the result, somebody else has reaped it.
siginfo_t wait_for_exit(pid_t id, int flags) {
  siginfo_t end{};
  while (waitid(P_PID, id, &end, WEXITED | flags) != 0 && errno == EINTR) {
  }
  return end;
}

void require_success(const siginfo_t& end, const std::string& subject) {
  const auto fail = [&](std::string cause, int status, std::string advice = {}) {
    throw Error(Code::command, subject, std::move(cause), std::move(advice)).with_exit_status(status);
  };
  if (end.si_pid == 0) fail("cannot learn how the command ended", 1, "do not ignore SIGCHLD");
  const int status = end.si_status;
  if (end.si_code != CLD_EXITED) {
    fail(fmt::format("the command was killed by signal {} ({})", status, strsignal(status)), 128 + status);
  }
  if (status != 0) fail(fmt::format("the command exited with status {}", status), status);
}

}  // namespace

Command::Command(Context& context, const std::string& text, const std::string& variable, std::string value,
                 Piped piped)
    : context_(context), value_(std::move(value)) {
  context_.check_cancelled();
  spawn(text, variable, piped);
}

Command::~Command() {
  if (id_ == 0) return;
  kill_process_tree(id_);
  pipe_ = Descriptor();
  if (ended_.valid()) ended_.wait();
  wait_for_exit(id_, 0);
}

bool Command::ends_soon() {
  // waitid() has no timeout, so another thread sits in it. The zombie stays, and with it the id.
  if (!ended_.valid()) ended_ = waiter_.submit([id = id_] { wait_for_exit(id, WNOWAIT); });
  return ended_.wait_for(check_interval) == std::future_status::ready;
}

void Command::wait() {
  pipe_ = Descriptor();
  while (!ends_soon()) context_.check_cancelled();
  const siginfo_t end = wait_for_exit(std::exchange(id_, 0), 0);
  // Ctrl-C reaches the command too, and is no failure of its own.
  if (end.si_status != 0) context_.check_cancelled();
  require_success(end, value_);
}

// Returns the command's end.
Descriptor Command::open_pipe(Piped piped) {
  if (piped == Piped::none) return {};
  PipeEnds ends = try_open_pipe(context_, {Op::spawn, value_});
  if (!ends.reading) throw system_error({Op::spawn, value_}, errno);
  pipe_ = std::move(piped == Piped::input ? ends.writing : ends.reading);
  fcntl(pipe_.get(), F_SETFL, O_NONBLOCK);
  return std::move(piped == Piped::input ? ends.reading : ends.writing);
}

void Command::spawn(const std::string& text, const std::string& variable, Piped piped) {
  const Descriptor its_end = open_pipe(piped);
  const std::string shell = users_shell();
  const std::string shell_name(base_name(shell));
  const std::array<const char*, 4> arguments{shell_name.c_str(), "-c", text.c_str(), nullptr};
  std::string setting = variable.empty() ? "" : variable + "=" + value_;
  const std::vector<char*> environment = environment_with(setting);
  const SpawnOptions options(its_end, piped == Piped::input ? STDIN_FILENO : STDOUT_FILENO);
  pid_t id = 0;
  require(context_, {Op::spawn, shell}, [&](size_t) {
    errno = options.error != 0 ? options.error
                               : posix_spawn(&id, shell.c_str(), &options.actions, &options.attributes,
                                             const_cast<char* const*>(arguments.data()), environment.data());
    return errno == 0 ? 0 : -1;
  });
  id_ = id;
}

void run_command(Context& context, const std::string& command, const std::string& variable,
                 const std::string& value) {
  Command(context, command, variable, value, Command::Piped::none).wait();
}

}  // namespace cleave::io

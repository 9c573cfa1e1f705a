#include "store/login/environment.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "io/waiting.h"
#include "local/system.h"

namespace cleave::io::store {
namespace {

constexpr size_t most_text_bytes = 4 * MiB;

std::string read_to_end(const Context& context, const Descriptor& file, const std::string& path) {
  std::string text;
  std::array<char, page_bytes> run{};
  while (text.size() <= most_text_bytes) {
    context.check_cancelled();
    pollfd wanted{.fd = file.get(), .events = POLLIN};
    if (poll(&wanted, 1, check_interval.count()) <= 0) continue;
    const size_t size_bytes = require(context, {Op::read, path, {}, run.size()}, [&](size_t most_bytes) {
      return read(file.get(), run.data(), most_bytes);
    });
    if (size_bytes == 0) return std::string(trimmed(text));
    text.append(run.data(), size_bytes);
  }
  throw Error(Code::limit, path, "gives too much text for a setting or a credential");
}

// A program whose standard output is `output`. One that is not waited for is killed.
class Child {
 public:
  Child(std::vector<std::string> arguments, const Descriptor& output) {
    std::vector<char*> pointers(arguments.size() + 1);
    std::ranges::transform(arguments, pointers.begin(), [](std::string& text) { return text.data(); });
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);  // ours may be data
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    if (posix_spawnp(&id_, pointers[0], &actions, nullptr, pointers.data(), environ) != 0) id_ = 0;
    posix_spawn_file_actions_destroy(&actions);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (id_ != 0) kill(id_, SIGKILL);
    succeeded();
  }

  bool succeeded() {
    if (id_ == 0) return false;
    int status = 0;
    while (waitpid(id_, &status, 0) < 0 && errno == EINTR) continue;
    id_ = 0;
    return status == 0;
  }

 private:
  pid_t id_ = 0;
};

}  // namespace

std::string variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') return value;
  }
  return {};
}

std::string ca_bundle() { return variable({"REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"}); }

std::optional<std::string> read_text_file(const Context& context, const std::string& path) {
  if (access(path.c_str(), F_OK) != 0) return std::nullopt;
  return read_token_file(context, path);
}

std::string read_token_file(const Context& context, const std::string& path) {
  return read_to_end(context, open_file(context, path, O_RDONLY), path);
}

std::optional<std::string> output_of(const Context& context, std::vector<std::string> arguments) {
  const std::string program = arguments.front();
  PipeEnds ends = try_open_pipe(context, {Op::spawn, program});
  if (!ends.reading) throw system_error({Op::spawn, program}, errno);
  Child child(std::move(arguments), ends.writing);
  ends.writing = {};  // or the output would never end
  std::string output = read_to_end(context, ends.reading, program);
  if (!child.succeeded()) return std::nullopt;
  return output;
}

}  // namespace cleave::io::store

// A command of the user's, running in the user's shell.
#pragma once

#include <sys/types.h>

#include <future>
#include <string>

#include "local/system.h"

namespace cleave::io {

// Destroying it before wait() has seen it end kills it, with everything that it started.
class Command {
 public:
  // Which of its standard streams is a pipe to this process. It inherits the others.
  enum class Piped { none, input, output };

  // `value` reaches the command only as the environment variable `variable`, if that is given. Errors name
  // `value`.
  Command(Context& context, const std::string& text, const std::string& variable, std::string value,
          Piped piped);
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  ~Command();

  // Our end of the pipe, which is nonblocking.
  int pipe() const { return pipe_.get(); }

  // Waits a moment for it to end.
  bool ends_soon();

  // Closes the pipe, and throws Code::command unless it exits with 0.
  void wait();

 private:
  Descriptor open_pipe(Piped piped);
  void spawn(const std::string& text, const std::string& variable, Piped piped);

  Context& context_;
  std::string value_;
  Descriptor pipe_;
  pid_t id_ = 0;
  std::future<void> ended_;
  WorkGroup waiter_{context_.io_pool(), "other", 1};
};

}  // namespace cleave::io

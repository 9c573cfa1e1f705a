// The library holds SIGPIPE back, but a command in front of `| head` should end by it, without a word.
#pragma once

#include <poll.h>
#include <unistd.h>

#include <csignal>

namespace cleave {

inline void die_if_reader_is_gone() {
  pollfd output{.fd = STDOUT_FILENO};
  if (poll(&output, 1, 0) == 1 && (output.revents & (POLLERR | POLLHUP)) != 0) std::raise(SIGPIPE);
}

}  // namespace cleave

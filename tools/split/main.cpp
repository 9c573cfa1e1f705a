// cleave-split: GNU split's command line on cleave's engine.
#include <unistd.h>

#include <cerrno>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <string>

#include "broken_pipe.h"
#include "cleave/cleave.hpp"
#include "cleave/pieces.hpp"
#include "split/input.h"
#include "split/names.h"
#include "split/quoting.h"
#include "split/request/flags.h"
#include "split/rules.h"

namespace cleave::split {
namespace {

void print(const std::string& text) { std::fputs(text.c_str(), stdout); }

void split(const Request& request) {
  const Names names(request);
  const Input input(request.input, !request.csv);
  if (request.verbose) std::setlocale(LC_CTYPE, "");
  // Were it ignored, a filter's exit status would be lost.
  if (request.filter) std::signal(SIGCHLD, SIG_DFL);

  PieceJob job = plan_job(request, input);
  job.name = [&](uint64_t piece) {
    std::string name = names.name(piece);
    if (request.verbose) {
      print((request.filter ? "executing with FILE=" + quoted_if_needed(name)
                            : "creating file " + quoted(name)) +
            '\n');
    }
    if (!request.filter && input.is_same_file(name))
      throw Error(Code::exists, name, "would overwrite the input", "choose another prefix");
    return name;
  };
  try {
    write_pieces(job);
  } catch (const Error&) {
    if (job.descriptor) die_if_reader_is_gone();
    throw;
  }
  input.use_up();
}

void run_command_line(std::span<char*> words) {
  const Request request = parse_request(words);
  if (request.help) {
    print(help_text());
  } else if (request.version) {
    print("cleave-split " + std::string(version()) + '\n');
  } else {
    split(request);
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw Error(Code::io, "standard output", std::string("cannot write: ") + std::strerror(errno));
}

int fail(const std::string& message, int status) {
  std::fputs(("cleave-split: " + message + '\n').c_str(), stderr);
  return status;
}

}  // namespace
}  // namespace cleave::split

int main(int count, char** words) {
  using namespace cleave;
  try {
    split::run_command_line({words, words + count});
    return 0;
  } catch (const Error& error) {
    return split::fail(error.what(), error.code() == Code::command ? error.exit_status() : 1);
  } catch (const std::bad_alloc&) {
    return split::fail("out of memory", 1);
  } catch (const std::exception& error) {
    return split::fail(printable(error.what()), 1);
  }
}

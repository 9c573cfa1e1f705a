// Usage: through-c COMMAND [INPUT | -o OUTPUT | --FLAG [VALUE]]...
// Runs a job through the shared library's C API, as a host with the system's allocator would.
#include <cinttypes>
#include <cstdio>
#include <span>
#include <string_view>

#include "cleave/cleave.h"

namespace {

cleave_code apply(cleave_job* job, std::span<char*> words) {
  cleave_code code = CLEAVE_OK;
  for (size_t at = 0; at < words.size() && code == CLEAVE_OK; ++at) {
    const std::string_view word = words[at];
    if (!word.starts_with('-')) {
      code = cleave_job_add_input(job, word.data());
    } else if (word != "--json") {
      const bool has_value = at + 1 < words.size() && words[at + 1][0] != '-';
      code = cleave_job_set(job, word == "-o" ? "output" : word.data() + 2, has_value ? words[++at] : "");
    }
  }
  return code;
}

}  // namespace

int main(int count, char** words) {
  cleave_job* job = nullptr;
  cleave_report* report = nullptr;
  cleave_code code = cleave_job_new(count > 1 ? words[1] : "", &job);
  if (code == CLEAVE_OK) code = apply(job, {words + 2, words + count});
  if (code == CLEAVE_OK) code = cleave_job_run(job, &report);
  if (code != CLEAVE_OK) {
    std::fprintf(stderr, "%s\n", cleave_error_message(cleave_job_error(job)));
  } else if (std::string_view(words[count - 1]) == "--json") {
    std::puts(cleave_report_json(report));
  } else {
    std::printf("%" PRIu64 "\n", cleave_report_rows(report));
  }
  cleave_report_free(report);
  cleave_job_free(job);
  return code == CLEAVE_OK ? 0 : 1;
}

// The folder that a swept job runs in, and what is seen there afterwards.
#pragma once

#include <string>
#include <string_view>

#include "support/jobs.h"
#include "support/sweep.h"

namespace cleave::test {

// What `in` holds.
enum class Input {
  untidy,  // two files: columns in another order, a blank line, gzip, no last line break
  tree,    // two folders of two files
  batch,   // enough small files for one submission to io_uring
  large,   // one file past the size from which the workers read it, and may splice it
  cold,    // the same, out of the page cache, so that it is read with O_DIRECT
  huge,    // one file that is enough for a part to be written with O_DIRECT
};

// Large inputs take milliseconds a run, so the calls on folders are left to the small ones.
bool is_reading(const io::Call& call);
bool is_writing(const io::Call& call);
bool is_on_data(const io::Call& call);
SweepOptions for_large_input(SweepOptions::Choice swept = is_on_data, SweepOptions::Choice sign = nullptr);

class Scene : public Trial {
 public:
  const Scratch& tree() const override { return jobs_; }

 protected:
  Scene(Input input, const Files& others);

  void run_line(const std::string& command_line, io::Faults* faults = nullptr, unsigned threads = 1);
  engine::Harness harness_with(io::Faults* faults) const;

  // Every file. A long one is cut down to its size and hash, and a manifest to its parts.
  Files state() const;

  Jobs jobs_;

 private:
  const Input input_;
};

// Leaves out the files that have any of the words in their paths.
Files without(Files files, std::initializer_list<std::string_view> words);

}  // namespace cleave::test

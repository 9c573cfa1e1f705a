// Makes each I/O call of a job go wrong in turn. A trial says what may be left; the sweeps are the same for
// all. Each test records how much it did, as "faults", "kills" or "power_cuts".
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cleave/error.hpp"
#include "io/faults.h"
#include "support/scratch.h"

namespace cleave::test {

// What a job had told its caller when the disk died, or the power went. A killed one has told nothing.
struct Ending {
  bool succeeded = false;
  std::optional<Error> error;
};

// One job, in a tree that is set up for it alone.
class Trial {
 public:
  virtual ~Trial() = default;

  virtual const Scratch& tree() const = 0;
  virtual void run(io::Faults* faults, unsigned threads) = 0;

  // The job succeeded, whatever befell one call.
  virtual void expect_complete() = 0;
  // One call failed the job, which could then clear up.
  virtual void expect_failed(const Error& error) = 0;
  // It could not clear up. What is run next must do the work exactly once.
  virtual void expect_recovery(const Ending& ending) = 0;
};

struct SweepOptions {
  using Choice = bool (*)(const io::Call&);

  bool is_durable = true;  // or else it promises nothing after a kill or a power cut
  size_t short_bytes = 1;  // the shortest read or write
  Choice swept = nullptr;  // for a slow job: the only calls that fail or are killed; its disk never dies
  Choice sign = nullptr;   // a call that shows the path that is meant; with none such, the sweeps are skipped
};

// Adds the tests `command`/`kind`.*; call it before main.
void add_sweep(const std::string& command, const std::string& kind, const SweepOptions& options,
               const std::function<std::unique_ptr<Trial>()>& set_up);

// For a table of kinds, each with a `name` and perhaps `options`, from which a `KindOfTrial` is made.
template <class KindOfTrial, class Kind>
bool add_sweeps(const std::string& command, const std::vector<Kind>& kinds) {
  for (const Kind& kind : kinds) {
    SweepOptions options;
    if constexpr (requires { kind.options; }) options = kind.options;
    add_sweep(command, kind.name, options, [kind] { return std::make_unique<KindOfTrial>(kind); });
  }
  return true;
}

}  // namespace cleave::test

#include "support/sweep.h"

#include <gtest/gtest.h>

#include <cerrno>
#include <system_error>

#include "support/errors.h"
#include "support/faults.h"
#include "support/faults_power_cut.h"

namespace cleave::test {
namespace {

// A sweep that ends sooner has not reached the job's calls.
constexpr size_t least_steps = 3;

bool has_child_process() { return ::waitpid(-1, nullptr, WNOHANG) >= 0; }

class Sweep : public testing::Test {
 public:
  using Body = void (Sweep::*)();

  Sweep(const SweepOptions& options, std::function<std::unique_ptr<Trial>()> set_up, Body body)
      : options_(options), set_up_(std::move(set_up)), body_(body) {}

  void with_failed_calls() {
    size_t faults = 0;
    for (const int number : {EIO, ENOSPC, EMFILE}) {
      faults += each_call([&](Trial& trial, size_t n) {
        FaultAt fault(n, {number});
        const std::optional<Error> error = attempt(trial, fault, number == EIO ? 1 : 4);
        SCOPED_TRACE(error ? error->what() : "it succeeded");
        EXPECT_TRUE(!error || says(error, std::generic_category().message(number)));
        error ? trial.expect_failed(*error) : trial.expect_complete();
        return fault.reached();
      });
    }
    record("faults", faults);
  }

  void with_a_dead_disk() {
    record("faults", each_call([&](Trial& trial, size_t n) {
             FaultAt fault(n, {EIO}, true);
             const std::optional<Error> error = attempt(trial, fault, 1);
             SCOPED_TRACE(error ? error->what() : "it succeeded");
             trial.expect_recovery({!error, error});
             return fault.reached();
           }));
  }

  void with_flaky_calls() {
    for (size_t round = 0; round < 4 && !HasFailure(); ++round) {
      Intercept flaky([&](const io::Call&) {
        thread_local size_t calls = 0;
        // Holding a call back lets those of other threads overtake it.
        if (++calls % 11 == 0) ::usleep(100);
        // A period of 2 interrupts every call once.
        return io::Verdict{calls % (2 + round % 2) == 0 ? EINTR : 0, (2 * round + 1) * options_.short_bytes};
      });
      const std::unique_ptr<Trial> trial = set_up_();
      trial->run(&flaky, 8);
      trial->expect_complete();
    }
  }

  void with_kills() {
    record("kills", each_call([&](Trial& trial, size_t n) {
             const bool killed = crash_at(n, [&](io::Faults& killer) { run(trial, killer, 1); });
             trial.expect_recovery({!killed});
             return killed;
           }));
  }

  void with_power_cuts() {
    const std::unique_ptr<Trial> trial = set_up_();
    PowerCuts cuts(trial->tree());
    trial->run(&cuts, 1);
    record("power_cuts", cuts.replay([&](const PowerCuts::Cut& cut) {
      SCOPED_TRACE("before call " + std::to_string(cut.call));
      if (!HasFailure()) trial->expect_recovery({cut.after_end});
    }));
  }

 private:
  void TestBody() override {
    if (!takes_the_path()) GTEST_SKIP() << "this kernel or file system does not take the path";
    const size_t descriptors = open_descriptors();
    (this->*body_)();
    EXPECT_EQ(open_descriptors(), descriptors);
    EXPECT_FALSE(has_child_process());
  }

  bool takes_the_path() const {
    std::atomic<bool> seen = options_.sign == nullptr;
    Intercept watcher([&](const io::Call& call) {
      if (options_.sign(call)) seen = true;
      return io::Verdict{};
    });
    if (!seen) set_up_()->run(&watcher, 1);
    return seen;
  }

  void run(Trial& trial, io::Faults& faults, unsigned threads) const {
    Intercept chosen([&](const io::Call& call) {
      return options_.swept == nullptr || options_.swept(call) ? faults.before(call) : io::Verdict{};
    });
    trial.run(&chosen, threads);
  }

  std::optional<Error> attempt(Trial& trial, io::Faults& faults, unsigned threads) const {
    return error_of([&] { run(trial, faults, threads); });
  }

  // `step` returns whether the job got as far as that call. Returns how many it got to.
  size_t each_call(const std::function<bool(Trial&, size_t)>& step) const {
    size_t n = 0;
    for (; !HasFailure(); ++n) {
      SCOPED_TRACE("at call " + std::to_string(n));
      if (!step(*set_up_(), n)) break;
    }
    return n;
  }

  static void record(const char* name, size_t count) {
    EXPECT_TRUE(HasFailure() || count >= least_steps) << count;
    RecordProperty(name, static_cast<int>(count));
  }

  const SweepOptions options_;
  const std::function<std::unique_ptr<Trial>()> set_up_;
  const Body body_;
};

}  // namespace

void add_sweep(const std::string& command, const std::string& kind, const SweepOptions& options,
               const std::function<std::unique_ptr<Trial>()>& set_up) {
  const auto add = [&](const char* name, Sweep::Body body) {
    testing::RegisterTest((command + "/" + kind).c_str(), name, nullptr, nullptr, __FILE__, __LINE__,
                          [=] { return new Sweep(options, set_up, body); });
  };
  add("AFailedCallIsReportedOrMadeUpFor", &Sweep::with_failed_calls);
  if (options.swept == nullptr) add("TheJobAfterADeadDiskDoesTheWorkOnce", &Sweep::with_a_dead_disk);
  add("InterruptedShortAndReorderedCallsChangeNothing", &Sweep::with_flaky_calls);
  if (!options.is_durable) return;
  add("TheJobAfterAKillDoesTheWorkOnce", &Sweep::with_kills);
  add("APowerCutLeavesTheOldStateOrTheNewAndAfterSuccessTheNew", &Sweep::with_power_cuts);
}

}  // namespace cleave::test

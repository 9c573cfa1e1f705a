// Inputs that are replaced under a job, and producers that fail.
#include <gmock/gmock.h>

#include <filesystem>
#include <thread>

#include "support/faults.h"
#include "support/jobs.h"

namespace cleave::test {
namespace {

using testing::HasSubstr;
using testing::Not;
namespace fs = std::filesystem;

class ChangingInputs : public testing::Test, public Jobs {
 public:
  // All of one size, so that only their identity tells them apart.
  void put_logs(int count, const std::string& folder = "top/in") const {
    for (int n = 1; n <= count; ++n) {
      const std::string file =
          put(folder + "/" + std::to_string(n) + ".csv", "id\n" + std::to_string(100 + n) + "\n");
      fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(n));
    }
    // From the clock's next tick on, the folder counts as older than a listing.
    std::this_thread::sleep_for(std::chrono::milliseconds(15));
  }

  // Acts just before the job first opens an input.
  std::optional<Code> failure_if(const std::function<void()>& act, const std::string& line,
                                 bool has_inodes = true) {
    std::once_flag once;
    Intercept faults([&](const io::Call& call) {
      if (call.op == io::Op::open && call.path.ends_with(".csv")) std::call_once(once, act);
      return io::Verdict{has_inodes || call.op != io::Op::stat_file_system ? 0 : ENOSYS};
    });
    harness.faults = &faults;
    const std::optional<Error> error = error_of(line);
    harness.faults = nullptr;
    return error ? std::optional(error->code()) : std::nullopt;
  }

  static void exchange(const std::string& one, const std::string& other) {
    fs::rename(one, "spare");
    fs::rename(other, one);
    fs::rename("spare", other);
  }
};

TEST_F(ChangingInputs, AReplacedFileFailsEveryCommand) {
  for (const int count : {3, 40}) {
    put_logs(count);
    std::string names;
    for (int n = 1; n <= count; ++n) names += " top/in/" + std::to_string(n) + ".csv";
    const auto rotate = [&] { exchange("top/in/2.csv", "top/in/" + std::to_string(count) + ".csv"); };
    for (const std::string& line : Texts{"merge top/in --output=out", "merge top/in --output=out --io=posix",
                                         "count top/in/*.csv", "count" + names, "inspect top/in",
                                         "split top/in --output=out --parts=2", "compact top --output=out"}) {
      for (const bool has_inodes : {true, false})
        EXPECT_EQ(failure_if(rotate, line, has_inodes), Code::changed) << line;
    }
    EXPECT_FALSE(fs::exists("out"));
  }
}

TEST_F(ChangingInputs, ASwappedParentOrLinkTargetOrACutFileFailsTheJob) {
  put_logs(40, "other/in");
  fs::create_symlink("../../other/in/1.csv", put("top/in/1.csv", "") + ".link");
  put_logs(40);
  EXPECT_EQ(failure_if([] { exchange("other/in/1.csv", "other/in/2.csv"); }, "count top/in"), Code::changed);
  EXPECT_EQ(failure_if([] { fs::resize_file("top/in/30.csv", 3); }, "split top/in --output=out --parts=2"),
            Code::changed);
  fs::remove("top/in/1.csv.link");
  put_logs(40);
  EXPECT_EQ(failure_if([] { exchange("top", "other"); }, "count top/in"), Code::changed);
}

TEST_F(ChangingInputs, NewNeighboursAndTheJobsOwnOutputFailNothing) {
  put_logs(40);
  EXPECT_EQ(failure_if([&] { put("top/in/0.csv", "id\n0\n"); }, "merge top/in --output=top/in/all"),
            std::nullopt);
  EXPECT_EQ(run("count top/in/all").rows, 40U);
}

TEST_F(ChangingInputs, AnUntouchedFolderCostsNoCallForEachFile) {
  put_logs(800);
  std::atomic<size_t> looks = 0;
  Intercept counter([&](const io::Call& call) {
    if (call.op == io::Op::stat) ++looks;
    return io::Verdict{};
  });
  harness.faults = &counter;
  EXPECT_EQ(run("count top/in").rows, 800U);
  EXPECT_LT(looks, 100U);
}

class From : public testing::Test, public Jobs {
 public:
  static Job job(const std::string& line, const std::string& command) {
    Job made = job_of(line);
    set_option(made, "from", command);
    return made;
  }

  static Error failure(const Job& job) {
    try {
      cleave::run(job);
    } catch (const Error& error) {
      return error;
    }
    return {Code::internal, "", "it succeeded"};
  }

  static bool has_child() { return ::waitpid(-1, nullptr, WNOHANG) >= 0; }
};

TEST_F(From, FeedsEveryCommandThatReadsATable) {
  put("t.csv", "id,t\n1,a\n2,b\n");
  for (const char* line :
       {"split --output=out --rows=1", "merge --output=all", "count", "inspect", "verify --against=t.csv"}) {
    const Report report = cleave::run(job(line, "cat t.csv # secret"));
    EXPECT_EQ(report.rows, 2U) << line;
    EXPECT_THAT(to_json(report), Not(HasSubstr("secret")));
  }
  EXPECT_EQ(parts(), (Texts{"id,t\n1,a\n", "id,t\n2,b\n"}));
  EXPECT_EQ(failure(job("count t.csv", "cat t.csv")).code(), Code::usage);
}

TEST_F(From, AFailedProducerIsTheErrorWhateverItWrote) {
  for (const std::string start :
       {"true", R"(printf 'id\n1\n')", R"(printf 'id,t\n1,"a')", "seq 400000",
        "seq 400000 | gzip | head -c 99999", R"(printf 'id\n1\n'; exec >&-; sleep 0.1)"}) {
    const Error error = failure(job("split --output=out --rows=100k", start + "; exit 7 # secret"));
    EXPECT_EQ(error.code(), Code::command) << error.what();
    EXPECT_THAT(error.what(), testing::AllOf(HasSubstr("status 7"), Not(HasSubstr("secret"))));
    EXPECT_EQ(files(), Files{});
  }
}

TEST_F(From, EndsTheProducerOfAJobThatFailsOrIsCancelled) {
  EXPECT_EQ(failure(job("split --output=out --rows=1 --max-parts=2", "seq 900000; sleep 600")).code(),
            Code::limit);
  EXPECT_FALSE(has_child());
  Job waiting = job("count", "exec >&-; touch started; sleep 600");
  waiting.cancelled = [] { return fs::exists("started"); };
  EXPECT_EQ(failure(waiting).code(), Code::cancelled);
  EXPECT_FALSE(has_child());
}

}  // namespace
}  // namespace cleave::test

// A failure ends the waits of its own task and the later ones, and no others.
#include "loop/loop.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <deque>
#include <future>
#include <thread>

#include "commands/verify/block_feed.h"
#include "local/system.h"
#include "support/jobs.h"

namespace cleave::test {
namespace {

using engine::Block;
using engine::Consumer;
using engine::Step;
using engine::Task;

class Loop : public testing::Test {
 protected:
  // A table of a file with one row, and then a pipe that stays open until end_pipes().
  Task waiting_task() {
    const std::string pipe = "pipe" + std::to_string(tables_.size());
    EXPECT_EQ(mkfifo(pipe.c_str(), 0600), 0);
    writers_.push_back(io::open_file(run_.io(), pipe, O_RDWR));
    return task_of({"t.csv", pipe});
  }

  Task task_of(const Texts& paths) {
    return engine::whole_table(tables_.emplace_back(run_, engine::list_inputs(run_, paths, {})));
  }

  // Gives each pipe one row, after a while in which its reader would have seen that it was abandoned.
  void end_pipes() {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    const std::string_view text = "id,name\n2,Grace\n";
    for (const io::Descriptor& writer : writers_)
      EXPECT_EQ(write(writer.get(), text.data(), text.size()), text.size());
    writers_.clear();
  }

  // "N rows", or the cause of the error. The task numbered `failing` fails at its first block.
  std::string outcome_of(const std::vector<Task>& tasks, size_t failing = SIZE_MAX) {
    std::atomic<uint64_t> rows = 0;
    try {
      engine::run_loop(run_, tasks, [&](size_t task) {
        const auto count = [&, task](Block& block) {
          if (task == failing) throw Error(Code::bad_data, "", "the real error");
          rows += block.batch.records.count;
        };
        return Consumer{{{{"count", engine::in_order}, count}}};
      });
    } catch (const Error& error) {
      return error.cause();
    }
    return std::to_string(rows) + " rows";
  }

  void SetUp() override { jobs_.put("t.csv", "id,name\n1,Augusta Ada King\n"); }

  Jobs jobs_;
  // The file's row fills a block, which goes on while the next claim waits.
  engine::Run run_{job_of("count t.csv --threads=4"), {.block_bytes = 19}};
  std::deque<engine::Table> tables_;
  std::vector<io::Descriptor> writers_;
};

TEST_F(Loop, ReportsTheRealErrorWhileAnEarlierTaskWaits) {
  const std::vector<Task> tasks = {waiting_task(), task_of({"t.csv"})};
  auto outcome = std::async(std::launch::async, [&] { return outcome_of(tasks, 1); });
  end_pipes();
  EXPECT_EQ(outcome.get(), "the real error");
}

TEST_F(Loop, EndsTheWaitsOfAFailedTaskAndOfLaterOnes) {
  EXPECT_EQ(outcome_of({waiting_task(), waiting_task(), waiting_task()}, 0), "the real error");
}

TEST_F(Loop, LeavesOtherLoopsOfTheRunAloneWhenItFails) {
  const Task beside = waiting_task();
  const Task after = waiting_task();
  auto first = std::async(std::launch::async, [&] { return outcome_of({beside}); });
  EXPECT_EQ(outcome_of({task_of({"t.csv"})}, 0), "the real error");
  { const engine::BlockFeed unread(run_, *waiting_task().table); }
  auto second = std::async(std::launch::async, [&] { return outcome_of({after}); });
  end_pipes();
  EXPECT_EQ(first.get(), "2 rows");
  EXPECT_EQ(second.get(), "2 rows");
}

}  // namespace
}  // namespace cleave::test

// The C API, through the shared library.
#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <future>
#include <memory>
#include <new>
#include <thread>
#include <vector>

#include "cleave/cleave.h"
#include "support/scratch.h"

namespace {
// The allocation that takes this from 1 to 0 fails.
std::atomic<int64_t> allocations_left = 0;
}  // namespace

void* operator new(size_t size, const std::nothrow_t&) noexcept {
  return --allocations_left == 0 ? nullptr : std::malloc(size);
}
void* operator new(size_t size) {
  if (void* memory = operator new(size, std::nothrow)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }

namespace cleave::test {
namespace {

using JobHandle = std::unique_ptr<cleave_job, decltype(&cleave_job_free)>;
using Flags = std::map<std::string, std::string>;

JobHandle make_job(const char* command, const std::string& input, const Flags& flags = {}) {
  cleave_job* job = nullptr;
  EXPECT_EQ(cleave_job_new(command, &job), CLEAVE_OK);
  EXPECT_EQ(input.empty() ? CLEAVE_OK : cleave_job_add_input(job, input.c_str()), CLEAVE_OK);
  for (const auto& [flag, value] : flags)
    EXPECT_EQ(cleave_job_set(job, flag.c_str(), value.c_str()), CLEAVE_OK);
  return {job, cleave_job_free};
}

// More than one block.
std::string many_rows() {
  std::string bytes = "id,name\n";
  for (int row = 0; row < 6000; ++row) bytes += std::to_string(row) + ',' + std::string(100, 'x') + '\n';
  return bytes;
}

int take_any_chunk(void*, const cleave_chunk*) { return 0; }

class CApi : public testing::Test, protected Scratch {
 protected:
  JobHandle split_job(const std::string& bytes, const std::string& rows) const {
    return make_job("split", put("t.csv", bytes), {{"output", path("out")}, {"rows", rows}, {"no-sync", ""}});
  }
};

TEST_F(CApi, SplitsAndReports) {
  cleave_report* report = nullptr;
  ASSERT_EQ(cleave_job_run(split_job("id;name\n1;\"a\nb\"\n2;c\n3;d\n", "2").get(), &report), CLEAVE_OK);
  EXPECT_EQ(files("out"),
            Files({{"t_00000.csv", "id;name\n1;\"a\nb\"\n2;c\n"}, {"t_00001.csv", "id;name\n3;d\n"}}));
  EXPECT_EQ(cleave_report_rows(report), 3U);
  EXPECT_EQ(cleave_report_inputs(report), 1U);
  EXPECT_EQ(cleave_report_delimiter(report), ';');
  EXPECT_EQ(cleave_report_quote(report), '"');
  EXPECT_EQ(cleave_report_columns(report), 2U);
  EXPECT_STREQ(cleave_report_column(report, 1), "name");
  EXPECT_EQ(cleave_report_parts(report), 2U);
  EXPECT_EQ(cleave_report_part_path(report, 1), path("out/t_00001.csv"));
  EXPECT_EQ(cleave_report_part_rows(report, 1), 1U);
  EXPECT_EQ(cleave_report_part_bytes(report, 1), 12U);
  EXPECT_EQ(cleave_report_part_path(report, 2), nullptr);
  EXPECT_NE(cleave_report_note(report, cleave_report_notes(report) - 1), nullptr);
  EXPECT_TRUE(std::string_view(cleave_report_json(report)).starts_with("{\"rows\":3,"));
  cleave_report_free(report);
}

TEST_F(CApi, GivesAnErrorItsPathAndPosition) {
  const JobHandle job = make_job("count", put("t.csv", "id,name\n1,a\n2,\"b\n"), {{"quote", "\""}});
  ASSERT_EQ(cleave_job_run(job.get(), nullptr), CLEAVE_BAD_DATA);
  const cleave_error* error = cleave_job_error(job.get());
  EXPECT_EQ(cleave_error_code(error), CLEAVE_BAD_DATA);
  EXPECT_EQ(cleave_error_path(error), path("t.csv"));
  EXPECT_EQ(cleave_error_record(error), 3U);
  EXPECT_EQ(cleave_error_line(error), 3U);
  EXPECT_EQ(cleave_error_byte(error), 12);
  EXPECT_EQ(cleave_error_retry(error), 0);
  EXPECT_EQ(cleave_error_message(error), path("t.csv: record 3 (line 3, byte 12): ") +
                                             cleave_error_cause(error) + "; " + cleave_error_advice(error));

  EXPECT_EQ(cleave_job_set(job.get(), "quote", "none"), CLEAVE_OK);
  EXPECT_EQ(cleave_job_run(job.get(), nullptr), CLEAVE_OK);
  EXPECT_EQ(cleave_job_error(job.get()), nullptr);
}

TEST_F(CApi, NamesEveryBadFile) {
  put("in/1.csv", "id||t\n1||a\n");
  put("in/2.csv", "id||t\n2||\"b\n");
  put("in/3.csv", "id||t\n3||\"c\n");
  const JobHandle job = make_job("compact", path("in"), {{"output", path("out")}, {"settle", "0"}});
  ASSERT_EQ(cleave_job_run(job.get(), nullptr), CLEAVE_BAD_DATA);
  ASSERT_EQ(cleave_error_others(cleave_job_error(job.get())), 1U);
  EXPECT_TRUE(std::string(cleave_error_other(cleave_job_error(job.get()), 0)).starts_with(path("in/3.csv")));

  cleave_report* report = nullptr;
  ASSERT_EQ(cleave_job_set(job.get(), "delete-source", nullptr), CLEAVE_OK);
  ASSERT_EQ(cleave_job_run(job.get(), &report), CLEAVE_OK);
  EXPECT_STREQ(cleave_report_delimiter_text(report), "||");
  EXPECT_EQ(cleave_report_set_aside(report), 2U);
  EXPECT_EQ(cleave_report_set_aside_path(report, 0), path("in/2.csv"));
  EXPECT_NE(std::string(cleave_report_set_aside_message(report, 1)).find("never closed"), std::string::npos);
  cleave_report_free(report);
}

TEST_F(CApi, RefusesNullAndInvalidArguments) {
  const JobHandle owner = make_job("split", "");
  cleave_job* job = owner.get();
  cleave_job* made = job;
  cleave_cuts* cuts = nullptr;
  const std::vector<cleave_code> codes = {cleave_job_new(nullptr, &made),
                                          cleave_job_new("shred", &made),
                                          cleave_job_new("split", nullptr),
                                          cleave_job_add_input(nullptr, "a"),
                                          cleave_job_add_input(job, nullptr),
                                          cleave_job_set(nullptr, "rows", "1"),
                                          cleave_job_set(job, nullptr, "1"),
                                          cleave_job_set(job, "rows", nullptr),
                                          cleave_job_set(job, "rows", "many"),
                                          cleave_job_set(job, "--rows", "1"),
                                          cleave_job_set(job, "seed", "1"),
                                          cleave_job_set(job, "overwrite", "yes"),
                                          cleave_job_set_buffer(nullptr, "a", 1),
                                          cleave_job_set_buffer(job, nullptr, 1),
                                          cleave_job_set_buffer(job, "a", SIZE_MAX),
                                          cleave_job_on_progress(nullptr, nullptr, nullptr),
                                          cleave_job_on_round(nullptr, nullptr, nullptr),
                                          cleave_job_run(nullptr, nullptr),
                                          cleave_job_run(job, nullptr),
                                          cleave_job_cancel(nullptr),
                                          cleave_job_find_cuts(nullptr, &cuts),
                                          cleave_job_find_cuts(job, nullptr),
                                          cleave_job_find_cuts(job, &cuts),
                                          cleave_job_read_chunks(nullptr, take_any_chunk, nullptr, nullptr),
                                          cleave_job_read_chunks(job, nullptr, nullptr, nullptr),
                                          cleave_job_read_chunks(job, take_any_chunk, nullptr, nullptr)};
  EXPECT_EQ(codes, std::vector(codes.size(), CLEAVE_USAGE));
  EXPECT_EQ(made, nullptr);
}

TEST_F(CApi, SaysWhyItMadeNoJob) {
  cleave_job* job = nullptr;
  ASSERT_EQ(cleave_job_new("shred", &job), CLEAVE_USAGE);
  EXPECT_STREQ(cleave_error_cause(cleave_job_error(job)), "there is no command 'shred'");
  std::thread([] { EXPECT_EQ(cleave_job_error(nullptr), nullptr); }).join();
  make_job("split", "");
  EXPECT_EQ(cleave_job_error(nullptr), nullptr);
}

TEST_F(CApi, ReadsANullHandleAsBlank) {
  make_job("split", "");  // so that no failure to make one is remembered
  const std::vector<const void*> pointers = {
      cleave_job_error(nullptr),        cleave_error_message(nullptr),       cleave_error_path(nullptr),
      cleave_error_cause(nullptr),      cleave_error_advice(nullptr),        cleave_report_json(nullptr),
      cleave_report_column(nullptr, 0), cleave_report_part_path(nullptr, 0), cleave_report_note(nullptr, 0),
      cleave_report_load(nullptr),      cleave_cuts_report(nullptr)};
  EXPECT_EQ(pointers, std::vector<const void*>(pointers.size()));
  const std::vector<uint64_t> numbers = {
      cleave_error_record(nullptr),        cleave_report_rows(nullptr),
      cleave_report_inputs(nullptr),       cleave_report_bytes_read(nullptr),
      cleave_report_columns(nullptr),      cleave_report_parts(nullptr),
      cleave_report_part_rows(nullptr, 0), cleave_report_part_bytes(nullptr, 0),
      cleave_report_notes(nullptr),        cleave_cuts_header_end(nullptr),
      cleave_cuts_ranges(nullptr),         cleave_cuts_begin(nullptr, 0),
      cleave_cuts_end(nullptr, 0),         cleave_cuts_records(nullptr, 0)};
  EXPECT_EQ(numbers, std::vector<uint64_t>(numbers.size()));
  EXPECT_EQ(cleave_error_code(nullptr), CLEAVE_OK);
  EXPECT_EQ(cleave_error_byte(nullptr), -1);
  EXPECT_EQ(cleave_report_seconds(nullptr) + cleave_report_delimiter(nullptr) + cleave_report_quote(nullptr),
            0);
  cleave_job_free(nullptr);
  cleave_report_free(nullptr);
  cleave_cuts_free(nullptr);
}

TEST_F(CApi, StopsWhenACallbackAsksAndLeavesNothing) {
  const JobHandle job = split_job("id\n1\n2\n", "1");
  cleave_job_on_progress(
      job.get(), [](void*, uint64_t, uint64_t, double) { return 1; }, nullptr);
  EXPECT_EQ(cleave_job_run(job.get(), nullptr), CLEAVE_CANCELLED);
  EXPECT_EQ(files().size(), 1U);

  cleave_job_on_progress(job.get(), nullptr, nullptr);
  EXPECT_EQ(cleave_job_read_chunks(
                job.get(), [](void*, const cleave_chunk*) { return 1; }, nullptr, nullptr),
            CLEAVE_CANCELLED);
  EXPECT_EQ(cleave_job_run(job.get(), nullptr), CLEAVE_OK);
}

TEST_F(CApi, IsCancelledFromAnotherThreadWhichOtherwiseFindsItBusy) {
  const JobHandle job = split_job(many_rows(), "1000");
  const auto interfere = [](void* context, uint64_t, uint64_t, double) {
    std::thread([running = static_cast<cleave_job*>(context)] {
      EXPECT_EQ(cleave_job_run(running, nullptr), CLEAVE_BUSY);
      EXPECT_EQ(cleave_job_cancel(running), CLEAVE_OK);
    }).join();
    return 0;
  };
  cleave_job_on_progress(job.get(), interfere, job.get());
  EXPECT_EQ(cleave_job_run(job.get(), nullptr), CLEAVE_CANCELLED);
  EXPECT_EQ(files().size(), 1U);
  EXPECT_EQ(cleave_job_run(job.get(), nullptr), CLEAVE_CANCELLED);
}

TEST_F(CApi, RunsSeveralJobsAtOnce) {
  const std::string bytes = many_rows();
  const std::string input = put("t.csv", bytes);
  const auto there_and_back = [&](const std::string& name, const char* codec) {
    const Flags splitting = {{"output", path(name)}, {"rows", "4000"}, {"compress", codec}, {"no-sync", ""}};
    EXPECT_EQ(cleave_job_run(make_job("split", input, splitting).get(), nullptr), CLEAVE_OK);
    EXPECT_EQ(cleave_job_run(make_job("merge", path(name), {{"output", path(name + ".csv")}}).get(), nullptr),
              CLEAVE_OK);
    return get(name + ".csv") == bytes;
  };
  std::vector<std::future<bool>> results;
  for (const char* codec : {"none", "gzip", "zstd", "none", "gzip", "zstd"})
    results.push_back(std::async(std::launch::async, there_and_back, std::to_string(results.size()), codec));
  for (std::future<bool>& result : results) EXPECT_TRUE(result.get());
}

TEST_F(CApi, EndsAWatchFromItsCallback) {
  put("in/a.csv", "id\n1\n2\n");
  const JobHandle job =
      make_job("watch", path("in"), {{"output", path("out")}, {"rows", "1"}, {"settle", "0"}});
  size_t parts = 0;
  const auto note_and_stop = [](void* context, const cleave_report* round, const cleave_error*) {
    *static_cast<size_t*>(context) = cleave_report_parts(round);
    return 1;
  };
  cleave_job_on_round(job.get(), note_and_stop, &parts);
  EXPECT_EQ(cleave_job_run(job.get(), nullptr), CLEAVE_OK);
  EXPECT_EQ(parts, 2U);
}

TEST_F(CApi, OffersTheCoreOnABuffer) {
  const std::string_view bytes = "id,name\n1,\"a\nb\"\n2,c";
  const JobHandle job = make_job("split", "", {{"rows", "1"}});
  cleave_job_set_buffer(job.get(), bytes.data(), bytes.size());
  cleave_cuts* cuts = nullptr;
  ASSERT_EQ(cleave_job_find_cuts(job.get(), &cuts), CLEAVE_OK);
  EXPECT_EQ(std::vector({cleave_cuts_header_end(cuts), cleave_cuts_ranges(cuts), cleave_cuts_begin(cuts, 1),
                         cleave_cuts_end(cuts, 1), cleave_cuts_records(cuts, 1), cleave_cuts_end(cuts, 2)}),
            std::vector<uint64_t>({8, 2, 16, 19, 1, 0}));
  EXPECT_STREQ(cleave_report_column(cleave_cuts_report(cuts), 0), "id");
  cleave_cuts_free(cuts);

  std::string seen;
  const auto take = [](void* context, const cleave_chunk* chunk) {
    static_cast<std::string*>(context)
        ->append(cleave_report_column(chunk->table, 1))
        .append(chunk->bytes, chunk->size_bytes);
    return 0;
  };
  EXPECT_EQ(cleave_job_read_chunks(job.get(), take, &seen, nullptr), CLEAVE_OK);
  EXPECT_EQ(seen, "name1,\"a\nb\"\n2,c\n");
}

// Sets a job up and runs it in every way, with no allocation of the test's own.
cleave_code use_the_library(const char* input, const char* output) {
  cleave_job* job = nullptr;
  cleave_report* report = nullptr;
  cleave_cuts* cuts = nullptr;
  cleave_code code = CLEAVE_OK;
  const auto ok = [&](cleave_code result) { return (code = result) == CLEAVE_OK; };
  if (ok(cleave_job_new("split", &job)) && ok(cleave_job_add_input(job, input)) &&
      ok(cleave_job_set(job, "output", output)) && ok(cleave_job_set(job, "rows", "4000")) &&
      ok(cleave_job_set(job, "threads", "3")) && ok(cleave_job_find_cuts(job, &cuts)) &&
      ok(cleave_job_read_chunks(job, take_any_chunk, nullptr, nullptr)) && ok(cleave_job_run(job, &report))) {
    cleave_report_json(report);
  }
  cleave_cuts_free(cuts);
  cleave_report_free(report);
  cleave_job_free(job);
  return code;
}

TEST_F(CApi, ReturnsACodeWhicheverAllocationFails) {
  const std::string input = put("t.csv", many_rows());
  const std::string output = path("out");
  ASSERT_EQ(use_the_library(input.c_str(), output.c_str()), CLEAVE_OK);
  const Files whole = files("out");
  int64_t failures = 0;
  for (int64_t nth = 1, left = 0; left <= 0; ++nth) {
    std::filesystem::remove_all(output);
    allocations_left = nth;
    const cleave_code code = use_the_library(input.c_str(), output.c_str());
    left = allocations_left.exchange(0);
    failures += code == CLEAVE_OK ? 0 : 1;
    ASSERT_TRUE(code == CLEAVE_OK || code == CLEAVE_INTERNAL) << nth << ": " << code;
    const Files written = files("out");
    ASSERT_TRUE(written == whole || (code != CLEAVE_OK && written.empty())) << nth;
  }
  EXPECT_GT(failures, 100);
}

}  // namespace
}  // namespace cleave::test

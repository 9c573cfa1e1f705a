#include "scene.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "support/faults.h"

namespace cleave::test {
namespace {

namespace fs = std::filesystem;

// Unlike the temporary folder, never in memory.
constexpr const char* disk_folder = "/var/tmp";

// Made once, and linked into each scene.
class SharedInput {
 public:
  SharedInput(const fs::path& parent, const std::string& rows) : folder_(parent) {
    cleave::run(job_of("gen --rows=" + rows + " --output=" + path()));
  }

  std::string path() const { return folder_.path("t.csv"); }

 private:
  Scratch folder_;
};

std::string large_input(Input input) {
  if (input == Input::huge) {
    static const SharedInput huge(disk_folder, "90k");
    return huge.path();
  }
  static const SharedInput large(disk_folder, "13k");
  if (input == Input::large) read_file(large.path());  // back into the page cache
  return large.path();
}

void evict(const char* path) {
  const int file = ::open(path, O_RDONLY | O_CLOEXEC);
  EXPECT_EQ(::posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED), 0);
  ::close(file);
}

Files small_inputs(Input input) {
  if (input == Input::untidy) {
    static const std::string compressed = through("gzip -n", "t,id\nb,4\na,5\n");
    return {{"1.csv", "id,t\n1,a\n2,b\n\n3,a"}, {"2.csv.gz", compressed}};
  }
  Files files;
  for (int n = 1; n <= (input == Input::batch ? 10 : 4); ++n) {
    const std::string folder = input == Input::tree && n <= 2 ? "a/" : "";
    files[folder + std::to_string(n) + ".csv"] = "id\n" + std::to_string(n) + "\n";
  }
  return files;
}

}  // namespace

bool is_writing(const io::Call& call) {
  using enum io::Op;
  return call.op == create || call.op == allocate || call.op == write || call.op == truncate ||
         call.op == sync_file || call.op == close;
}

bool is_reading(const io::Call& call) { return call.path.ends_with("t.csv") || call.path == "io_uring"; }

bool is_on_data(const io::Call& call) { return is_reading(call) || is_writing(call); }

SweepOptions for_large_input(SweepOptions::Choice swept, SweepOptions::Choice sign) {
  return {.short_bytes = 50'001, .swept = swept, .sign = sign};
}

Scene::Scene(Input input, const Files& others)
    : jobs_(input == Input::huge ? fs::path(disk_folder) : fs::temp_directory_path()), input_(input) {
  for (const auto& [name, bytes] : others) jobs_.put(name, bytes);
  if (input >= Input::large) {
    fs::create_symlink(large_input(input), "t.csv");
    return;
  }
  jobs_.harness.block_bytes = 8;
  for (const auto& [name, bytes] : small_inputs(input)) {
    // Long settled.
    fs::last_write_time(jobs_.put("in/" + name, bytes),
                        fs::file_time_type::clock::now() - std::chrono::hours(1));
  }
}

void Scene::run_line(const std::string& command_line, io::Faults* faults, unsigned threads) {
  Job job = job_of(command_line);
  job.tuning.threads = threads;
  Intercept chilling([&](const io::Call& call) {
    // Each look at the file brings some of it back.
    if (input_ == Input::cold && call.op == io::Op::stat) evict("t.csv");
    return faults != nullptr ? faults->before(call) : io::Verdict{};
  });
  engine::run_job(job, harness_with(&chilling));
}

engine::Harness Scene::harness_with(io::Faults* faults) const { return {jobs_.harness.block_bytes, faults}; }

Files Scene::state() const {
  constexpr size_t most_shown_bytes = 1000;
  Files files = jobs_.files();
  for (auto& [name, bytes] : files) {
    // The rest of a manifest tells how the job ran.
    if (const size_t parts = bytes.find("\"parts\":["); name.ends_with("list") && parts != std::string::npos)
      bytes.erase(0, parts);
    if (bytes.size() > most_shown_bytes)
      bytes =
          std::to_string(bytes.size()) + " bytes, hash " + std::to_string(std::hash<std::string>()(bytes));
  }
  return files;
}

Files without(Files files, std::initializer_list<std::string_view> words) {
  std::erase_if(files, [&](const auto& file) {
    return std::ranges::any_of(
        words, [&](std::string_view word) { return file.first.find(word) != std::string::npos; });
  });
  return files;
}

}  // namespace cleave::test

// The delimiter, header and title rules, and the loop behind them, as a whole read of one or two inputs.
#include <sys/mman.h>
#include <unistd.h>

#include <deque>

#include "formats/delimited/cells.h"
#include "fuzz/target.h"
#include "io/text.h"
#include "loop/loop.h"

namespace cleave::fuzz {
namespace {

using namespace std::string_literals;
using Texts = std::vector<std::string>;

constexpr char next_input = '\x1c';

class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes) : descriptor_(memfd_create("input", MFD_CLOEXEC)) {
    require(write(descriptor_, bytes.data(), bytes.size()) == std::ssize(bytes), "memory holds an input");
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

 private:
  int descriptor_;
};

// By the scalar reference, in one pass, and without their line ends.
Texts records_in(std::string text, const simd::Dialect& dialect) {
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  std::vector<uint64_t> ends(text.size() / 64 + 1);
  simd::State state;
  simd::kernels().back().scan(dialect, state, text, ends.data(), nullptr);
  Texts records;
  for (size_t begin = 0, last = 0; (last = simd::first_bit(ends.data(), begin, text.size())) != simd::nowhere;
       begin = last + 1) {
    records.emplace_back(
        engine::record_text(std::string_view(text).substr(begin, last + 1 - begin), dialect));
  }
  return records;
}

// What stands above the rows may go only as a header, a title, a sep= line or by --skip, and is counted.
void check_preamble(const engine::Table& table, const engine::Layout& layout, std::string text) {
  const engine::Preamble& preamble = layout.preamble;
  if (preamble.skipped_lines != 0 || engine::folded_name(text).find("sep=") != std::string::npos) return;
  if (text.starts_with(io::utf8_bom)) text.erase(0, io::utf8_bom.size());
  Texts left_out = records_in(text, layout.dialect);
  std::erase(left_out, "");
  require(left_out.size() <= preamble.title_lines + (table.has_header() ? 1 : 0),
          "no record above the rows goes unreported");
}

// Each record of the inputs is a row, in order, and has its own bytes unless its cells had to move.
void check_rows(engine::Run& run, const engine::Table& table, const Texts& rows) {
  auto row = rows.begin();
  engine::Cursor cursor(table.inputs().open(run, 0, table.inputs().entries.size(), {}));
  while (const std::optional<size_t> input = cursor.next_input()) {
    const std::string text(cursor.peek(SIZE_MAX - 1).bytes);
    if (text.empty()) continue;
    const std::shared_ptr<const engine::Layout> layout = table.fit(cursor, *input);
    check_preamble(table, *layout, text.substr(0, layout->preamble.size_bytes));
    Texts records = records_in(text.substr(layout->preamble.size_bytes), layout->dialect);
    if (!table.blank_lines_are_rows()) std::erase(records, "");
    records.resize(records.size() - std::min<size_t>(records.size(), run.job().format.skip_last_records));
    for (const std::string& record : records) {
      require(row != rows.end(), "no record is lost");
      require(layout->rewrites_cells || *row == record + std::string(table.line_end()),
              "a record keeps its bytes");
      ++row;
    }
  }
  require(row == rows.end(), "no record is made up");
}

// The header and then the rows, or nothing if the inputs are refused.
std::optional<Texts> read_table(const Job& job, size_t block_bytes, const std::deque<MemoryFile>& files) {
  engine::Run run(job, {.block_bytes = block_bytes});
  engine::Inputs inputs;
  for (const MemoryFile& file : files) inputs.entries.push_back({.path = file.path()});
  Texts rows;
  const auto collect = [&](engine::Block& block) {
    for (engine::Records rest = block.batch.records; !rest.empty();) {
      const engine::Records row = rest.before(rest.after_records(1));
      rows.emplace_back(row.bytes());
      rest.drop(row);
    }
  };
  std::optional<engine::Table> table;
  try {
    const engine::Task task = engine::whole_table(table.emplace(run, std::move(inputs)));
    engine::run_loop(run, {&task, 1}, [&](size_t) {
      return engine::Consumer{{{{"collect", engine::in_order}, collect}}};
    });
  } catch (const Error& error) {
    require(error.code() != Code::internal && error.code() != Code::io, "a refusal blames the input");
    return std::nullopt;
  }
  check_rows(run, *table, rows);
  for (const std::string& row : rows) {
    require(records_in(row, table->dialect()).size() == 1, "a row reads back as one record");
  }
  require(records_in(table->header(), table->dialect()).size() == (table->header().empty() ? 0 : 1),
          "the header reads back as one record");
  rows.insert(rows.begin(), table->header());
  return rows;
}

Job choose_job(Bytes& bytes) {
  using LineEnd = Format::LineEnd;
  Job job{.tuning = {.threads = 1, .io = Tuning::Io::posix}};
  Format& format = job.format;
  format.delimiter = bytes.one_of<std::optional<char>>({{}, {}, ',', ' ', Format::none});
  format.quote = bytes.one_of<std::optional<char>>({{}, {}, '"', '\'', Format::none});
  format.escape = bytes.one_of<std::optional<char>>({{}, '\\'});
  format.header = bytes.one_of<std::optional<bool>>({{}, {}, true, false});
  format.skip_lines = bytes.one_of<std::optional<uint64_t>>({{}, {}, 0, 2});
  format.skip_last_records = bytes.one_of({0U, 0U, 1U, 3U});
  format.line_end = bytes.one_of<std::optional<LineEnd>>({{}, {}, LineEnd::lf, LineEnd::crlf});
  const int extra = bytes.number() % 5;
  if (extra == 1) format.kind = Format::Kind::lines;
  if (extra == 2) job.source_column = "from";
  job.union_columns = extra == 3 && format.header != false;
  return job;
}

void run(Bytes bytes) {
  Job job = choose_job(bytes);
  const size_t block_bytes = 1 + bytes.number();
  std::deque<MemoryFile> files;
  files.emplace_back(bytes.until(next_input));
  if (!bytes.rest().empty()) files.emplace_back(bytes.rest());

  const std::optional<Texts> in_small_blocks = read_table(job, block_bytes, files);
  job.tuning.simd = "scalar";
  require(read_table(job, 16 * io::KiB, files) == in_small_blocks,
          "the table depends on neither the block size nor the kernel");
}

}  // namespace

Target table() {
  const std::string plain = "\0\0\0\0\0\0\0\0\6"s;
  return {"table",
          run,
          {plain + "id,name\n1,\"a\nb\"\n\n2,5\" disk\n\x1cName,ID\r\n\"x,y\",3",
           plain + "Sales in March\n\nid;day;price\n1;2024-01-31;2,50\n2;2024-02-01;NULL\ntotal\n",
           plain + "\xEF\xBB\xBFsep=|\r\n2019|2020\r\n7|1.5e3\r\n\x1c" + "2019\t2020\n8\t9\n",
           plain + "1,a@example.com\r2,\"b\rc\"\r\r\x1c" + "3,d@example.com\n",
           plain + "name\n\nx\n\"y\"\n\x1c\n\nname\nz",
           "\0\0\1\0\0\2\3\2\1a,b\n1,\\\n2\n3,\"\\\"\"\n4,\\\r\nend\n"s,
           "\0\0\0\0\0\0\0\3\x40k,v\n1,2\n\x1cv;w\na,b;\"c\"\n"s}};
}

}  // namespace cleave::fuzz

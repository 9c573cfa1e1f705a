// Every kernel that this CPU has against the scalar reference.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "dialects.h"
#include "simd/bits.h"

namespace cleave::simd {
namespace {

using namespace std::string_view_literals;

constexpr Dialect dialects[] = {
    csv,
    cr_csv,
    escaped_csv,
    escaped_text,
    space_separated,
    one_column,
    lines,
    nul_lines,
    {.delimiter = ',', .cr_ends_records = true},
    {.delimiter = ',', .quote = '"', .escape = '\\', .cr_ends_records = true},
    {.delimiter = '\0', .quote = '\xff', .escape = ','},
    {.delimiter = ',', .quote = '"', .escape = '"'},
    {.delimiter = ',', .quote = '"', .terminator = '\r'},
    spark_csv,
    {.delimiter = ',', .quote = '"', .escape = '\\', .escapes_only_in_quotes = true, .cr_ends_records = true},
    {.delimiter = Delimiter(",,"), .quote = '"'},
    {.delimiter = Delimiter(",a,"), .quote = '"', .cr_ends_records = true},
    {.delimiter = Delimiter("aa,"), .quote = '"', .escape = '\\'},
    {.delimiter = Delimiter(", "), .quote = '"'},
    {.delimiter = Delimiter(" ,")},
};

// Kernels work in stripes, whose size divides this.
constexpr size_t stripe_edge = 8192;

struct Result {
  std::vector<uint64_t> ends, delimiters;
  Summary summary;
  State state;

  bool operator==(const Result&) const = default;
};

Result scan(const Kernel& kernel, const Dialect& dialect, std::string_view text, State state = {}) {
  const std::vector<uint64_t> stale((text.size() + 63) / 64, 0x5A5A'5A5A'5A5A'5A5A);
  Result result{stale, stale, {}, state};
  result.summary = kernel.scan(dialect, result.state, text, result.ends.data(), result.delimiters.data());
  return result;
}

// Adds the result of a call that began at `offset`.
void append(Result& whole, const Result& piece, size_t offset) {
  const auto copy_bits = [&](const std::vector<uint64_t>& from, std::vector<uint64_t>& to) {
    const size_t end = from.size() * 64;
    for (size_t at = 0; (at = first_bit(from.data(), at, end)) != nowhere; ++at) {
      set_bit(to.data(), offset + at);
    }
  };
  copy_bits(piece.ends, whole.ends);
  copy_bits(piece.delimiters, whole.delimiters);
  whole.summary.add(piece.summary, offset);
  whole.state = piece.state;
}

// Each text draws on its own few pieces, so that some are well formed, some lack quotes or CRs altogether,
// and the summary's flags are not always all set.
std::string random_text(std::mt19937& random, size_t size) {
  static constexpr std::string_view pieces[] = {
      "\"",        "\"\"",     ",",    "\n",       "\r",      "\r\n",       " ",
      "\\",        "a",        "\0"sv, "\xff",     ",\"a\",", ",\"a\nb\",", ",\"a\"\"b\"\r\n",
      ", \"a\" ,", "5\" disk", "a\n",  ",\"\\\",", ",\"\n\""};
  std::vector<std::string_view> chosen(1 + random() % 7);
  for (auto& piece : chosen) piece = pieces[random() % std::size(pieces)];
  const size_t longest_run = size_t{1} << (random() % 12);
  std::string text;
  while (text.size() < size) {
    text += chosen[random() % chosen.size()];
    if (random() % 8 == 0) text.append(random() % longest_run, "aaaaa \\\""[random() % 8]);
  }
  text.resize(size);
  return text;
}

class EachKernel : public testing::TestWithParam<std::string_view> {
 protected:
  void SetUp() override {
    const auto found = std::ranges::find(kernels(), GetParam(), &Kernel::name);
    if (found == kernels().end()) GTEST_SKIP() << "this CPU cannot run " << GetParam();
    kernel_ = *found;
  }

  testing::AssertionResult agrees(const Dialect& dialect, std::string_view text, State state = {}) const {
    const Result expected = scan(kernels().back(), dialect, text, state);
    Result actual = scan(kernel_, dialect, text, state);
    if (actual == expected) {
      actual.state = state;
      actual.summary = kernel_.scan(dialect, actual.state, text, actual.ends.data(), nullptr);
      if (actual == expected) return testing::AssertionSuccess();
    }
    return testing::AssertionFailure()
           << "dialect " << std::ranges::find(dialects, dialect) - dialects << ", state " << state.bits
           << ", text " << testing::PrintToString(text);
  }

  Kernel kernel_;
};

class EachVectorKernel : public EachKernel {};

TEST_P(EachVectorKernel, AgreesOnEveryRunOfTrickyBytesAcrossAWordEdge) {
  constexpr std::string_view tricky = "\",\n\r \\a";
  constexpr size_t run_bytes = 4;
  for (const Dialect& dialect : {csv, cr_csv, escaped_csv, spark_csv, Dialect{Delimiter(",,"), '"'}}) {
    for (const char* opening : {"a", "\"\n"}) {
      for (size_t choice = 0; choice < 7 * 7 * 7 * 7; ++choice) {
        std::string run;
        for (size_t rest = choice; run.size() < run_bytes; rest /= tricky.size()) {
          run += tricky[rest % tricky.size()];
        }
        for (size_t start = 65 - run_bytes; start < 64; ++start) {
          std::string text = opening;
          text.resize(start, 'a');
          ASSERT_TRUE(agrees(dialect, text + run + "b,"));
        }
      }
    }
  }
}

TEST_P(EachVectorKernel, AgreesOnTrickyFieldsAtEachEdge) {
  for (const Dialect& dialect : {csv, cr_csv, escaped_csv, spark_csv, Dialect{Delimiter(",,"), '"'}}) {
    for (const std::string_view field : {"\n\r\n", "\n\n", ",  \"\n\",", "\"\"\",", ",\"\n\"\"\" \rx",
                                         ",\"\\\" x", "\\\\\\\n", ",\"\r\"\r\n"}) {
      for (const size_t edge : std::initializer_list<size_t>{64, 128, 192, 256, 512, stripe_edge}) {
        for (size_t start = edge - field.size(); start <= edge; ++start) {
          ASSERT_TRUE(agrees(dialect, std::string(start, 'a').append(field)));
        }
      }
    }
  }
}

TEST_P(EachVectorKernel, AgreesOnRandomTextFromAnyState) {
  std::mt19937 random(1);
  for (const Dialect& dialect : dialects) {
    for (int round = 0; round < 1000; ++round) {
      const State state = scan(kernels().back(), dialect, random_text(random, random() % 12)).state;
      const size_t size = random() % (round % 40 == 0 ? 4 * stripe_edge : 300);
      ASSERT_TRUE(agrees(dialect, random_text(random, size), state));
    }
  }
}

TEST_P(EachKernel, GivesTheSameResultHoweverTheInputIsSplit) {
  std::mt19937 random(2);
  for (const Dialect& dialect : dialects) {
    for (int round = 0; round < 100; ++round) {
      const std::string text = random_text(random, random() % 600);
      const std::vector<uint64_t> zeros((text.size() + 63) / 64);
      Result whole{zeros, zeros};
      const size_t size_limit = size_t{4} << (round % 7);
      for (size_t offset = 0; offset < text.size();) {
        const auto piece = std::string_view(text).substr(offset, random() % size_limit);
        append(whole, scan(kernel_, dialect, piece, whole.state), offset);
        offset += piece.size();
      }
      ASSERT_TRUE(whole == scan(kernels().back(), dialect, text)) << testing::PrintToString(text);
    }
  }
}

TEST_P(EachKernel, ReadsNothingOutsideItsInput) {
  const auto page_bytes = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  void* mapping = mmap(nullptr, 3 * page_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(mapping, MAP_FAILED);
  const std::shared_ptr<void> owner(mapping, [=](void* start) { munmap(start, 3 * page_bytes); });
  char* page = static_cast<char*>(mapping) + page_bytes;
  ASSERT_EQ(mprotect(page, page_bytes, PROT_READ | PROT_WRITE), 0);

  std::mt19937 random(3);
  for (const Dialect& dialect : dialects) {
    for (size_t size = 0; size <= 130; ++size) {
      for (char* start : {page, page + page_bytes - size}) {
        random_text(random, size).copy(start, size);
        ASSERT_TRUE(agrees(dialect, {start, size}));
      }
    }
  }
}

std::string test_name(const testing::TestParamInfo<std::string_view>& info) {
  std::string name(info.param);
  std::erase(name, '-');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Scan, EachVectorKernel, testing::Values("AVX-512", "AVX2", "SSE4", "NEON"),
                         test_name);
INSTANTIATE_TEST_SUITE_P(Scan, EachKernel, testing::Values("AVX-512", "AVX2", "SSE4", "NEON", "scalar"),
                         test_name);

TEST(Kernels, EndWithTheScalarReference) { EXPECT_EQ(kernels().back().name, "scalar"); }

}  // namespace
}  // namespace cleave::simd

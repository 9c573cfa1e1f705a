// Usage: tally csv|lines < NUL-separated paths
// For each file, prints its rows, a hash of its header, and hashes of its rows with and without their order.
// Quoting and line ends do not change the hashes. The benchmarks check outputs with this, so it shares no
// code with cleave.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

namespace {

// bench/sidebyside/tally.py joins the hashes of several files with the same multiplier.
constexpr uint64_t multiplier = 0x9E3779B97F4A7C15;
constexpr char quoted_comma = '\1';

class Tally {
 public:
  explicit Tally(bool csv) : csv_(csv), wants_header_(csv) {}

  // A NUL must follow the text, to stop strcspn.
  void feed(std::string_view text) {
    for (const char* at = text.begin(); at != text.end();) {
      if (state_ == State::after_quote && *at != '"') state_ = State::plain;
      const char* const stops = state_ == State::quoted ? "\"," : csv_ ? "\"\r\n" : "\n";
      const size_t run = std::strcspn(at, stops);
      record_.append(at, run);
      at += run;
      if (at != text.end()) step(*at++);
    }
  }

  void print() const {
    const bool ends_between_records = record_.empty() && state_ == State::plain;
    std::cout << rows_ << ' ' << header_ << ' ' << ordered_ << ' ' << unordered_ << ' '
              << ends_between_records << '\n';
  }

 private:
  enum class State { plain, quoted, after_quote };

  void step(char byte) {
    if (state_ == State::after_quote) {
      record_ += '"';
      state_ = State::quoted;
    } else if (state_ == State::quoted && byte == '"') {
      state_ = State::after_quote;
    } else if (state_ == State::quoted) {
      record_ += byte == ',' ? quoted_comma : byte;
    } else if (byte == '"' && (record_.empty() || record_.back() == ',')) {
      state_ = State::quoted;
    } else if (byte == '\r' || byte == '\n') {
      end_record();
    } else {
      record_ += byte;
    }
  }

  void end_record() {
    if (record_.empty()) return;
    const uint64_t hash = XXH3_64bits(record_.data(), record_.size());
    record_.clear();
    if (wants_header_) {
      header_ = hash;
      wants_header_ = false;
      return;
    }
    ++rows_;
    ordered_ = ordered_ * multiplier + hash;
    unordered_ += hash;
  }

  bool csv_;
  bool wants_header_;
  State state_ = State::plain;
  std::string record_;
  uint64_t rows_ = 0;
  uint64_t header_ = 0;
  uint64_t ordered_ = 0;
  uint64_t unordered_ = 0;
};

bool tally_file(const std::string& path, bool csv, std::vector<char>& block) {
  constexpr std::string_view bom = "\xEF\xBB\xBF";
  std::ifstream file(path, std::ios::binary);
  Tally tally(csv);
  for (bool first = true; file; first = false) {
    file.read(block.data(), static_cast<std::streamsize>(block.size() - 1));
    std::string_view text(block.data(), file.gcount());
    block[text.size()] = '\0';
    if (first && text.starts_with(bom)) text.remove_prefix(bom.size());
    tally.feed(text);
  }
  if (file.eof()) tally.print();
  return file.eof();
}

}  // namespace

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  std::cin.tie(nullptr);
  const bool csv = argc < 2 || std::string_view(argv[1]) == "csv";
  std::vector<char> block(256 * 1024);
  for (std::string path; std::getline(std::cin, path, '\0');) {
    if (!tally_file(path, csv, block)) {
      std::perror(path.c_str());
      return 1;
    }
  }
}

// The first records of an input, in the dialect that fits them.
#pragma once

#include "formats/opening.h"

namespace cleave::engine {

// As far as the flags give it.
simd::Dialect stated_dialect(const Format& format);

// Blank lines at the top must not crowd the header out of a sample.
size_t leading_blank_bytes(std::string_view text);

class DialectFinder {
 public:
  // `stated` is what the flags and a sep= line give. With `whole`, the text ends where the input does.
  DialectFinder(std::string_view text, bool whole, const std::string& path, const Format& format,
                const simd::Dialect& stated, const Expectation& expectation, simd::ScanFunction scan)
      : text_(text),
        whole_(whole),
        path_(path),
        format_(format),
        stated_(stated),
        expectation_(expectation),
        scan_(scan) {}

  // Throws where two dialects fit, or none can.
  Sample find() const;

 private:
  Sample sample_with(simd::Dialect dialect, const std::optional<simd::Delimiter>& delimiter) const;
  Sample find_delimiter(const simd::Dialect& quoting) const;
  std::optional<Sample> as_expected(const std::vector<simd::Delimiter>& possible,
                                    const simd::Dialect& quoting) const;

  std::string_view text_;
  bool whole_;
  const std::string& path_;
  const Format& format_;
  const simd::Dialect& stated_;
  const Expectation& expectation_;
  simd::ScanFunction scan_;
};

}  // namespace cleave::engine

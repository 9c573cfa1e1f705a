#include "formats/json_lines/validate.h"

#include <simdjson.h>

#include <nlohmann/json.hpp>

#include "io/library.h"
#include "simdjson_name.h"

// An unoptimised build keeps the header's unused functions, which refer to the library's from_chars.
asm(".weak _ZN8simdjson8internal10from_charsEPKc, _ZN8simdjson8internal10from_charsEPKcS2_");

namespace cleave::engine {
namespace {

const simdjson::implementation& kernel() {
  static const auto active = reinterpret_cast<decltype(&simdjson::get_active_implementation)>(
      io::Library(CLEAVE_SIMDJSON_SONAME, "checking rows needs simdjson")
          .find("_ZN8simdjson25get_active_implementationEv"));
  return *active();
}

// Stands in for dom::parser, which would need simdjson at link time.
class Parser {
 public:
  simdjson::error_code parse(std::string_view text) {
    if (text.size() > capacity_) {
      capacity_ = 0;
      const size_t capacity =
          std::min(std::max<size_t>(2 * text.size(), 4096), simdjson::SIMDJSON_MAXSIZE_BYTES);
      if (text.size() > capacity) return simdjson::CAPACITY;
      if (document_.allocate(capacity) != simdjson::SUCCESS ||
          kernel().create_dom_parser_implementation(capacity, simdjson::DEFAULT_MAX_DEPTH, parser_) !=
              simdjson::SUCCESS)
        throw std::bad_alloc();
      capacity_ = capacity;
    }
    return parser_->parse(reinterpret_cast<const uint8_t*>(text.data()), text.size(), document_);
  }

 private:
  size_t capacity_ = 0;
  simdjson::dom::document document_;
  std::unique_ptr<simdjson::internal::dom_parser_implementation> parser_;
};

}  // namespace

bool is_one_json_value(std::string_view text) {
  thread_local Parser parser;
  if (text.empty()) return false;
  const simdjson::error_code error = parser.parse(text);
  // JSON allows larger numbers and deeper nesting than simdjson does.
  const bool is_past_limits =
      error == simdjson::NUMBER_ERROR || error == simdjson::DEPTH_ERROR || error == simdjson::CAPACITY;
  return error == simdjson::SUCCESS || (is_past_limits && nlohmann::json::accept(text));
}

bool is_valid_utf8(std::string_view text) { return kernel().validate_utf8(text.data(), text.size()); }

}  // namespace cleave::engine

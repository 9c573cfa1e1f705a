// Seeded sample data: a table of orders in RFC 4180 CSV, about 100 bytes a row.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cleave::engine {

// The header record, with its line end.
std::string_view sample_header();

// A row depends only on the seed and its number (from 0), so runs of rows can be made in any order.
void append_sample_rows(std::string& out, uint64_t seed, uint64_t first_row, uint64_t count);

}  // namespace cleave::engine

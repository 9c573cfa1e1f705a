// Users' text as the strings and names of each language. Every result is safe on a terminal.
#pragma once

#include <string>
#include <string_view>

namespace cleave::engine {

// Snowflake, BigQuery, Hive and Python: backslash escapes.
std::string backslash_string(std::string_view text);
inline std::string backslash_string(char character) { return backslash_string({&character, 1}); }

// A column in BigQuery: the same escapes, in backticks.
std::string bigquery_name(std::string_view text);

// Redshift: a quote is doubled, and so is a backslash, which also starts an octal escape.
std::string redshift_string(std::string_view text);
inline std::string redshift_string(char character) { return redshift_string({&character, 1}); }

// T-SQL has no escapes, so what cannot be shown is spelled as in a URL.
std::string tsql_url(std::string_view url);
// The bytes of a terminator or a quote in Synapse's COPY: as they are, or else in hexadecimal.
std::string tsql_bytes(std::string_view bytes);

// Lower-case letters, digits and underscores, starting with no digit. Empty if the text has none of them.
std::string plain_name(std::string_view text);

// `text` with a backslash before each of the `special` characters.
std::string with_backslashes(std::string_view text, std::string_view special);

}  // namespace cleave::engine

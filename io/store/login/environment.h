// Where settings and credentials come from: variables, small files, other programs and their JSON.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/context.h"
#include "store/spelling.h"

namespace cleave::io::store {

// The first of these variables that is set and not empty.
std::string variable(std::initializer_list<const char*> names);

// The certificates to trust in place of the system's, by the variables that the vendors' tools read.
std::string ca_bundle();

// Without the white space around it. Nothing where the file does not exist.
std::optional<std::string> read_text_file(const Context& context, const std::string& path);
std::string read_token_file(const Context& context, const std::string& path);

// What a program prints, or nothing where it is missing or fails. Its complaints may hold secrets, so
// they are dropped.
std::optional<std::string> output_of(const Context& context, std::vector<std::string> arguments);

// The strings and numbers directly in a JSON object. Empty for any other text.
Fields json_fields(std::string_view text);

}  // namespace cleave::io::store

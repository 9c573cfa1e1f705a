// Folders named column=value, and the statements that make them partitions of an Athena table.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "loaders/statements/load.h"
#include "loaders/statements/selection.h"

namespace cleave::engine {

// The columns of a name such as year=2024/month=1/part.csv; none unless every folder is of that form.
std::vector<std::string> columns_in(std::string_view name);

// Appends to the table's statement. `columns` are the table's names for the load's folder columns, and `url`
// is its location.
void add_athena_partitions(const LoadSpec& load, Names columns, const std::string& url, Statement& statement);

}  // namespace cleave::engine

// Plans, summaries and receipts as versioned JSON.
#pragma once

#include <string>
#include <string_view>

#include "job/plan/plan.h"

namespace cleave::engine {

// For Plan, SliceSummary and TaskReceipt.
template <class Document>
std::string to_text(const Document& document);

// Throws Code::bad_data for text that is something else, damaged, or of a later version.
template <class Document>
Document from_text(std::string_view text, const std::string& path);

// For text that from_text() has accepted.
bool is_of_version_1(std::string_view text);

}  // namespace cleave::engine

#include "store/upload/upload_id.h"

#include "io/random_name.h"
#include "store/spelling.h"

namespace cleave::io::store {
namespace {

constexpr size_t mark_digits = 32;

}  // namespace

UploadId UploadId::fresh() { return {.mark = random_name(mark_digits)}; }

std::optional<UploadId> UploadId::parse(std::string_view token) {
  const std::vector<std::string_view> items = split_at(token, ',');
  if (items.size() < 2 || items[0].size() != mark_digits || !trimmed(items[0], "0123456789abcdef").empty()) {
    return std::nullopt;
  }
  UploadId upload_id{std::string(items[0]), percent_decode(items[1])};
  for (size_t at = 2; at < items.size(); ++at) upload_id.proofs.push_back(percent_decode(items[at]));
  return upload_id;
}

std::string UploadId::token() const {
  std::string text = mark + ',' + url_encode(id);
  for (const std::string& proof : proofs) text += ',' + url_encode(proof);
  return text;
}

}  // namespace cleave::io::store

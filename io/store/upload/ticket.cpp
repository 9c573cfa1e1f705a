#include "store/upload/ticket.h"

#include "io/random_name.h"
#include "store/http/spelling.h"

namespace cleave::io::store {
namespace {

constexpr size_t mark_digits = 32;

}  // namespace

Ticket Ticket::fresh() { return {.mark = random_name(mark_digits)}; }

std::optional<Ticket> Ticket::parse(std::string_view token) {
  const std::vector<std::string_view> items = split_at(token, ',');
  if (items.size() < 2 || items[0].size() != mark_digits || !trimmed(items[0], "0123456789abcdef").empty()) {
    return std::nullopt;
  }
  Ticket ticket{std::string(items[0]), percent_decode(items[1])};
  for (size_t at = 2; at < items.size(); ++at) ticket.proofs.push_back(percent_decode(items[at]));
  return ticket;
}

std::string Ticket::token() const {
  std::string text = mark + ',' + url_encode(id);
  for (const std::string& proof : proofs) text += ',' + url_encode(proof);
  return text;
}

}  // namespace cleave::io::store

#include "sample.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>

namespace cleave::engine {
namespace {

// Padded, so that a copy is a few vector moves with no branch on the length.
class Phrase {
 public:
  static constexpr size_t capacity_bytes = 48;

  template <size_t Size>
  constexpr Phrase(const char (&text)[Size]) : size_bytes_(Size - 1) {
    static_assert(Size <= capacity_bytes);
    std::copy_n(text, Size, text_.begin());
  }

  char* put(char* at) const {
    std::memcpy(at, text_.data(), capacity_bytes);
    return at + size_bytes_;
  }

 private:
  std::array<char, capacity_bytes> text_{};
  size_t size_bytes_;
};

constexpr Phrase statuses[] = {"delivered", "shipped", "paid", "returned", "pending", "cancelled"};
constexpr Phrase countries[] = {"US", "DE", "GB", "FR", "JP", "CA", "IN", "BR", "NL", "AU",
                                "ES", "IT", "SE", "MX", "PL", "KR", "CH", "NO", "NZ", "PT"};
constexpr Phrase products[] = {"USB-C cable",
                               "Notebook A5",
                               R"("Desk lamp, brass")",
                               "Coffee beans",
                               "Water bottle",
                               "Phone case",
                               R"("Monitor 27""")",
                               "Wool socks",
                               "AA batteries",
                               "Yoga mat",
                               "Wireless mouse",
                               R"("Towels, set of 4")",
                               "Frying pan",
                               "Green tea",
                               "Backpack",
                               "Bike light",
                               "Café press",
                               "Printer paper",
                               R"("Skillet 10"", iron")",
                               "Headphones",
                               "Plant pot",
                               "Umbrella",
                               "Keyboard",
                               "Chess set",
                               "Olive oil",
                               "Door mat",
                               R"("Screws, M4")",
                               "Rain jacket",
                               "Camping stove",
                               "Wall clock",
                               "Tape measure",
                               "Bookshelf"};
// Half of all orders have no note.
constexpr Phrase notes[] = {"Gift wrap",
                            "Leave at the door",
                            R"("Fragile, keep upright")",
                            "\"Ring twice.\nSide gate is open.\"",
                            "Call on arrival",
                            R"("Mark the box ""spares""")",
                            "No substitutes",
                            "\"Unit 4, rear\nAfter 5 pm\"",
                            "Repeat order",
                            "Invoice by email",
                            R"("Weekdays, 9 to 5")",
                            "Pick up in store",
                            "",
                            "",
                            "",
                            "",
                            "",
                            "",
                            "",
                            "",
                            "",
                            "",
                            "",
                            ""};

constexpr uint64_t first_order_id = 10'000'001;
constexpr uint32_t customers = 3'000'000;
constexpr uint32_t skus = 20'000;
constexpr uint32_t seconds_between_orders = 4;
constexpr uint32_t seconds_in_day = 86'400;
constexpr uint32_t days_before_dates_repeat = 36'500;
constexpr std::chrono::sys_days first_day = std::chrono::year(2022) / 1 / 1;
// The numbers and separators take under 128 bytes, and each of the four phrases at most its capacity.
constexpr size_t row_capacity_bytes = 128 + 4 * Phrase::capacity_bytes;

// SplitMix64's finaliser: neighbouring values give unrelated bits.
constexpr uint64_t mix(uint64_t value) {
  value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9;
  value = (value ^ (value >> 27)) * 0x94D049BB133111EB;
  return value ^ (value >> 31);
}

// Spends one 64-bit value on several choices.
class Dice {
 public:
  explicit Dice(uint64_t value) : bits_(mix(value)) {}

  uint32_t below(uint32_t bound) {
    const __uint128_t product = static_cast<__uint128_t>(bits_) * bound;
    bits_ = static_cast<uint64_t>(product);
    return static_cast<uint32_t>(product >> 64);
  }

  // Low values come up most often, as best sellers do.
  uint32_t skewed_below(uint32_t bound) {
    const uint64_t fraction = below(1 << 16);
    return static_cast<uint32_t>((fraction * fraction * bound) >> 32);
  }

  template <size_t Count>
  const Phrase& pick(const Phrase (&phrases)[Count]) {
    return phrases[skewed_below(Count)];
  }

 private:
  uint64_t bits_;
};

constexpr auto digit_pairs = [] {
  std::array<char, 200> pairs{};
  for (size_t value = 0; value < 100; ++value) {
    pairs[2 * value] = static_cast<char>('0' + value / 10);
    pairs[2 * value + 1] = static_cast<char>('0' + value % 10);
  }
  return pairs;
}();

char* put_pair(char* at, uint32_t value) {
  std::memcpy(at, &digit_pairs[2 * value], 2);
  return at + 2;
}

char* put_quad(char* at, uint32_t value) { return put_pair(put_pair(at, value / 100), value % 100); }

// Leading zeros are dropped without a branch, which random amounts would mispredict.
char* put_below_10000(char* at, uint32_t value) {
  std::array<char, 8> digits{};
  put_quad(digits.data(), value);
  const int zeros = (value < 1000) + (value < 100) + (value < 10);
  std::memcpy(at, digits.data() + zeros, 4);
  return at + 4 - zeros;
}

char* put_number(char* at, uint64_t value) {
  if (value < 10'000) return put_below_10000(at, static_cast<uint32_t>(value));
  return put_quad(put_number(at, value / 10'000), static_cast<uint32_t>(value % 10'000));
}

char* put_char(char* at, char value) {
  *at = value;
  return at + 1;
}

char* put_amount(char* at, uint32_t cents) {
  return put_pair(put_char(put_below_10000(at, cents / 100), '.'), cents % 100);
}

char* put_time(char* at, uint64_t seconds) {
  const std::chrono::days day(seconds / seconds_in_day % days_before_dates_repeat);
  const std::chrono::year_month_day date(first_day + day);
  const auto second_of_day = static_cast<uint32_t>(seconds % seconds_in_day);
  at = put_char(put_quad(at, static_cast<int>(date.year())), '-');
  at = put_char(put_pair(at, static_cast<unsigned>(date.month())), '-');
  at = put_char(put_pair(at, static_cast<unsigned>(date.day())), ' ');
  at = put_char(put_pair(at, second_of_day / 3600), ':');
  at = put_char(put_pair(at, second_of_day / 60 % 60), ':');
  return put_pair(at, second_of_day % 60);
}

char* put_row(char* at, uint64_t mixed_seed, uint64_t row) {
  Dice order(mixed_seed + 2 * row);
  Dice delivery(mixed_seed + 2 * row + 1);
  const uint32_t sku = order.skewed_below(skus);
  const uint32_t quantity = 1 + order.skewed_below(6);
  // An article keeps its name and price from order to order.
  Dice article(sku);
  const uint32_t price_cents = 199 + 50 * article.skewed_below(400);

  at = put_char(put_number(at, first_order_id + row), ',');
  at = put_char(put_number(at, 1'000'000 + order.below(customers)), ',');
  at = put_char(put_time(at, row * seconds_between_orders + order.below(seconds_between_orders)), ',');
  at = put_char(delivery.pick(statuses).put(at), ',');
  at = put_char(delivery.pick(countries).put(at), ',');
  at = put_char(put_number(Phrase("SKU-").put(at), 100'000 + sku), ',');
  at = put_char(article.pick(products).put(at), ',');
  at = put_char(put_below_10000(at, quantity), ',');
  at = put_char(put_amount(at, price_cents), ',');
  at = put_char(put_amount(at, price_cents * quantity), ',');
  return put_char(notes[delivery.below(std::size(notes))].put(at), '\n');
}

}  // namespace

std::string_view sample_header() {
  return "order_id,customer_id,ordered_at,status,country,sku,product,quantity,unit_price,total,note\n";
}

void append_sample_rows(std::string& out, uint64_t seed, uint64_t first_row, uint64_t count) {
  const uint64_t mixed_seed = mix(seed);
  std::array<char, 16 * 1024> batch;
  const char* const full = batch.data() + batch.size() - row_capacity_bytes;
  for (uint64_t done = 0; done < count;) {
    char* at = batch.data();
    for (; done < count && at <= full; ++done) at = put_row(at, mixed_seed, first_row + done);
    out.append(batch.data(), at - batch.data());
  }
}

}  // namespace cleave::engine

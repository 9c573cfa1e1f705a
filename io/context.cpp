#include "io/context.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "local/mounts.h"
#include "local_volume.h"
#include "store/stores.h"

namespace cleave::io {

Context::Context(Settings settings)
    : settings_(std::move(settings)),
      profile_(settings_.profile ? std::make_unique<Profile>() : nullptr),
      buffers_(memory().bytes(memory_for::idle_buffers, std::max(64 * MiB, settings_.threads * 4 * MiB))),
      cpu_pool_(std::max(settings_.threads, 1U), profile()),
      io_pool_(SIZE_MAX, profile()),
      mounts_(std::make_unique<Mounts>(*this)),
      local_(open_local_volume(*this)) {}

Context::~Context() = default;

void Context::check_cancelled() const {
  if (settings_.cancelled && settings_.cancelled()) throw cancellation();
}

ThreadPool& Context::pool_for(std::string_view path) { return is_url(path) ? io_pool_ : cpu_pool_; }

unsigned Context::calls_at_once(std::string_view path) const {
  constexpr unsigned round_trips_at_once = 32;
  return is_url(path) ? round_trips_at_once : settings_.threads;
}

Volume& Context::volume(std::string_view path) {
  if (!is_url(path)) return *local_;
  // Not call_once: throwing through pthread_once fails under ThreadSanitizer and with a static libgcc.
  const std::lock_guard lock(opening_stores_);
  if (!stores_) stores_ = open_stores(*this);
  return *stores_;
}

Error cancellation(std::string path) { return {Code::cancelled, std::move(path), "cancelled"}; }

Error reworded(const Error& error, std::string path, std::string cause, std::string advice,
               std::optional<Position> position) {
  const Error other(error.code(), std::move(path), std::move(cause), std::move(advice),
                    position.value_or(error.position()));
  return error.retry() ? other : other.permanent();
}

Error located(const Error& error, std::string path, Position position) {
  return reworded(error, std::move(path), error.cause(), error.advice(), position);
}

Error with_outcome(const Error& error, const std::string& outcome, const std::string& advice) {
  return reworded(error, error.path(), error.cause() + outcome,
                  error.advice().empty() ? advice : error.advice() + "; " + advice);
}

bool is_url(std::string_view path) {
  const auto scheme_end =
      std::ranges::find_if_not(path, [](unsigned char c) { return std::isalnum(c) != 0; });
  return scheme_end != path.begin() && std::string_view(scheme_end, path.end()).starts_with("://");
}

}  // namespace cleave::io

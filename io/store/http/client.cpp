#include "store/http/client.h"

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <pugixml.hpp>
#include <random>
#include <thread>

#include "cleave/error.hpp"
#include "io/waiting.h"
#include "store/login/environment.h"

namespace cleave::io::store {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;
using std::chrono::milliseconds;
using std::chrono::seconds;

constexpr milliseconds first_backoff{100};
constexpr milliseconds longest_backoff{20'000};
constexpr seconds probe_patience{2};
constexpr seconds clean_up_patience{10};
constexpr seconds write_grace{2};
constexpr unsigned brief_attempts = 3;
constexpr unsigned most_adaptations = 2;  // a region and a credential
constexpr size_t longest_message_bytes = 300;

// Refusals that say nothing against the request itself, whatever their status.
constexpr std::array<std::string_view, 9> passing_codes = {"BadDigest",
                                                           "ConditionalRequestConflict",
                                                           "InternalError",
                                                           "Md5Mismatch",
                                                           "OperationAborted",
                                                           "RequestTimeout",
                                                           "SlowDown",
                                                           "Throttling",
                                                           "XAmzContentChecksumMismatch"};

// Under half of the process's descriptors.
unsigned affordable_connections() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<unsigned>(std::clamp<rlim_t>(limit.rlim_cur / 8 * 3 / Connection::descriptors, 2, 128));
}

unsigned setting(const char* name, unsigned usual) {
  const std::string text = variable({name});
  if (text.empty()) return usual;
  const uint64_t number = parse_number(text).value_or(0);
  if (number == 0 || number > 100'000) throw Error(Code::usage, name, "must be a number from 1 to 100000");
  return static_cast<unsigned>(number);
}

// Both stores explain a refusal in the same XML, and S3 may do so after it has already sent status 200.
void read_refusal(const Request& request, Reply& reply) {
  if (reply.ok() && request.method != "POST") return;
  pugi::xml_document document;
  document.load_buffer(reply.body.data(), reply.body.size());
  const pugi::xml_node error =
      document.child("Error") ? document.child("Error") : document.child("ErrorResponse").child("Error");
  reply.code = error ? error.child_value("Code") : field(reply.headers, "x-ms-error-code");
  if (!error) return;
  if (reply.ok()) reply.status = 400;
  reply.message = error.child_value("Message");
}

void make_fit_to_show(const Request& request, std::string& message) {
  constexpr std::string_view blot = "***";
  for (const std::string& secret : request.secrets) {
    for (size_t at = 0; !secret.empty() && (at = message.find(secret, at)) != std::string::npos;
         at += blot.size()) {
      message.replace(at, secret.size(), blot);
    }
  }
  message.resize(std::min({message.size(), message.find('\n'), longest_message_bytes}));
  if (message.ends_with('.')) message.pop_back();
}

// Jitter keeps the transfers that were throttled together from coming back together.
milliseconds backoff(const Reply& reply) {
  const milliseconds most =
      std::min(longest_backoff, first_backoff * (1 << std::min(reply.attempts - 1, 10U)));
  std::random_device random;
  const milliseconds chosen(std::uniform_int_distribution(most.count() / 2, most.count())(random));
  const uint64_t asked_seconds = parse_number(field(reply.headers, "retry-after")).value_or(0);
  return std::max<milliseconds>(chosen, seconds(std::min<uint64_t>(asked_seconds, 60)));
}

}  // namespace

bool may_pass(const Reply& reply) {
  if (reply.failure != Failure::none) return reply.failure != Failure::permanent;
  return reply.status == 408 || reply.status == 429 || (reply.status >= 500 && reply.status != 501) ||
         std::ranges::find(passing_codes, reply.code) != passing_codes.end();
}

Client::Client(const Context& context)
    : context_(context),
      most_connections_(setting("CLEAVE_STORE_CONNECTIONS", affordable_connections())),
      most_attempts_(setting("CLEAVE_STORE_ATTEMPTS", 10)),
      patience_(setting("CLEAVE_STORE_STALL_SECONDS", 60)) {}

Reply Client::send(const RequestOptions& request_options, const std::function<Request()>& make,
                   const Adapt& adapt) {
  unsigned attempts = 1;
  unsigned adaptations = 0;
  while (true) {
    check(request_options);
    const Request request = make();
    Reply reply = attempt(request_options, request);
    reply.attempts = attempts;
    read_refusal(request, reply);
    if (reply.ok()) return reply;
    make_fit_to_show(request, reply.message);
    if (adapt && adaptations < most_adaptations && adapt(reply)) {
      ++adaptations;
      continue;
    }
    if (!may_pass(reply) || attempts++ >= attempts_allowed(request_options, request, reply)) return reply;
    pause(request_options, backoff(reply));
  }
}

Reply Client::send(const RequestOptions& request_options, const Request& request) {
  return send(request_options, [&] { return request; });
}

void Client::pause(const RequestOptions& request_options, milliseconds duration) const {
  for (; duration.count() > 0; duration -= check_interval) {
    check(request_options);
    std::this_thread::sleep_for(std::min(duration, check_interval));
  }
}

void Client::check(const RequestOptions& request_options) const {
  if (request_options.effort != Effort::clean_up) context_.check_cancelled();
  if (request_options.dropped != nullptr && *request_options.dropped) throw cancellation();
}

Reply Client::attempt(const RequestOptions& request_options, const Request& request) {
  const seconds patience = request_options.effort == Effort::probe      ? probe_patience
                           : request_options.effort == Effort::clean_up ? clean_up_patience
                                                                        : patience_;
  std::list<Connection> borrowed = borrow(request_options, request.url.origin);
  const auto give_back = [this](std::list<Connection>* connection) {
    const std::lock_guard lock(mutex_);
    idle_.splice(idle_.begin(), *connection);
    returned_.notify_one();
  };
  const std::unique_ptr<std::list<Connection>, decltype(give_back)> loan(&borrowed, give_back);
  // A write that is cut off may take effect unseen, after the clean-up. So it gets a moment to finish.
  const bool writes = request.method == "PUT" || request.method == "POST";
  const Clock::time_point started = Clock::now();
  const Clock::time_point undisturbed_until = started + (writes ? write_grace : seconds(0));
  Reply reply = borrowed.front().exchange(request, std::min(patience, patience_), [&] {
    if (Clock::now() >= undisturbed_until) check(request_options);
  });
  if (reply.failure == Failure::none) {
    note_reply(request.url.origin, std::chrono::duration_cast<microseconds>(Clock::now() - started));
  }
  return reply;
}

void Client::note_reply(const std::string& origin, microseconds duration) {
  const std::lock_guard lock(mutex_);
  microseconds& quickest = quickest_.try_emplace(origin, duration).first->second;
  quickest = std::min(quickest, duration);
  round_trip_ = std::ranges::max_element(quickest_, {}, [](const auto& each) { return each.second; })->second;
}

// A list of one, so that giving it back cannot fail.
std::list<Connection> Client::borrow(const RequestOptions& request_options, const std::string& origin) {
  std::list<Connection> borrowed;
  std::unique_lock lock(mutex_);
  while (idle_.empty() && connections_ == most_connections_) {
    returned_.wait_for(lock, check_interval);
    check(request_options);
  }
  if (const auto open = std::ranges::find(idle_, origin, &Connection::origin); open != idle_.end()) {
    borrowed.splice(borrowed.end(), idle_, open);
  } else if (connections_ < most_connections_) {
    borrowed.emplace_back();
    ++connections_;
  } else {
    borrowed.splice(borrowed.end(), idle_, std::prev(idle_.end()));
  }
  return borrowed;
}

unsigned Client::attempts_allowed(const RequestOptions& request_options, const Request& request,
                                  const Reply& reply) {
  if (request_options.effort == Effort::probe && reply.failure != Failure::none) return 1;
  const std::lock_guard lock(mutex_);
  const bool likely_misspelt = reply.failure == Failure::unreached && !quickest_.contains(request.url.origin);
  return request_options.effort != Effort::full || likely_misspelt ? std::min(brief_attempts, most_attempts_)
                                                                   : most_attempts_;
}

}  // namespace cleave::io::store

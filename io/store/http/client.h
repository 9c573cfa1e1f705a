// Sends requests over a bounded set of connections, and tries again when that may help.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <string>

#include "io/context.h"
#include "store/http/connection.h"

namespace cleave::io::store {

enum class Effort {
  full,
  clean_up,  // goes on after the job is cancelled, but not for long
  probe,     // for a service that may well be absent: silence is an answer
};

// On whose behalf a request is made.
struct RequestOptions {
  Effort effort = Effort::full;
  const std::atomic<bool>* dropped = nullptr;  // set once nobody wants the result
};

// Whether the same request may fare better later.
bool may_pass(const Reply& reply);

class Client {
 public:
  // Whether to try again at once, because the reply has led to a change in the request.
  using Adapt = std::function<bool(const Reply&)>;

  explicit Client(const Context& context);

  const Context& context() const { return context_; }
  unsigned most_connections() const { return most_connections_; }
  // To the furthest server so far, at its quickest.
  std::chrono::microseconds round_trip() const { return round_trip_; }

  // Returns the last reply, good or bad. `make` runs for each attempt, so that each is freshly signed.
  Reply send(const RequestOptions& request_options, const std::function<Request()>& make,
             const Adapt& adapt = {});
  // For a request that stays the same from one attempt to the next.
  Reply send(const RequestOptions& request_options, const Request& request);

  // Sleeps, unless the request_options is given up meanwhile.
  void pause(const RequestOptions& request_options, std::chrono::milliseconds duration) const;

 private:
  void check(const RequestOptions& request_options) const;
  Reply attempt(const RequestOptions& request_options, const Request& request);
  std::list<Connection> borrow(const RequestOptions& request_options, const std::string& origin);
  void note_reply(const std::string& origin, std::chrono::microseconds duration);
  unsigned attempts_allowed(const RequestOptions& request_options, const Request& request,
                            const Reply& reply);

  const Context& context_;
  const unsigned most_connections_;
  const unsigned most_attempts_;
  const std::chrono::seconds patience_;

  std::mutex mutex_;
  std::condition_variable returned_;
  std::list<Connection> idle_;  // the most recently used first
  unsigned connections_ = 0;
  std::map<std::string, std::chrono::microseconds> quickest_;  // by origin, for those that have replied
  std::atomic<std::chrono::microseconds> round_trip_{};
};

}  // namespace cleave::io::store

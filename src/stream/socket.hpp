/// ZeroMQ's sockets, as a stream needs them.
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>
#include <zmq.hpp>

namespace braggart::stream {

using Parts = std::vector<zmq::message_t>;

/// The largest frame, and room for its header.
inline constexpr std::int64_t longest_part = (std::int64_t{1} << 30) + (1 << 24);

/// A PULL socket that stays connected.
class Inlet {
 public:
  explicit Inlet(std::string address);

  /// Empty if no message comes in that time.
  Parts receive(std::chrono::milliseconds patience);

  /// Whether ZeroMQ had given the sender up, as it does after an overlong message or a breach of
  /// its protocol. It is then connected again. Call this only when no message is waiting.
  bool reconnect_if_cut_off();

 private:
  std::string address_;
  zmq::context_t context_;
  zmq::socket_t socket_{context_, zmq::socket_type::pull};
  zmq::socket_t events_{context_, zmq::socket_type::pair};
  bool is_disconnected_ = false;
};

/// A bound socket. On closing, it waits for `linger` to send what it holds; -1 ms is for ever.
class Outlet {
 public:
  Outlet(zmq::socket_type type, const std::string& address, int most_queued,
         std::chrono::milliseconds linger);

  /// With the port in place of a `*`.
  [[nodiscard]] std::string address() const { return socket_.get(zmq::sockopt::last_endpoint); }

  void send(Parts parts);

 private:
  zmq::context_t context_;
  zmq::socket_t socket_;
};

}  // namespace braggart::stream

#include "stream/socket.hpp"

#include <cstring>
#include <zmq_addon.hpp>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace braggart::stream {
namespace {

constexpr const char* event_address = "inproc://events";

/// ZeroMQ knows its transports only in lower case.
std::string normal_form(const std::string& address) {
  const std::size_t colon = std::min(address.find(':'), address.size());
  return lower_case(address.substr(0, colon)) + address.substr(colon);
}

[[noreturn]] void refuse(const std::string& address, const zmq::error_t& error) {
  if (error.num() == EINVAL || error.num() == EPROTONOSUPPORT)
    fail<SettingError>("an address is like tcp://host:port, not '{}'", address);
  fail("{}: {}", address, error.what());
}

/// A signal, such as Ctrl-C, ends any wait of ZeroMQ's with an error.
template <class Function>
void despite_signals(const Function& function) {
  while (true) {
    try {
      function();
      return;
    } catch (const zmq::error_t& error) {
      if (error.num() != EINTR) throw;
    }
  }
}

}  // namespace

Inlet::Inlet(std::string address) : address_(std::move(address)) {
  socket_.set(zmq::sockopt::rcvhwm, 16);
  socket_.set(zmq::sockopt::maxmsgsize, longest_part);
  socket_.set(zmq::sockopt::linger, 0);
  // A detector that loses power does not close its end.
  socket_.set(zmq::sockopt::tcp_keepalive, 1);
  socket_.set(zmq::sockopt::tcp_keepalive_idle, 10);
  socket_.set(zmq::sockopt::tcp_keepalive_intvl, 2);
  zmq_socket_monitor(socket_.handle(), event_address,
                     ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_CONNECT_RETRIED);
  events_.set(zmq::sockopt::rcvhwm, 0);
  events_.connect(event_address);
  try {
    socket_.connect(normal_form(address_));
  } catch (const zmq::error_t& error) {
    refuse(address_, error);
  }
}

Parts Inlet::receive(std::chrono::milliseconds patience) {
  socket_.set(zmq::sockopt::rcvtimeo, static_cast<int>(patience.count()));
  Parts parts;
  despite_signals([&] { std::ignore = zmq::recv_multipart(socket_, std::back_inserter(parts)); });
  return parts;
}

bool Inlet::reconnect_if_cut_off() {
  // Where ZeroMQ tries again by itself, it says so straight after the disconnection.
  bool is_cut_off = is_disconnected_;
  for (Parts event;
       zmq::recv_multipart(events_, std::back_inserter(event), zmq::recv_flags::dontwait);
       event.clear()) {
    std::uint16_t kind = 0;
    std::memcpy(&kind, event.front().data(), sizeof kind);
    is_disconnected_ = kind == ZMQ_EVENT_DISCONNECTED;
    is_cut_off = false;
  }
  if (!is_cut_off) return false;
  zmq_disconnect(socket_.handle(), normal_form(address_).c_str());
  socket_.connect(normal_form(address_));
  is_disconnected_ = false;
  return true;
}

Outlet::Outlet(zmq::socket_type type, const std::string& address, int most_queued,
               std::chrono::milliseconds linger)
    : socket_(context_, type) {
  socket_.set(zmq::sockopt::sndhwm, most_queued);
  socket_.set(zmq::sockopt::linger, static_cast<int>(linger.count()));
  try {
    socket_.bind(normal_form(address));
  } catch (const zmq::error_t& error) {
    refuse(address, error);
  }
}

void Outlet::send(Parts parts) {
  for (zmq::message_t& part : parts) {
    const auto flags = &part == &parts.back() ? zmq::send_flags::none : zmq::send_flags::sndmore;
    despite_signals([&] { socket_.send(part, flags); });
  }
}

}  // namespace braggart::stream

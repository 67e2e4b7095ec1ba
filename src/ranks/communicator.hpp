#pragma once

// The processes that share a run. Each of them makes the same calls in the same order, and gets the same
// answers.

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace fieldline {

/// For the messages of every step, which the ranks of a host read where they were written. An exchange calls
/// `open`, `post` and `expect`, `collect`, and `close`. Two ranks post and expect in the same order.
class Mailbox {
 public:
  virtual ~Mailbox() = default;

  /// All ranks call this, each with the most bytes that it will post in one exchange.
  virtual void reserve(std::size_t bytes) = 0;
  /// Where to write them.
  [[nodiscard]] virtual std::span<std::byte> open() = 0;
  virtual void post(int rank, std::span<const std::byte> bytes) = 0;
  virtual void expect(int rank, std::size_t bytes) = 0;
  /// Waits for what is expected, which can be read until `close`.
  [[nodiscard]] virtual std::vector<std::span<const std::byte>> collect() = 0;
  virtual void close() = 0;
};

/// Moves bytes between ranks. The messages from one rank to another arrive in their order.
class Transport {
 public:
  virtual ~Transport() = default;

  /// These two return at once, and own the bytes until `wait`.
  virtual void send(int rank, std::span<const std::byte> bytes) = 0;
  virtual void expect(int rank, std::span<std::byte> bytes) = 0;
  virtual void wait() = 0;
  /// Waits for this message alone.
  virtual void receive(int rank, std::span<std::byte> bytes) = 0;

  virtual void gather_all(std::span<const std::byte> own, std::span<std::byte> all) = 0;
  /// In an order that depends only on the ranks.
  virtual void sum(std::span<double> values) = 0;

  [[nodiscard]] virtual Mailbox& mailbox() = 0;

  int rank = 0, size = 1;
  int rank_on_host = 0, size_on_host = 1;
};

class Communicator {
 public:
  /// One rank.
  Communicator() = default;
  explicit Communicator(std::shared_ptr<Transport> transport) : transport_(std::move(transport)) {}

  [[nodiscard]] int rank() const { return transport_ ? transport_->rank : 0; }
  [[nodiscard]] int size() const { return transport_ ? transport_->size : 1; }
  [[nodiscard]] int rank_on_host() const { return transport_ ? transport_->rank_on_host : 0; }
  [[nodiscard]] int size_on_host() const { return transport_ ? transport_->size_on_host : 1; }
  [[nodiscard]] bool is_first() const { return rank() == 0; }
  [[nodiscard]] bool is_alone() const { return size() == 1; }
  /// Only where there are several.
  [[nodiscard]] Mailbox& mailbox() const { return transport_->mailbox(); }

  void barrier() const;
  void sum(std::span<double> values) const;
  /// The values of one rank after another. All give equally many.
  template <class T>
  [[nodiscard]] std::vector<T> gather_all(const std::vector<T>& own) const {
    if (is_alone()) return own;
    std::vector<T> all(own.size() * size());
    transport_->gather_all(std::as_bytes(std::span(own)), std::as_writable_bytes(std::span(all)));
    return all;
  }
  /// The sum of the counts of the ranks before this one.
  [[nodiscard]] std::int64_t count_before(std::int64_t own) const;

  /// Sends `messages[n]` to `partners[n]`, which must have this rank among theirs, and returns what they
  /// sent.
  [[nodiscard]] std::vector<std::string> trade(std::span<const int> partners,
                                               std::vector<std::string> messages) const;
  /// The same among all ranks.
  [[nodiscard]] std::vector<std::string> trade(std::vector<std::string> messages) const;
  /// The bytes of the first rank.
  [[nodiscard]] std::string broadcast(std::string bytes) const;
  /// The bytes of each rank for the first, and empty ones for the others.
  [[nodiscard]] std::vector<std::string> gather_on_first(std::string own) const;

 private:
  std::shared_ptr<Transport> transport_;
};

/// Where to cut a row of items into `parts` of about equal weight. `before` has the weight before each item,
/// and then the whole. Part n has the items from cut n up to cut n + 1.
[[nodiscard]] std::vector<int> even_cuts(std::span<const int> before, int parts);
/// The part that has an item.
[[nodiscard]] int part_with(std::span<const int> cuts, int item);

template <class T>
[[nodiscard]] std::string to_bytes(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

template <class T>
void append_bytes(std::vector<T>& values, std::string_view bytes) {
  const std::size_t first = values.size();
  values.resize(first + bytes.size() / sizeof(T));
  bytes.copy(reinterpret_cast<char*>(values.data() + first), bytes.size());
}

}  // namespace fieldline

#pragma once

#include <mpi.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <deque>
#include <map>

#include "ranks/communicator.hpp"

namespace fieldline::cli {

enum Tag { data_tag, alarm_tag, mail_tag, receipt_tag };

/// MPI counts in ints.
template <class T, class Move>
void in_pieces(std::span<T> all, Move move) {
  constexpr std::size_t most = 1 << 30;
  for (std::size_t first = 0; first < all.size(); first += most)
    move(&all[first], static_cast<int>(std::min(most, all.size() - first)));
}

inline void wait_for(std::vector<MPI_Request>& requests) {
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  requests.clear();
}

/// A rank on the same host is only told where its message lies, and sends a receipt when it has read that.
/// The two halves of the box take turns, so that nobody waits for one.
class MpiMailbox final : public Mailbox {
 public:
  /// `host` has the ranks of this host, and `members` their ranks among all.
  MpiMailbox(MPI_Comm host, std::vector<int> members) : host_(host), members_(std::move(members)) {}

  void reserve(std::size_t bytes) override {
    std::array<std::uint64_t, 2> sums{bytes > half_bytes_ ? 1U : 0U, 2 * std::max(bytes, half_bytes_)};
    MPI_Allreduce(MPI_IN_PLACE, sums.data(), 2, MPI_UINT64_T, MPI_SUM, host_);
    if (sums[0] == 0) return;
    release();
    half_bytes_ = (std::max(bytes, half_bytes_) / 4096 + 1) * 4096;
    // A container may have little shared memory.
    struct statvfs disk {};
    const char* const choice = std::getenv("FIELDLINE_SHARED_HALOS");
    const bool fits = statvfs("/dev/shm", &disk) == 0 && disk.f_bavail * disk.f_frsize / 2 > sums[1];
    int shares = fits && (choice == nullptr || *choice != '0') ? 1 : 0;
    MPI_Allreduce(MPI_IN_PLACE, &shares, 1, MPI_INT, MPI_MIN, host_);
    if (shares == 0) {
      private_.resize(2 * half_bytes_);
      own_ = private_.data();
      return;
    }
    MPI_Win_allocate_shared(static_cast<MPI_Aint>(2 * half_bytes_), 1, MPI_INFO_NULL, host_,
                            static_cast<void*>(&own_), &window_);
    for (int n = 0; n < std::ssize(members_); ++n) {
      MPI_Aint size = 0;
      int unit = 0;
      MPI_Win_shared_query(window_, n, &size, &unit, static_cast<void*>(&boxes_[members_[n]]));
    }
  }

  /// All ranks of the host call this.
  void release() {
    for (Half& half : halves_) wait_for(half.readers);
    if (window_ != MPI_WIN_NULL) MPI_Win_free(&window_);
    boxes_.clear();
  }

  std::span<std::byte> open() override {
    turn_ = 1 - turn_;
    wait_for(halves_[turn_].readers);
    halves_[turn_].places.clear();
    return {own_ + turn_ * half_bytes_, half_bytes_};
  }

  void post(int rank, std::span<const std::byte> bytes) override {
    Half& half = halves_[turn_];
    if (!boxes_.contains(rank))
      return in_pieces(bytes, [&](const void* data, int count) {
        MPI_Isend(data, count, MPI_BYTE, rank, mail_tag, MPI_COMM_WORLD, &arrivals_.emplace_back());
      });
    std::atomic_thread_fence(std::memory_order_release);
    MPI_Isend(&half.places.emplace_back(bytes.data() - own_), 1, MPI_INT64_T, rank, mail_tag, MPI_COMM_WORLD,
              &half.readers.emplace_back());
    MPI_Irecv(nullptr, 0, MPI_BYTE, rank, receipt_tag, MPI_COMM_WORLD, &half.readers.emplace_back());
  }

  void expect(int rank, std::size_t bytes) override {
    if (expected_ == letters_.size()) letters_.emplace_back();
    Letter& letter = letters_[expected_++];
    letter.rank = rank;
    letter.size = bytes;
    if (boxes_.contains(rank))
      return (void)MPI_Irecv(&letter.place, 1, MPI_INT64_T, rank, mail_tag, MPI_COMM_WORLD,
                             &arrivals_.emplace_back());
    if (letter.bytes.size() < bytes) letter.bytes.resize(bytes);
    in_pieces(std::span(letter.bytes).first(bytes), [&](void* data, int count) {
      MPI_Irecv(data, count, MPI_BYTE, rank, mail_tag, MPI_COMM_WORLD, &arrivals_.emplace_back());
    });
  }

  std::vector<std::span<const std::byte>> collect() override {
    wait_for(arrivals_);
    std::atomic_thread_fence(std::memory_order_acquire);
    std::vector<std::span<const std::byte>> messages(expected_);
    for (std::size_t n = 0; n < expected_; ++n) {
      const auto& [rank, size, place, bytes] = letters_[n];
      messages[n] = {boxes_.contains(rank) ? boxes_[rank] + place : bytes.data(), size};
    }
    return messages;
  }

  void close() override {
    std::atomic_thread_fence(std::memory_order_release);
    for (std::size_t n = 0; n < expected_; ++n)
      if (boxes_.contains(letters_[n].rank))
        MPI_Isend(nullptr, 0, MPI_BYTE, letters_[n].rank, receipt_tag, MPI_COMM_WORLD,
                  &halves_[turn_].readers.emplace_back());
    expected_ = 0;
  }

 private:
  struct Half {
    std::deque<std::int64_t> places;   ///< of its messages, while they are being told
    std::vector<MPI_Request> readers;  ///< which end when it is free again
  };
  struct Letter {
    int rank = 0;
    std::size_t size = 0;
    std::int64_t place = 0;        ///< in that rank's box
    std::vector<std::byte> bytes;  ///< or from another host
  };

  MPI_Comm host_;
  std::vector<int> members_;
  MPI_Win window_ = MPI_WIN_NULL;
  std::map<int, const std::byte*> boxes_;  ///< that this rank can read
  std::vector<std::byte> private_;
  std::byte* own_ = nullptr;
  std::size_t half_bytes_ = 0, turn_ = 0, expected_ = 0;
  std::array<Half, 2> halves_;
  std::deque<Letter> letters_;
  std::vector<MPI_Request> arrivals_;
};

}  // namespace fieldline::cli

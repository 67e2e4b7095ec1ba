#pragma once

#include <sched.h>

#include <thread>

#include "cli/mpi_mailbox.hpp"
#include "fieldline/base/host.hpp"

namespace fieldline::cli {

class MpiTransport final : public Transport {
 public:
  MpiTransport() {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &host_);
    MPI_Comm_rank(host_, &rank_on_host);
    MPI_Comm_size(host_, &size_on_host);
    std::vector<int> members(size_on_host);
    MPI_Allgather(&rank, 1, MPI_INT, members.data(), 1, MPI_INT, host_);
    mailbox_ = std::make_unique<MpiMailbox>(host_, std::move(members));
  }

  void send(int to, std::span<const std::byte> bytes) override {
    in_pieces(bytes, [&](const void* data, int count) {
      MPI_Isend(data, count, MPI_BYTE, to, data_tag, MPI_COMM_WORLD, &requests_.emplace_back());
    });
  }
  void expect(int from, std::span<std::byte> bytes) override {
    in_pieces(bytes, [&](void* data, int count) {
      MPI_Irecv(data, count, MPI_BYTE, from, data_tag, MPI_COMM_WORLD, &requests_.emplace_back());
    });
  }
  void wait() override { wait_for(requests_); }
  void receive(int from, std::span<std::byte> bytes) override {
    in_pieces(bytes, [&](void* data, int count) {
      MPI_Recv(data, count, MPI_BYTE, from, data_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    });
  }
  void gather_all(std::span<const std::byte> own, std::span<std::byte> all) override {
    const auto count = static_cast<int>(own.size());
    MPI_Allgather(own.data(), count, MPI_BYTE, all.data(), count, MPI_BYTE, MPI_COMM_WORLD);
  }
  void sum(std::span<double> values) override {
    in_pieces(values, [&](void* data, int count) {
      MPI_Allreduce(MPI_IN_PLACE, data, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    });
  }
  MpiMailbox& mailbox() override { return *mailbox_; }

  /// The ranks of this host that may run on this one's cores.
  [[nodiscard]] int count_sharers() const {
    cpu_set_t own;
    CPU_ZERO(&own);
    sched_getaffinity(0, sizeof(own), &own);
    std::vector<cpu_set_t> all(size_on_host);
    MPI_Allgather(&own, sizeof(own), MPI_BYTE, all.data(), sizeof(own), MPI_BYTE, host_);
    return static_cast<int>(std::ranges::count_if(all, [&](cpu_set_t other) {
      CPU_AND(&other, &other, &own);
      return CPU_COUNT(&other) > 0;
    }));
  }

  /// Whether this rank is the one to tell of an error: the first to meet one or, of several at once, the
  /// lowest.
  bool claims_error() {
    const auto has_alarm_below = [](int end) {
      int is_there = 0;
      for (int round = 0; round < 20; ++round)  // a probe may only fetch what the next one finds
        for (int from = 0; from < end && is_there == 0; ++from)
          MPI_Iprobe(from, alarm_tag, MPI_COMM_WORLD, &is_there, MPI_STATUS_IGNORE);
      return is_there != 0;
    };
    if (has_alarm_below(size)) return false;
    for (int to = 0; to < size; ++to)
      if (to != rank)
        MPI_Isend(nullptr, 0, MPI_BYTE, to, alarm_tag, MPI_COMM_WORLD, &requests_.emplace_back());
    for (const Stopwatch watch; rank > 0 && watch.seconds() < 0.3;
         std::this_thread::sleep_for(std::chrono::milliseconds(5)))
      if (has_alarm_below(rank)) return false;
    return true;
  }

 private:
  MPI_Comm host_{};
  std::unique_ptr<MpiMailbox> mailbox_;
  std::vector<MPI_Request> requests_;
};

}  // namespace fieldline::cli

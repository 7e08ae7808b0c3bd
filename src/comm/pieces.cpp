// SPDX-License-Identifier: Apache-2.0
#include "pieces.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <span>

#include "run_builder.hpp"

namespace Seira::Impl {
namespace {

/// Host memory that a transfer can own, since it would outlive a wait that throws.
template <class T>
class Values {
 public:
  explicit Values(std::vector<T> values)
      : m_values(std::make_shared<std::vector<T>>(std::move(values))) {}

  [[nodiscard]] std::vector<T>& operator*() const { return *m_values; }
  [[nodiscard]] Message message() const {
    return Message::of_values(std::shared_ptr<T>(m_values, m_values->data()),
                              std::ssize(*m_values));
  }

 private:
  std::shared_ptr<std::vector<T>> m_values;
};

/// What the sender says of a message.
struct Announced {
  std::int64_t peer;
  std::int64_t tag;
  std::int64_t bytes;
};

/// The first fault in the messages to `rank`, or empty. Both lists are sorted by peer and tag.
std::string first_mismatch(int rank, std::span<const Announced> sends,
                           std::span<const Piece> receives) {
  const auto route = [rank](std::int64_t from, std::int64_t tag) {
    return " from rank " + std::to_string(from) + " to rank " + std::to_string(rank) +
           " with tag " + std::to_string(tag);
  };
  using Key = std::pair<std::int64_t, std::int64_t>;
  const Key after_all{std::numeric_limits<std::int64_t>::max(), 0};
  for (std::size_t i = 0; i < std::max(sends.size(), receives.size()); ++i) {
    const Key sent = i < sends.size() ? Key{sends[i].peer, sends[i].tag} : after_all;
    const Key expected = i < receives.size() ? Key{receives[i].peer, receives[i].tag} : after_all;
    if (sent < expected) return "a send" + route(sent.first, sent.second) + " has no receive";
    const std::string view = "the View \"" + receives[i].message.label + '"';
    if (expected < sent)
      return "a receive into " + view + route(expected.first, expected.second) + " has no send";
    if (sends[i].bytes != bytes_of(receives[i])) {
      return "the message" + route(sent.first, sent.second) + " has " +
             std::to_string(sends[i].bytes) + " bytes, but its receive into " + view + " has " +
             std::to_string(bytes_of(receives[i]));
    }
  }
  return "";
}

}  // namespace

void Pieces::add(const Connection& connection, Half half, Piece&& piece, const Call& call) {
  connection.check_tag(piece.tag, call);
  if (piece.peer == MPI_PROC_NULL) return;
  connection.check_peer(piece.peer, call);
  connection.check_device(piece.message, call);
  if (piece.rows) {
    const std::int64_t extent = piece.message.region(piece.message.owner.get()).axes[1].count;
    for (const std::int64_t row : *piece.rows) {
      if (row >= 0 && row < extent) continue;
      call.fail("the index " + std::to_string(row) + " is outside the View \"" +
                piece.message.label + "\", whose first extent is " + std::to_string(extent));
    }
  }
  std::int64_t& threads = m_threads[static_cast<int>(half)];
  if (threads + threads_of(piece) > std::numeric_limits<int>::max())
    call.fail("a planned transfer moves fewer than 2^31 words of up to 8 bytes in each direction");
  if (half == Half::Wait && bytes_of(piece) > 0) refuse_overlap(piece, call);
  threads += threads_of(piece);
  m_pieces[static_cast<int>(half)].push_back(std::move(piece));
}

// One kernel unpacks them all, so an element that two receives share would get either value.
void Pieces::refuse_overlap(const Piece& receive, const Call& call) {
  const auto refuse = [&] {
    call.fail("an element of the View \"" + receive.message.label + "\" would be received twice");
  };
  Written own{receive.message.region(receive.message.owner.get()), receive.rows};
  if (own.rows) {
    std::ranges::sort(*own.rows);
    if (std::ranges::adjacent_find(*own.rows) != own.rows->end()) refuse();
  }
  for (const Written& other : m_written) {
    if (own.intersects(other)) refuse();
  }
  m_written.push_back(std::move(own));
}

Region Pieces::Written::row(std::int64_t index) const {
  Region part = whole;
  part.first += index * whole.axes[1].stride;
  part.axes[1].count = 1;
  return part;
}

bool Pieces::Written::intersects(const Written& other) const {
  if (!whole.intersects(other.whole)) return false;
  if (!rows) return !other.rows || other.intersects(*this);
  // Lists into one View are the usual case, and the only one that is quick for long lists.
  if (other.rows && whole == other.whole)
    return std::ranges::any_of(
        *rows, [&](std::int64_t index) { return std::ranges::binary_search(*other.rows, index); });
  return std::ranges::any_of(
      *rows, [&](std::int64_t index) { return other.intersects({row(index), {}}); });
}

void Pieces::sort() {
  for (std::vector<Piece>& pieces : m_pieces)
    std::ranges::stable_sort(pieces, {},
                             [](const Piece& piece) { return std::pair(piece.peer, piece.tag); });
}

std::uint64_t Pieces::balance(int rank) const {
  std::uint64_t sum = 0;
  for (const Half half : {Half::Start, Half::Wait}) {
    const std::vector<Piece>& pieces = of(half);
    std::int64_t place = 0;
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      const Piece& piece = pieces[i];
      place = i > 0 && pieces[i - 1].peer == piece.peer ? place + 1 : 0;
      sum += half == Half::Start ? digest({rank, piece.peer, place, piece.tag, bytes_of(piece)})
                                 : -digest({piece.peer, rank, place, piece.tag, bytes_of(piece)});
    }
  }
  return sum;
}

void Pieces::fail_with_mismatch(const std::shared_ptr<Connection>& connection,
                                const Call& call) const {
  const int rank = connection->facts.rank;
  const int ranks = connection->facts.size;
  const auto make = [&](Job&& job) { complete_on_host(connection, std::move(job), call); };

  // Each rank learns what the others mean to send it.
  const Values sent(std::vector<std::int64_t>(ranks, 0));
  const Values received(*sent);
  const Values outgoing(std::vector<Announced>{});
  for (const Piece& piece : of(Half::Start)) {
    ++(*sent)[piece.peer];
    (*outgoing).push_back({rank, piece.tag, bytes_of(piece)});
  }
  make({call.name, Job::Alltoall, sent.message(), received.message()});
  const Values incoming(
      std::vector<Announced>(std::reduce((*received).begin(), (*received).end())));
  make({.name = call.name,
        .kind = Job::Alltoallv,
        .in = outgoing.message(),
        .out = incoming.message(),
        .sent = *sent,
        .received = *received});

  // The lowest rank that finds a fault tells all of it.
  const std::string found = first_mismatch(rank, *incoming, of(Half::Wait));
  const Values finder(std::vector{found.empty() ? ranks - 1 : rank});
  make(Job::reducing<int>(call.name, finder.message(), finder.message(), Reduction::Min));
  const Values text(std::vector<char>(found.begin(), found.end()));
  constexpr std::size_t longest = 512;
  (*text).resize(longest);
  Job broadcast{.name = call.name, .kind = Job::Broadcast, .from = (*finder).front()};
  (broadcast.from == rank ? broadcast.in : broadcast.out) = text.message();
  make(std::move(broadcast));
  call.fail(std::string((*text).begin(), std::ranges::find(*text, '\0')));
}

Agreement agree_on_tag(const std::shared_ptr<Connection>& connection, const Agreement& own,
                       const Call& call) {
  for (std::optional<int> after;;) {
    const int tag = connection->take_tag(after, call);
    const Values joined(std::vector{own});
    Agreement& all = (*joined).front();
    all.tag = tag;
    complete_on_host(connection,
                     {.name = call.name,
                      .kind = Job::Allreduce,
                      .in = joined.message(),
                      .out = joined.message(),
                      .join = Agreement::join},
                     call);
    const bool differ = all.kind.differs() || all.size.differs() || all.balance != 0;
    if (differ || all.tag.differs()) connection->give_back_tag(tag);
    if (differ || !all.tag.differs()) return all;
    after = static_cast<int>(all.tag.most);
  }
}

}  // namespace Seira::Impl

// SPDX-License-Identifier: Apache-2.0
#include "inbox.hpp"

#include <Seira/comm/options.hpp>

namespace Seira::Impl {

// `any_source` is below every rank.
std::optional<Envelope> Inbox::expect(Transfer& receive, int source, int tag) {
  const auto early = m_early.lower_bound({tag, source});
  if (early != m_early.end() && early->first.first == tag &&
      (source == any_source || early->first.second == source))
    return m_early.extract(early).mapped();
  m_receives.emplace(Key{tag, source}, Receive{++m_count, &receive});
  return {};
}

Transfer* Inbox::match(const Envelope& envelope) {
  auto earliest = m_receives.end();
  for (const int source : {envelope.source, any_source}) {
    const Key key{envelope.tag, source};
    const auto first = m_receives.lower_bound(key);
    if (first == m_receives.end() || first->first != key) continue;
    if (earliest == m_receives.end() || first->second.number < earliest->second.number)
      earliest = first;
  }
  if (earliest != m_receives.end()) return m_receives.extract(earliest).mapped().transfer;
  m_early.emplace(Key{envelope.tag, envelope.source}, envelope);
  return nullptr;
}

std::vector<Transfer*> Inbox::give_up() {
  std::vector<Transfer*> all;
  for (const auto& [key, receive] : std::exchange(m_receives, {})) all.push_back(receive.transfer);
  return all;
}

}  // namespace Seira::Impl

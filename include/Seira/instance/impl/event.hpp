// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/queue.hpp>

namespace Seira {
class Event;
}  // namespace Seira

namespace Seira::Impl {

struct EventState;
Event record_event(Queue& queue, const Call& call);
void wait_event(Queue& queue, const Event& event, const Call& call);

}  // namespace Seira::Impl

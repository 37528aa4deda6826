#include "graph.hpp"

#include <algorithm>
#include <queue>

namespace sheaf::emulation {

bool Graph::ends_with(const Nodes& last) const {
  std::vector<bool> reached(nodes.size());
  for (const std::size_t node : last) reached[node] = true;
  for (std::size_t node = nodes.size(); node-- > 0;) {
    if (!reached[node]) return false;
    for (const std::size_t earlier : nodes[node].after) reached[earlier] = true;
  }
  return true;
}

Nodes Graph::awkward_order() const {
  std::vector<Nodes> followers(nodes.size());
  std::vector<std::size_t> awaited(nodes.size());
  std::priority_queue<std::size_t> ready;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    for (const std::size_t earlier : nodes[node].after) followers[earlier].push_back(node);
    awaited[node] = nodes[node].after.size();
    if (awaited[node] == 0) ready.push(node);
  }
  Nodes order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const std::size_t follower : followers[order.back()]) {
      if (--awaited[follower] == 0) ready.push(follower);
    }
  }
  return order;
}

}  // namespace sheaf::emulation
